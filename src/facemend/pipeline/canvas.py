"""A photo whose hole is being filled. Every stage reads the photo through it, so none can see under the mask."""

from dataclasses import dataclass

import cv2
import numpy as np

from facemend.face.alignment import CROP, Frame
from facemend.models.interface import Crop
from facemend.pictures.boxes import Box
from facemend.pictures.photo import Photo


@dataclass(frozen=True)
class View:
    """A part of the canvas, perhaps reduced."""

    layers: np.ndarray  # H x W x 4, float32 from 0 to 1: RGB times the visible share, and that share
    matrix: np.ndarray  # 2 x 3, from its pixels to the photo's

    def crop(self) -> Crop:
        """The view with a hard hole: a pixel that is mostly visible takes the colour of its visible part."""
        share, image = cv2.extractChannel(self.layers, 3), cv2.cvtColor(self.layers, cv2.COLOR_RGBA2RGB)
        hole = share <= 0.5
        if ((share != 0) & (share != 1)).any():
            gain = np.divide(1, share, out=np.zeros_like(share), where=~hole)
            cv2.multiply(image, cv2.cvtColor(gain, cv2.COLOR_GRAY2RGB), image)
        return Crop(image.clip(0, 1, out=image), hole)


def chain(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The 2 x 3 map that applies `first`, then `second`."""
    return second @ np.vstack([first, [0, 0, 1]])


def shift(x: float, y: float) -> np.ndarray:
    return np.array([[1.0, 0, x], [0, 1, y]])


class Canvas:
    def __init__(self, photo: Photo, hole: np.ndarray | None = None) -> None:
        """`hole` is uint8, and not zero where the photo is to be filled. A canvas without one is only read."""
        self.pixels = photo.pixels if hole is None else photo.pixels.copy()
        self.white = np.iinfo(self.pixels.dtype).max
        self.bounds = Box.whole(self.pixels)
        self.open = np.zeros(photo.size[::-1], np.uint8)  # What is still to be filled.
        self._area = Box(0, 0, 0, 0) if hole is None else self.bounds.shrunk_to(hole)
        if hole is not None:
            self.open[self._area.slices] = hole[self._area.slices]
        self._alpha = photo.alpha

    def open_box(self, within: Box | None = None) -> Box:
        return (within or self.bounds).cut_to(self._area).shrunk_to(self.open)

    def view(self, box: Box, reduction: float = 1, stride: int = 1) -> View:
        """A box within the photo, smaller by `reduction`. A `stride` above 1 skips pixels, for a quick look."""
        part = tuple(slice(each.start, each.stop, stride) for each in box.slices)
        pixels, hidden = self.pixels[part], self.open[part]
        if self._alpha is not None:
            hidden = hidden | (self._alpha[part] == 0)
        layers = cv2.cvtColor(pixels, cv2.COLOR_GRAY2RGBA if pixels.shape[2] == 1 else cv2.COLOR_RGB2RGBA)
        cv2.subtract(layers, layers, layers, hidden)
        size = [max(1, round(side / reduction)) for side in box.size]
        step_x, step_y = stride * layers.shape[1] / size[0], stride * layers.shape[0] / size[1]
        layers = cv2.resize(layers, size, interpolation=cv2.INTER_AREA)
        matrix = np.array([[step_x, 0, box.left + (step_x - stride) / 2], [0, step_y, box.top + (step_y - stride) / 2]])
        return View(np.multiply(layers, 1 / self.white, dtype=np.float32), matrix)

    def crop(self, frame: Frame, size: int = CROP) -> Crop:
        """The aligned crop. What lies beyond the photo is hidden."""
        scale = frame.side / size
        box = Box.around(frame.corners()).grown(2 * scale).cut_to(self.bounds)
        if not box.area:
            return Crop(np.zeros((size, size, 3), np.float32), np.ones((size, size), bool))
        # Averaging over whole pixels is quick, and leaves the warp too little to do to alias.
        reduction = max(1, round(scale))
        width, height = (side - side % reduction or side for side in box.size)
        view = self.view(Box(box.left, box.top, box.left + width, box.top + height), reduction)
        matrix = chain(frame.matrix(size), cv2.invertAffineTransform(view.matrix))
        return View(warp(view.layers, matrix, (size, size), cv2.BORDER_CONSTANT), frame.matrix(size)).crop()

    def lay(self, box: Box, image: np.ndarray, where: np.ndarray) -> None:
        """Fill the pixels `where` (bool) of a box from an RGB image between 0 and 1."""
        if self.pixels.shape[2] == 1:
            image = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
        levels = (image.clip(0, 1) * self.white + 0.5).astype(self.pixels.dtype)
        cv2.copyTo(levels, where.view(np.uint8), self.pixels[box.slices])
        self.open[box.slices][where] = 0


def warp(image: np.ndarray, matrix: np.ndarray, size: tuple[int, int], border: int) -> np.ndarray:
    """Resample, where `matrix` maps the result's pixels to the image's. Whole pixels are copied as they are."""
    exact = np.abs(matrix - matrix.round()).max() < 1e-6
    flags = (cv2.INTER_NEAREST if exact else cv2.INTER_CUBIC) | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(image, matrix, size, flags=flags, borderMode=border)
