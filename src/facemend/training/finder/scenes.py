"""Scenes for the finder: windows on whole photos, some with an aligned face laid in, under holes."""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

from facemend.face import parsing
from facemend.models.shapes import FINDER_SIDES
from facemend.training import augment
from facemend.training.augment import Windows
from facemend.training.banks import FaceBank, HoleBank, PhotoBank, Source
from facemend.training.dice import Dice

SCENE = 128
SMALLEST, LARGEST = (side / SCENE for side in FINDER_SIDES)  # Half-sides of a crop, in unit coordinates.


@dataclass(frozen=True)
class Scenes:
    image: Tensor
    hole: Tensor
    centres: Tensor  # Scenes x slots, as in `PhotoBank`.
    axes: Tensor
    certain: Tensor


def _tilts(count: int, dice: Dice) -> Tensor:
    """Any tilt, with upright the likeliest."""
    return torch.where(dice.chance(0.6, count), dice.turn(count), torch.exp(0.25j * dice.normal(count)))


class SceneMaker:
    def __init__(self, source: Source, hole_bank: int) -> None:
        self.photos = PhotoBank(source)
        self.faces = FaceBank(source, 96)
        self.holes = HoleBank(source, hole_bank, 64)
        self.grid = augment.unit_grid(96, source.device)

    def draw(self, count: int, dice: Dice) -> Scenes:
        """Of eight scenes, three get a face laid in, three look at a photo's own face, and two look anywhere."""
        laid, sought = 3 * count // 8, 3 * count // 8
        order = torch.arange(count, device=dice.device)
        # Where each scene's main face lies. A scene without one has its hole there, so that holes give no face away.
        spot = Windows(
            0.6 * dice.in_square(count), dice.log_uniform(count, low=SMALLEST, high=LARGEST) * _tilts(count, dice)
        )

        anywhere, centre = self.photos.draw_places(count, dice)
        axis = dice.log_uniform(count, low=0.15, high=0.9) * _tilts(count, dice)
        with_face, slot = self.photos.draw_faces(count, dice)
        face = Windows(self.photos.centres[with_face, slot], self.photos.axes[with_face, slot])
        on_face = spot.inverse().within(face)
        seeks = (order >= laid) & (order < laid + sought)
        photo = torch.where(seeks, with_face, anywhere)
        windows = Windows(torch.where(seeks, on_face.centre, centre), torch.where(seeks, on_face.axis, axis))
        image, beyond = augment.crop_photos(self.photos, photo, windows, SCENE)
        centres, axes = windows.locate(self.photos.centres[photo]), self.photos.axes[photo] / windows.axis[:, None]
        covered = (order < laid)[:, None] & (spot.locate(centres).abs() < 1.5)
        certain = self.photos.certain[photo] & ~covered

        is_face = functional.pad(self._lay_in(image[:laid], beyond[:laid], spot[:laid], dice), (0, count - laid))
        centres = torch.cat([spot.centre[:, None], centres], 1)
        axes = torch.cat([(spot.axis * is_face)[:, None], axes], 1)
        certain = torch.cat([is_face[:, None], certain], 1)

        beyond |= augment.cut_by_frame(count, SCENE, 0.2, dice)
        # People draw level boxes on tilted faces too.
        drawn = Windows(spot.centre, torch.where(dice.chance(0.3, count), spot.axis.abs(), spot.axis))
        on_spot = drawn.inverse().crop(self.holes.draw(count, dice), SCENE) * dice.chance(0.8, count, 1, 1, 1)
        stray = functional.interpolate(
            self.holes.draw(count, dice) * dice.chance(0.2, count, 1, 1, 1), SCENE, mode="bilinear"
        )
        hole = torch.maximum(on_spot, stray) * ~beyond
        image = augment.recolour(image, 1.3, dice) * (~beyond * (1 - hole))
        return Scenes(image, hole, centres, axes, certain)

    def _lay_in(self, image: Tensor, beyond: Tensor, spot: Windows, dice: Dice) -> Tensor:
        """Lay aligned crops over scenes, in place. Some are decoys with no face in them; returns which are not."""
        count = len(image)
        faces = self.faces.draw(count, dice)
        is_face = dice.chance(0.88, count)
        photo, centre = self.photos.draw_places(count, dice)
        is_face |= self.photos.axes[photo, 0] != 0
        decoys, _ = augment.crop_photos(self.photos, photo, Windows(centre, 0.2 * dice.turn(count)), 96)
        crops = torch.where(is_face.view(-1, 1, 1, 1), faces.image, decoys)
        head = (faces.parsing > 0) | ((self.grid.real.abs() < 0.35) & (self.grid.imag > 0))
        whole = dice.chance(0.5, count, 1, 1, 1)
        alpha = ((head | whole) & (faces.parsing != parsing.OUTSIDE)).float()
        layers = torch.cat([crops, functional.avg_pool2d(alpha, 5, 1, 2)], 1)
        blurred = functional.avg_pool2d(layers, 3, 1, 1, count_include_pad=False)
        layers = torch.where((spot.axis.abs() < 0.4).view(-1, 1, 1, 1), blurred, layers)
        layer = spot.inverse().crop(layers, SCENE)
        image.lerp_(layer[:, :3], layer[:, 3:])
        # In a close portrait, the photo ends where the crop does.
        alone = whole & dice.chance(0.4, count, 1, 1, 1)
        beyond.copy_(torch.where(alone, layer[:, 3:] < 0.9, beyond & (layer[:, 3:] < 0.9)))
        return is_face
