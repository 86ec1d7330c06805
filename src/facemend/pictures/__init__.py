"""Reading and writing photos and masks, with their metadata."""
