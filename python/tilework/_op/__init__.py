"""`tilework op`: builds a folder of TT-NN's, or one like it, and lets it stand in for the built-in op."""
