"""Named changes of a face's shape, each from -1 to 1. They move landmarks in the aligned crop."""

from collections.abc import Callable, Mapping

import numpy as np

from facemend.errors import FacemendError
from facemend.face.landmarks import BROWS, EYES, JAW, MOUTH, NOSE

SHUT = 3.2  # Crop pixels between the lids, below which an eye shows nothing to stretch.
_INNER_UPPER, _INNER_LOWER = [61, 62, 63], [67, 66, 65]
_UPPER_LIP, _LOWER_LIP = [49, 50, 51, 52, 53], [59, 58, 57, 56, 55]
_UPPER_LIDS, _LOWER_LIDS = [[37, 38], [43, 44]], [[41, 40], [47, 46]]
_ARCH = np.array([0.6, 0.92, 1, 0.92, 0.6])


def _smile(points: np.ndarray, amount: float) -> None:
    left, right = points[[48, 54], 0]
    across = (points[MOUTH, 0] - (left + right) / 2) / max(right - left, 1) * 2
    points[MOUTH, 0] += amount * across * (right - left) * (0.085 if amount > 0 else 0.06)
    points[MOUTH, 1] -= amount * (right - left) * ((0.11 if amount > 0 else 0.07) * across**2 - 0.015)


def _mouth_open(points: np.ndarray, amount: float) -> None:
    gaps = (points[_INNER_LOWER, 1] - points[_INNER_UPPER, 1]).clip(min=0)
    drop = amount * (13 if amount > 0 else 0.85 * gaps.mean())
    points[_INNER_LOWER, 1] += 0.85 * drop * _ARCH[1:-1]
    points[_LOWER_LIP, 1] += 0.85 * drop * _ARCH
    points[_INNER_UPPER, 1] -= 0.15 * drop * _ARCH[1:-1]
    points[_UPPER_LIP, 1] -= 0.15 * drop * _ARCH
    points[[48, 54, 60, 64], 1] += 0.2 * drop
    points[4:13, 1] += 0.6 * drop * np.hanning(11)[1:-1]


def _eye_open(points: np.ndarray, amount: float) -> None:
    both = (points[_LOWER_LIDS, 1] - points[_UPPER_LIDS, 1]).clip(min=0)
    # Shut eyes are estimated as a little open, so beside one that is surely shut, a doubtful one counts as shut too.
    shut = 1.5 * SHUT if both.mean(axis=1).min() < SHUT else SHUT
    for upper, lower, gaps in zip(_UPPER_LIDS, _LOWER_LIDS, both, strict=True):
        # An eye that is shut opens as far as an ordinary one does; one that shows its iris, as far as that stretches.
        widest = 9 - gaps if gaps.mean() < shut else np.clip(9 - gaps, 0.35 * gaps, 0.5 * gaps + 1)
        change = amount * (widest if amount > 0 else 0.55 * gaps)
        points[upper, 1] -= 0.75 * change
        points[lower, 1] += 0.25 * change


def _brow_height(points: np.ndarray, amount: float) -> None:
    room = points[_UPPER_LIDS, 1].mean() - points[[19, 20, 23, 24], 1].mean()
    points[BROWS, 1] -= amount * (6 if amount > 0 else np.clip(0.3 * room, 0, 6))


def _nose_width(points: np.ndarray, amount: float) -> None:
    points[31:36, 0] += 0.2 * amount * (points[31:36, 0] - points[33, 0])


def _lip_fullness(points: np.ndarray, amount: float) -> None:
    for lip, inner, outwards in ((_UPPER_LIP, 62, -1), (_LOWER_LIP, 66, 1)):
        thickness = abs(points[lip[2], 1] - points[inner, 1])
        points[lip, 1] += outwards * amount * 0.36 * (max(thickness, 8) if amount > 0 else thickness) * _ARCH


def _face_width(points: np.ndarray, amount: float) -> None:
    weights = np.interp(np.abs(np.arange(17) - 8), [0, 4, 5, 7, 8], [1, 1, 0.85, 0.15, 0])
    points[JAW, 0] += (0.09 if amount > 0 else 0.06) * amount * weights * (points[JAW, 0] - points[8, 0])


# Each with the landmarks that must be hidden for a fill to be free in it.
SLIDERS: dict[str, tuple[Callable[[np.ndarray, float], None], slice]] = {
    "smile": (_smile, MOUTH),
    "mouth_open": (_mouth_open, MOUTH),
    "eye_open": (_eye_open, EYES),
    "brow_height": (_brow_height, BROWS),
    "nose_width": (_nose_width, NOSE),
    "lip_fullness": (_lip_fullness, MOUTH),
    "face_width": (_face_width, JAW),
}


def check(amounts: Mapping[str, float]) -> None:
    for name, amount in amounts.items():
        if name not in SLIDERS:
            raise FacemendError(f"there is no slider {name!r}; choose from {', '.join(SLIDERS)}")
        if not -1 <= amount <= 1:
            raise FacemendError(f"{name} must be from -1 to 1, not {amount}")


def slid(landmarks: np.ndarray, amounts: Mapping[str, float]) -> np.ndarray:
    points = landmarks.astype(float)
    for name, (move, _) in SLIDERS.items():
        move(points, amounts.get(name, 0))
    return points


def varied(landmarks: np.ndarray, hidden: np.ndarray, seed: int) -> np.ndarray:
    """Another plausible shape, in which only `hidden` (68, bool) landmarks move. Seed 0 changes nothing.

    The amounts step through their range by irrational strides, so that neighbouring seeds never look alike.
    """
    amounts = 2 * ((0.5 + seed % 2**32 * np.sqrt([2, 3, 7, 11, 13, 19, 6])) % 1) - 1
    amounts = np.sign(amounts) * np.abs(amounts) ** 0.6 * (0.9, 0.7, 0.6, 0.8, 0.7, 0.7, 0.6)
    free = {
        name: amount
        for (name, (_, part)), amount in zip(SLIDERS.items(), amounts, strict=True)
        if hidden[part].mean() > 0.7
    }
    return np.where(hidden[:, None], slid(landmarks, free), landmarks)
