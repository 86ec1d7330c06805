"""The way of a photo: find, align, estimate geometry, paint, paste."""
