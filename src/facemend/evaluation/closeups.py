"""Scoring fills of the eyes, the mouth and the skin: on large portraits, and by group of people."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

import cv2
import numpy as np

from facemend.datasets.holes import FEATURES, hole_over, polygon
from facemend.datasets.tables import FaceRow
from facemend.evaluation.lpips import Lpips
from facemend.evaluation.metrics import column_means
from facemend.evaluation.page import Table
from facemend.face import areas
from facemend.models.catalogue import Model
from facemend.pictures.boxes import Box
from facemend.pictures.photo import Photo
from facemend.pictures.reading import read_photo
from facemend.pipeline.analysis import Face, main_face
from facemend.pipeline.canvas import warp
from facemend.pipeline.filling import fill_photo

MARGIN = 32  # Pixels around a hole that LPIPS looks at too.


def _fine_detail(picture: np.ndarray, hole: np.ndarray) -> float:
    """The deviation, within a hole, of what a blur of 1.5 px takes from the brightness."""
    grey = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY).astype(np.float32)
    return float((grey - cv2.GaussianBlur(grey, (0, 0), 1.5))[hole > 0].std())


def _skin_holes(face: Face, shape: tuple[int, ...]) -> dict[str, np.ndarray]:
    points, unit = face.landmarks, face.frame.side / 256
    cheek, scratch = np.zeros((2, *shape[:2]), np.uint8)
    cv2.circle(cheek, points[[2, 31, 41]].mean(axis=0).round().astype(int).tolist(), round(14 * unit), (255,), -1)
    cv2.polylines(
        scratch, [points[[19, 28, 35, 11]].round().astype(np.int32)], False, (255,), max(1, round(1.5 * unit))
    )
    return {"cheek": cheek, "scratch": scratch}


def score_portraits(paths: Iterable[Path], model: Model) -> Table:
    """A bicubic paste is the same painting of the crop, merely enlarged."""
    lpips, scores = Lpips(), defaultdict(list)
    for path in paths:
        photo = Photo(read_photo(path).as_rgb())
        face, truth = main_face(photo, model, str(path)), photo.pixels
        for name, hole in _skin_holes(face, truth.shape).items():
            filled = fill_photo(photo, hole, model).photo.pixels
            scores[name].append({"fine detail": _fine_detail(filled, hole) / _fine_detail(truth, hole)})
        outlines = areas.outlines(face.estimate.landmarks)
        for name, parts in FEATURES.items():
            hole = np.max([255 * polygon(face.frame.to_photo(outlines[part]), truth.shape) for part in parts], axis=0)
            result = fill_photo(photo, hole, model, known=[face])
            painting = result.paintings[0].image
            to_painting = cv2.invertAffineTransform(face.frame.matrix(len(painting)))
            enlarged = cv2.convertScaleAbs(
                warp(painting, to_painting, photo.size, cv2.BORDER_REPLICATE).clip(0), alpha=255
            )
            part = result.area.grown(MARGIN).cut_to(Box.whole(truth)).slices
            distance_to = lpips.measure_from(truth[part])
            ours, plain = map(
                distance_to, (result.photo.pixels[part], np.where(hole[..., None], enlarged, truth)[part])
            )
            scores[name].append({"LPIPS": ours, "of a bicubic paste": plain, "share": ours / plain})
    return {name: column_means(each) for name, each in scores.items()}


def score_groups(rows: Iterable[FaceRow], model: Model) -> Table:
    """LPIPS under holes over the eyes and over the mouth, by the column `group`."""
    lpips, scores = Lpips(), defaultdict(list)
    for row in rows:
        if not (group := row.columns.get("group")):
            continue
        photo = Photo(row.image())
        distance_to = lpips.measure_from(photo.pixels)
        for parts in FEATURES.values():
            hole = hole_over(row.landmarks(), *parts)
            scores[group].append(distance_to(fill_photo(photo, hole, model).photo.pixels))
    means = {group: float(np.mean(each)) for group, each in sorted(scores.items())}
    return {
        group: {"LPIPS": mean, "over the mean": mean * len(means) / sum(means.values())}
        for group, mean in means.items()
    }
