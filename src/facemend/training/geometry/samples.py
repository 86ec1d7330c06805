"""Crops for the geometry network: faces as the finder frames them, and what it may mistake for one."""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

from facemend.face.parsing import OUTSIDE, is_face
from facemend.models.shapes import GEOMETRY_SIZE
from facemend.training import augment, bending
from facemend.training.augment import Windows
from facemend.training.banks import FaceBank, Faces, HoleBank, PhotoBank, Source
from facemend.training.dice import Dice

JITTER = 0.2  # The most by which the finder is expected to miss; see `Windows.jittered`.

Crops = tuple[Tensor, Tensor]  # The pictures, and a mask of what lies beyond their sources.


@dataclass(frozen=True)
class Samples:
    """Labelled faces first, then faces from whole photos, then crops that are no upright face.

    The labelled ones begin with `twins` faces, and the same faces bent in another way.
    """

    image: Tensor
    hole: Tensor
    parsing: Tensor  # Of the labelled faces.
    landmarks: Tensor  # Of the labelled faces.
    five_points: Tensor  # Of the faces from photos.
    presence_weight: Tensor
    twins: int


def _misframed(count: int, dice: Dice) -> Windows:
    """Within a face's true crop: most turned far round, some a detail of it."""
    near = Windows.jittered(0.5 * JITTER * dice.uniform(count), dice)
    turned = near.axis * torch.exp(1j * torch.pi * dice.uniform(count, low=0.35, high=1.65))
    detail = dice.chance(0.2, count)
    small = dice.log_uniform(count, low=0.2, high=0.45) * dice.turn(count)
    return Windows(torch.where(detail, 0.7 * dice.in_square(count), near.centre), torch.where(detail, small, turned))


def _in_medical_masks(faces: Faces, probability: float, dice: Dice) -> Tensor:
    """The pictures, some with plain cloth over the face from the nose down. What it covers is still to be told."""
    count, size = len(faces.image), faces.image.shape[-1]
    bridge, chin = (faces.landmarks[:, index].view(-1, 1, 1, 1) for index in (28, 8))
    place = (augment.unit_grid(size, dice.device) - bridge) / (chin - bridge)  # Along the face, and across it.
    top = dice.uniform(count, 1, 1, 1, low=-0.05, high=0.2) + 0.25 * place.imag.abs() * dice.uniform(count, 1, 1, 1)
    face = functional.max_pool2d(is_face(faces.parsing).float(), 7, 1, 3) > 0
    covered = face & (place.real > top) & dice.chance(probability, count, 1, 1, 1)
    colour = (1.5 * dice.normal(count, 1, 1, 1)).tanh() * 0.85 + 0.15 * dice.normal(count, 3, 1, 1)
    folds = 0.08 * functional.interpolate(dice.normal(count, 1, 20, 6), size, mode="bilinear")
    return torch.where(covered, colour + folds * (colour + 1.2), faces.image)


class SampleMaker:
    def __init__(self, source: Source, hole_bank: int) -> None:
        self.photos = PhotoBank(source)
        self.faces = FaceBank(source)
        self.rarities, self.ways = self.faces.rarities(), bending.ways_to_bend(self.faces.mean_landmarks())
        self.holes = HoleBank(source, hole_bank, GEOMETRY_SIZE)

    def draw(self, count: int, dice: Dice) -> Samples:
        """Of 40 samples, 22 are labelled faces, 5 faces in photos, 6 misframed faces and 7 other places."""
        twins, single, real, wrong = (max(1, count * share // 40) for share in (5, 12, 5, 2))
        places = max(1, count - 2 * twins - single - real - 3 * wrong)
        faces = self._labelled(twins, single, dice)
        turned = augment.crop_faces(self.faces.draw(2 * wrong, dice), _misframed(2 * wrong, dice), GEOMETRY_SIZE)
        in_photos, five_points = self._in_photos(Windows.jittered(JITTER * dice.uniform(real), dice), dice)
        elsewhere, is_clear = self._elsewhere(places, dice)
        parts = [
            (faces.image, faces.parsing == OUTSIDE),
            in_photos,
            (augment.soften(turned.image, 0.25, 2.0, dice), turned.parsing == OUTSIDE),
            self._in_photos(_misframed(wrong, dice), dice)[0],
            elsewhere,
        ]
        image, beyond = (torch.cat(each) for each in zip(*parts, strict=True))
        total = len(image)
        beyond[2 * twins :] |= augment.cut_by_frame(total - 2 * twins, GEOMETRY_SIZE, 0.2, dice)
        drawn = self.holes.draw(total, dice) * dice.chance(0.9, total, 1, 1, 1)
        drawn[: 2 * twins].zero_()  # Under a hole, a warp would be only noise.
        hole = torch.maximum(drawn, beyond)
        weight = functional.pad(is_clear.float(), (total - places, 0), value=1)
        weight[: 2 * twins].mul_(0.5)
        image = augment.recolour(augment.deepen(image, 0.25, dice), 1.2, dice) * (1 - hole)
        return Samples(image, hole, faces.parsing[:, 0], faces.landmarks, five_points, weight, twins)

    def _labelled(self, twins: int, single: int, dice: Dice) -> Faces:
        jitter = Windows.jittered(JITTER * dice.uniform(twins + single) ** 1.5, dice)
        faces = self.faces.take(dice.weighted(self.rarities, twins + single))
        faces = augment.crop_faces(faces, jitter, GEOMETRY_SIZE)
        faces.image[twins:] = _in_medical_masks(faces[twins:], 0.2, dice)
        augment.soften(faces.image[twins - 1 :], 0.35, 2.0, dice)
        faces = faces[torch.cat([torch.arange(each, device=dice.device) for each in (twins, twins + single)])]
        faces[: 2 * twins] = bending.bent(faces[: 2 * twins], self.ways, dice)
        return faces

    def _in_photos(self, within_face: Windows, dice: Dice) -> tuple[Crops, Tensor]:
        """Windows on faces in whole photos, and where their five points fall."""
        photo, slot = self.photos.draw_faces(len(within_face.axis), dice)
        windows = within_face.within(Windows(self.photos.centres[photo, slot], self.photos.axes[photo, slot]))
        crops = augment.crop_photos(self.photos, photo, windows, GEOMETRY_SIZE)
        return crops, windows.locate(self.photos.points[photo, slot])

    def _elsewhere(self, count: int, dice: Dice) -> tuple[Crops, Tensor]:
        """Windows anywhere in whole photos, and which of them did not happen to frame a face."""
        photo, centre = self.photos.draw_places(count, dice)
        tilt = torch.where(dice.chance(0.5, count), dice.turn(count), 1)
        windows = Windows(centre, dice.log_uniform(count, low=0.1, high=0.8) * tilt)
        scale = self.photos.axes[photo].abs() / windows.axis.abs()[:, None]
        frames_face = (windows.locate(self.photos.centres[photo]).abs() < 0.6) & (scale > 0.5) & (scale < 2)
        return augment.crop_photos(self.photos, photo, windows, GEOMETRY_SIZE), ~frames_face.any(1)
