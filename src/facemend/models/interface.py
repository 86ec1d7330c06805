"""What every model takes and gives."""

from dataclasses import dataclass, field
from typing import ClassVar, Protocol

import cv2
import numpy as np

from facemend.face.alignment import CROP
from facemend.face.edits import Shape


@dataclass(frozen=True)
class Crop:
    """A picture with a hole. Nothing that the hole hides is in it."""

    image: np.ndarray  # H x W x 3, float32 RGB from 0 to 1; zero in the hole
    hole: np.ndarray  # H x W, bool

    def layers(self) -> np.ndarray:
        """H x W x 4: the colours, and 1 where they are visible."""
        return cv2.merge([self.image, (~self.hole).astype(np.float32)])


@dataclass(frozen=True)
class Geometry:
    """The whole face in an aligned crop, hidden parts included."""

    landmarks: np.ndarray  # 68 x 2, in the crop's pixels
    logits: np.ndarray  # Classes x S x S, at the geometry network's size
    presence: float  # The logit that the crop holds an upright face

    def parsing(self, size: int = CROP) -> np.ndarray:
        """The class of each pixel: size x size, uint8."""
        same = size == self.logits.shape[1]
        planes = self.logits if same else np.stack([cv2.resize(plane, (size, size)) for plane in self.logits])
        return planes.argmax(axis=0).astype(np.uint8)

    def shape(self) -> Shape:
        return Shape(self.landmarks, self.parsing())


@dataclass(frozen=True)
class Guide:
    """Another picture of the person, laid over a crop."""

    layers: np.ndarray  # As `Crop.layers`
    other: float = 0.0  # See `PAINTER_MODES`.
    same: float = 0.0


@dataclass(frozen=True)
class Guidance:
    """What a model may steer by. Each uses what it knows how to."""

    geometry: Geometry
    seed: int = 0
    shape: Shape | None = None  # What the user wants, in place of an estimate.
    guide: Guide | None = None  # In place of the face's mirror image.


@dataclass(frozen=True)
class Painting:
    image: np.ndarray  # Like the crop's image, with the hole filled
    extras: dict[str, np.ndarray] = field(default_factory=dict)  # Pictures: H x W x 1 or 3, from 0 to 1
    borrowed: np.ndarray | None = None  # Square, of any side: the share of each pixel that is the guide's


class Painter(Protocol):
    obeys_shape: ClassVar[bool]
    takes_guide: ClassVar[bool]

    @property
    def size(self) -> int:
        """The side of the crops that it paints."""

    def __call__(self, crop: Crop, guidance: Guidance) -> Painting:
        """Fill the hole of an aligned crop."""
