"""Tilework's speed and memory, as ratios to PyTorch's from one interleaved run."""
