"""Faces under random warps, so that no part's place or size can be guessed from the others'."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from facemend.face import flow, landmarks, sliders
from facemend.face.alignment import CROP, as_complex, as_points
from facemend.training.augment import unit_grid
from facemend.training.banks import Faces
from facemend.training.dice import Dice

# How far each outline's landmarks move, in crop pixels: the jaw, brows, nose, eyes and mouth.
_DEVIATIONS = np.repeat([2, 1.3, 1.0, 0.7, 1.6], [17, 10, 9, 12, 20])
# The deviation of each slider's amount. A warp cannot open a mouth.
_SLID = dict.fromkeys(sliders.SLIDERS.keys() - {"mouth_open"}, 1.2) | {
    "eye_open": 2.3,
    "lip_fullness": 1.6,
    "smile": 1.5,
}


def ways_to_bend(mean: Tensor) -> Tensor:
    """68 x K moves, as multiples of the eye line: outlines shift, stretch and arch, sliders slide, an eye winks.

    They are worked out on the `mean` face. A network follows a change only as far as changes of that kind stand out
    from its own error, so these are large.
    """
    ways = np.zeros((landmarks.COUNT, len(landmarks.OUTLINES), 3))
    for index, outline in enumerate(landmarks.OUTLINES):
        along = np.linspace(-1, 1, len(outline))
        ways[outline, index] = np.c_[np.full_like(along, 0.5), along, 1 - along**2]
    ways = ways.reshape(landmarks.COUNT, -1) * _DEVIATIONS[:, None]
    points = as_points(mean.cpu().numpy()) * CROP / 2
    slid = [as_complex(sliders.slid(points, {name: _SLID[name]}) - points) for name in sorted(_SLID)]
    wink = 0.8 * slid[sorted(_SLID).index("eye_open")] * (landmarks.CLASS_OF == 4)
    return torch.tensor(np.c_[0.6 * ways, 1j * ways, np.transpose(slid), wink] * 2 / CROP).to(mean) / _eye_line(mean)


def _eye_line(points: Tensor) -> Tensor:
    left, right = landmarks.OUTER_EYE_CORNERS
    return points[..., right, None] - points[..., left, None]


def field_through(points: Tensor, shifts: Tensor, cells: int, size: int) -> Tensor:
    """N x 2 x size x size: the smooth field that has the `shifts` (N x K x 2) at the `points` (N x K, complex)."""
    field = flow.flow_through(torch.view_as_real(points), shifts, unit_grid(cells, points.device)[0].real)
    return functional.interpolate(field.mT.unflatten(2, (cells, cells)), size, mode="bilinear")


def displaced(field: Tensor) -> Tensor:
    """The grid with which `grid_sample` reads each pixel from where a field points."""
    return torch.view_as_real(unit_grid(field.shape[-1], field.device)) + field.permute(0, 2, 3, 1)


def bent(faces: Faces, ways: Tensor, dice: Dice) -> Faces:
    count, size = len(faces.image), faces.image.shape[-1]
    amounts = dice.normal(count, 1, ways.shape[1]).clamp(-1.5, 1.5) * dice.uniform(count, 1, 1, low=0.5)
    moves = (ways * amounts).sum(2) * _eye_line(faces.landmarks)
    field = field_through(faces.landmarks + moves, torch.view_as_real(-moves), size * 3 // 4, size)
    for cells, deviation in ((7, 0.008), (14, 0.004)):
        field += functional.interpolate(deviation * dice.normal(count, 2, cells, cells), size, mode="bicubic")
    image, labels = (
        functional.grid_sample(each.float(), displaced(field), mode, "reflection", align_corners=False)
        for each, mode in ((faces.image, "bicubic"), (faces.parsing, "nearest"))
    )
    before, after = (torch.view_as_real(each)[:, None] for each in (faces.landmarks, faces.landmarks + moves))
    for _ in range(12):  # The field leads from new places to old ones, so it is inverted by iteration.
        source = before - functional.grid_sample(field, after, "bilinear", "border", False).permute(0, 2, 3, 1)
        after = after.lerp(source, 0.6)
    return Faces(image, labels.to(torch.uint8), torch.view_as_complex(after[:, 0].contiguous()))
