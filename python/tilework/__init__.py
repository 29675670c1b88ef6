"""Tilework runs programs written for Tenstorrent cards on any CPU. The TT-NN API is in the `ttnn` package."""
