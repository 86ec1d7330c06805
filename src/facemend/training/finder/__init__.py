"""The finder: faces at any tilt, however much of them is hidden."""
