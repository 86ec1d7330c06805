"""FCENet: Song et al., Geometry-Aware Face Completion and Editing."""
