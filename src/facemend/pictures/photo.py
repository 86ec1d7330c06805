"""A photo in memory."""

from dataclasses import dataclass, field

import numpy as np
from PIL import Image

from facemend.pictures.boxes import Box
from facemend.pictures.metadata import Metadata


@dataclass(frozen=True)
class Photo:
    """Upright as it is displayed."""

    pixels: np.ndarray  # H x W x 1 (grey) or H x W x 3 (RGB), uint8 or uint16
    alpha: np.ndarray | None = None  # H x W, of the same type
    metadata: Metadata = field(default_factory=Metadata)

    @property
    def size(self) -> tuple[int, int]:
        return self.pixels.shape[1], self.pixels.shape[0]

    @property
    def bytes(self) -> int:
        return self.pixels.nbytes + (0 if self.alpha is None else self.alpha.nbytes)

    def part(self, box: Box) -> "Photo":
        return Photo(self.pixels[box.slices], None if self.alpha is None else self.alpha[box.slices])

    def copy(self) -> "Photo":
        return Photo(self.pixels.copy(), None if self.alpha is None else self.alpha.copy(), self.metadata)

    def put(self, box: Box, patch: "Photo") -> None:
        self.pixels[box.slices] = patch.pixels
        if self.alpha is not None:
            self.alpha[box.slices] = patch.alpha

    def as_array(self) -> np.ndarray:
        """H x W for grey without alpha, else H x W x channels."""
        if self.alpha is not None:
            return np.dstack([self.pixels, self.alpha])
        return self.pixels[..., 0] if self.pixels.shape[2] == 1 else self.pixels

    def as_rgb(self) -> np.ndarray:
        """H x W x 3, uint8, without alpha. It may be the photo's own array."""
        pixels = to_8_bits(self.pixels)
        return pixels if pixels.shape[2] == 3 else pixels.repeat(3, axis=2)

    def as_image(self, deep: bool = True) -> Image.Image:
        """Pillow holds 16 bits only for plain grey, so other pictures lose their depth, as all do without `deep`."""
        array = self.as_array()
        image = Image.fromarray(array if deep and array.ndim == 2 else to_8_bits(array))
        image.info.update(self.metadata.save_options().items())
        return image


def to_8_bits(array: np.ndarray) -> np.ndarray:
    return array if array.dtype == np.uint8 else (array >> 8).astype(np.uint8)
