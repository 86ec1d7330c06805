"""One training loop, its checkpoints, export, and a folder per recipe."""
