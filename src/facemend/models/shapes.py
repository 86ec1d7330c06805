"""Sizes on which training and inference must agree."""

GEOMETRY_SIZE = 128  # The geometry network reads the crop at this side, and the painter reads the parsing at it.

FINDER_STRIDE = 8  # Input pixels per cell of the finder's output.
FINDER_MULTIPLE = 32  # The sides of the finder's input are multiples of this.
FINDER_SIDES = (38.0, 160.0)  # The sides of the face crops that the finder knows, in its input's pixels.
FINDER_UNIT = 64.0  # The finder gives a crop's side as the logarithm of its ratio to this.

DEGNET_CODE = 512  # The length of V_latent.

# What the painter is told, each from 0 to 1: that the parsing is to be obeyed, and no mere estimate; that the guide is
# another photo of the person; that it is nearly the same photo. With neither, the guide is the face's mirror image.
PAINTER_MODES = ("exact", "other photo", "same photo")

DETAIL_SCALES = (1.2, 4.5)  # The enlargements of a painted crop that the detail network knows.
DETAIL_ROUGHNESS = (0.002, 0.1)  # The same for the median size of what a photo (-1 to 1) has beyond its crop.
DETAIL_MULTIPLE = 8  # The sides of its input are multiples of this.
