"""Landmarks, parsing, alignment and regions, in plain NumPy."""
