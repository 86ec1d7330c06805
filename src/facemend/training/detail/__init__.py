"""The detail network: gives an enlarged fill the sharpness and grain of the photo around it."""
