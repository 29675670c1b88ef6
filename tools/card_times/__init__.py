"""Compares estimates with times that were measured on cards. docs/estimates.md has the commands."""
