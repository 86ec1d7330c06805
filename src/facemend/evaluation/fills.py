"""Scoring fills on seeded holes."""

import warnings
import zlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from PIL import Image

from facemend.datasets.holes import PROTOCOLS
from facemend.datasets.tables import FaceRow
from facemend.errors import FacemendWarning
from facemend.evaluation import sheets
from facemend.evaluation.lpips import Lpips
from facemend.evaluation.metrics import pixel_scores
from facemend.pipeline.api import fill

SHEET_FACES = 12


@dataclass(frozen=True)
class FillScores:
    means: dict[str, dict[str, dict[str, float]]]  # By hole, model and metric.
    sheets: dict[str, Image.Image]  # By hole.


def seeded_hole(kind: str, index: int, seed: int) -> np.ndarray:
    """The same hole for a face whichever models and other holes are scored."""
    return PROTOCOLS[kind](np.random.default_rng([seed, zlib.crc32(kind.encode()), index]))


def score_fills(
    faces: Iterable[FaceRow], models: Sequence[str], kinds: Sequence[str], *, aligned: bool, seed: int
) -> FillScores:
    lpips = Lpips().to("cuda" if torch.cuda.is_available() else "cpu")
    scores: dict[tuple[str, str], list[dict[str, float]]] = defaultdict(list)
    pictures: dict[str, list[list[np.ndarray]]] = defaultdict(list)
    for index, face in enumerate(faces):
        truth = face.image()
        results: dict[tuple[str, str], np.ndarray] = {}
        for kind in kinds:
            hole = seeded_hole(kind, index, seed)
            masked = sheets.marked(truth, hole)
            with warnings.catch_warnings(action="ignore", category=FacemendWarning):
                results |= {
                    (kind, model): np.asarray(fill(masked, hole, model, aligned=aligned, seed=seed)) for model in models
                }
            if index < SHEET_FACES:
                pictures[kind].append([masked, *(results[kind, model] for model in models), truth])
        for (key, result), distance in zip(results.items(), lpips.compare(truth, list(results.values())), strict=True):
            scores[key].append(pixel_scores(truth, result) | {"lpips": distance})
    return FillScores(
        {kind: {model: _means(scores[kind, model]) for model in models} for kind in kinds},
        {kind: sheets.contact_sheet(["masked", *models, "original"], rows) for kind, rows in pictures.items()},
    )


def _means(scores: list[dict[str, float]]) -> dict[str, float]:
    return {metric: float(np.mean([each[metric] for each in scores])) for metric in scores[0]}
