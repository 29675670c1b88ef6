"""Compares Tilework with the real TT-NN: seeded calls, their answers on its mock device, and a replay of those here."""
