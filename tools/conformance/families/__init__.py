"""A module for each family of ops, with a `generate(draw)` that gives one call."""
