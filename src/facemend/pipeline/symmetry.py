"""A hidden eye is taken from the visible one, at the photo's own resolution.

Its lids, lashes and brow are mirrored. Its eyeball is not, so that both eyes look one way and catch one light.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from facemend.face import areas, landmarks
from facemend.face.alignment import CROP
from facemend.face.parsing import SKIN, is_face
from facemend.pictures.boxes import Box
from facemend.pipeline.canvas import Canvas, chain, shift, warp
from facemend.pipeline.search import AlignedFace

MOST_YAW = 32  # Degrees. Further round, the eyes no longer look alike.
HIDDEN, VISIBLE = 0.75, 0.85  # The shares of the one eye and of the other.
EYEBALL_LIGHT = 0.5  # How far the eyeball follows the light on the skin around it.
# Lengths are in crop pixels.
SOCKET = (42, 23)  # The width and height of what is copied, but for the brow.
OUTWARDS = 0.6  # How far an iris that looks straight ahead lies from the middle of its eye, towards the temple.
_SAME = shift(0, 0)
_EYES = {4: landmarks.LEFT_EYE, 5: landmarks.RIGHT_EYE}  # By class.
_BROWS = {4: slice(17, 22), 5: slice(22, 27)}


@dataclass(frozen=True)
class _Graft:
    """Its planes (H x W x 1 or 3) cover a window of the crop."""

    window: Box
    mirrored: np.ndarray  # 2 x 3, from the crop's pixels to those of the lids that they take
    shifted: np.ndarray  # The same for the eyeball
    share: np.ndarray  # How much of the painting it replaces
    eyeball: np.ndarray
    gain: np.ndarray  # From the light of the other side to that of this one


def copy_eye(canvas: Canvas, face: AlignedFace, painted: np.ndarray, box: Box, where: np.ndarray) -> None:
    """If just one eye was hidden, lay the other over it, within the filled pixels `where` of a box."""
    points, frame = face.geometry.landmarks, face.frame
    hidden = {label: _hidden_share(face.crop.hole, points[eye]) for label, eye in _EYES.items()}
    seen, label = sorted(hidden, key=hidden.__getitem__)
    filled = Box.around(frame.to_photo(points[_EYES[label]].mean(axis=0, keepdims=True))).cut_to(box).area
    if not filled or hidden[label] < HIDDEN or 1 - hidden[seen] < VISIBLE or abs(landmarks.yaw(points)) > MOST_YAW:
        return
    if not (graft := _graft(face, painted, label, seen)):
        return
    area = Box.around(frame.to_photo(graft.window.corners())).cut_to(box)
    to_crop = cv2.invertAffineTransform(frame.matrix())
    to_window = chain(chain(shift(*area[:2]), to_crop), shift(-graft.window.left, -graft.window.top))
    share, eyeball, gain = (
        np.atleast_3d(warp(each, to_window, area.size, cv2.BORDER_REPLICATE))
        for each in (graft.share, graft.eyeball, graft.gain)
    )
    lids, ball = (
        _read(canvas, area, chain(chain(to_crop, each), frame.matrix())) for each in (graft.mirrored, graft.shifted)
    )
    eye, now = (lids + eyeball * (ball - lids)).clip(0, 1), _read(canvas, area, _SAME)
    eye = gain * eye / (1 + (gain - 1).clip(min=0) * eye)  # Brightened so, nothing burns out.
    canvas.lay(area, now + share * (eye - now), where[area.seen_from(box).slices])


def _graft(face: AlignedFace, painted: np.ndarray, label: int, seen: int) -> _Graft | None:
    """How the eye of the class `seen` is to take the place of that of `label`, if it shows at all."""
    points, labels = face.geometry.landmarks, face.geometry.parsing()
    if not (labels == seen).any():
        return None
    centre = points[_EYES[label]].mean(axis=0)
    mirrored, shifted = _maps(points[_EYES[label]], points[_EYES[seen]])
    socket = cv2.ellipse(np.zeros((CROP, CROP), np.uint8), (centre.tolist(), SOCKET, 0), (1,), -1)
    brow, seen_brow = (points[_BROWS[each]] for each in (label, seen))
    if _hidden_share(face.crop.hole, brow) >= HIDDEN and 1 - _hidden_share(face.crop.hole, seen_brow) >= VISIBLE:
        both = np.r_[brow, cv2.transform(seen_brow[None], cv2.invertAffineTransform(mirrored))[0], points[_EYES[label]]]
        cv2.fillConvexPoly(socket, areas.around(both, 7, 9).round().astype(np.int32), (1,))
    window = Box.whole(socket).shrunk_to(socket).grown(8)

    def at(plane: np.ndarray, matrix: np.ndarray = _SAME) -> np.ndarray:
        return warp(plane.astype(np.float32), chain(shift(*window[:2]), matrix), window.size, cv2.BORDER_REPLICATE)

    bare = is_face(labels)
    share = _softened(at(socket) * at(bare) * at(bare, mirrored), 2.2) * _softened(at(face.crop.hole), 1.2) ** 2
    eyeball = _softened(np.minimum(at(labels == seen, mirrored), at(labels == seen, shifted)), 0.6)
    skin = (at(labels == SKIN) * at(labels == SKIN, mirrored) * (1 - 0.9 * share)).clip(min=1e-4)[..., None]
    ours, theirs = (
        cv2.GaussianBlur((at(painted, each).clip(min=0) + 0.03) * skin, (0, 0), 7) for each in (_SAME, mirrored)
    )
    gain = ours / theirs
    gain += eyeball[..., None] * ((ours.sum() / theirs.sum()) ** EYEBALL_LIGHT - gain)
    return _Graft(window, mirrored, shifted, share, eyeball, gain)


def _hidden_share(hole: np.ndarray, part: np.ndarray) -> float:
    """Of a grid of places across the landmarks of an eye or a brow."""
    steps = np.linspace(-1, 1, 5)
    places = part.mean(axis=0) + np.dstack(np.meshgrid(0.4 * np.ptp(part[:, 0]) * steps, 4 * steps))
    return float(landmarks.under(hole, places).mean())


def _maps(eye: np.ndarray, model: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """From an eye's place in the crop to its model's: mirrored, and shifted. A turned head shows one eye narrower."""
    here, there = eye.mean(axis=0), model.mean(axis=0)
    along = (there - here) / max(np.hypot(*(there - here)), 1)
    ratio = np.clip(np.ptp(model @ along) / max(np.ptp(eye @ along), 1), 0.8, 1.25)
    mirrored, shifted = (np.eye(2) + (each - 1) * np.outer(along, along) for each in (-ratio, ratio))
    return np.c_[mirrored, there - mirrored @ here], np.c_[shifted, there - shifted @ here + 2 * OUTWARDS * along]


def _softened(plane: np.ndarray, sigma: float) -> np.ndarray:
    """A mask that fades out within its own edge."""
    return (cv2.GaussianBlur(plane, (0, 0), sigma) * 1.6 - 0.6).clip(0, 1)


def _read(canvas: Canvas, area: Box, matrix: np.ndarray) -> np.ndarray:
    """For each pixel of an area, the colour at the place in the photo that `matrix` maps it to."""
    source = Box.around(cv2.transform(area.corners()[None], matrix)[0]).grown(2).cut_to(canvas.bounds)
    to_source = chain(chain(shift(*area[:2]), matrix), shift(-source.left, -source.top))
    return warp(canvas.view(source).crop().image, to_source, area.size, cv2.BORDER_REPLICATE)
