"""Scoring `analyze`: landmarks and parsing, with and without a hole."""

from collections.abc import Iterable

import numpy as np

from facemend.datasets.holes import central
from facemend.datasets.tables import FaceRow
from facemend.face import landmarks, parsing
from facemend.pipeline.api import analyze

CLASS_COUNT = len(parsing.CLASSES)


def landmark_error(estimate: np.ndarray, truth: np.ndarray) -> float:
    """The mean distance, as a share of that between the outer eye corners."""
    left, right = truth[list(landmarks.OUTER_EYE_CORNERS)]
    return float(np.linalg.norm(estimate - truth, axis=1).mean() / np.linalg.norm(right - left))


def confusion(estimate: np.ndarray, truth: np.ndarray) -> np.ndarray:
    known = truth != parsing.OUTSIDE
    pairs = truth[known].astype(int) * CLASS_COUNT + estimate[known]
    return np.bincount(pairs, minlength=CLASS_COUNT**2).reshape(CLASS_COUNT, CLASS_COUNT)


def mean_f1(counts: np.ndarray) -> float:
    """Over the classes other than background, each with the pixels of all faces pooled."""
    return float((2 * counts.diagonal() / np.maximum(1, counts.sum(0) + counts.sum(1)))[1:].mean())


def score_geometry(faces: Iterable[FaceRow], model: str, *, aligned: bool) -> dict[str, dict[str, float]]:
    """A face that is not found counts as all background, and is left out of the landmark error."""
    holes = {"no hole": None, "central": central(np.random.default_rng(0))}
    errors: dict[str, list[float]] = {name: [] for name in holes}
    counts = {name: np.zeros((CLASS_COUNT, CLASS_COUNT), int) for name in holes}
    total = 0
    for total, face in enumerate(faces, 1):  # noqa: B007
        image, points, labels = face.image(), face.landmarks(), face.parsing()
        for name, hole in holes.items():
            found = max(
                analyze(image, hole, model=model, aligned=aligned), key=lambda each: each.frame.side, default=None
            )
            counts[name] += confusion(found.parsing if found else np.zeros_like(labels), labels)
            if found:
                errors[name].append(landmark_error(found.landmarks, points))
    return {
        name: {
            "found": len(errors[name]) / total,
            "landmark error": sum(errors[name]) / max(1, len(errors[name])),
            "parsing F1": mean_f1(counts[name]),
        }
        for name in holes
    }
