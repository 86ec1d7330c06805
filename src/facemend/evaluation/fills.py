"""Scoring fills."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from itertools import groupby

import numpy as np
import torch
from PIL import Image

from facemend.evaluation import sheets
from facemend.evaluation.contenders import Contender, Outcome
from facemend.evaluation.lpips import Lpips
from facemend.evaluation.metrics import column_means, frechet_distance, mask_rank, pixel_scores
from facemend.evaluation.protocols import Case

SHEET_FACES = 12


@dataclass(frozen=True)
class FillScores:
    means: dict[str, dict[str, dict[str, float]]]  # By protocol, contender and metric.
    sheets: dict[str, Image.Image]  # By protocol.


def score_fills(
    cases: Iterable[Case],
    contenders: Mapping[str, Contender],
    features: Callable[[np.ndarray], np.ndarray] | None,
    with_lpips: bool,
) -> FillScores:
    """With `features`, the Fréchet distance is among the scores."""
    seen: dict[tuple[str, str], list[tuple[np.ndarray, np.ndarray]]] = defaultdict(list)
    lpips = Lpips().to("cuda" if torch.cuda.is_available() else "cpu") if with_lpips else None
    scores: dict[str, dict[str, list[dict[str, float]]]] = defaultdict(lambda: defaultdict(list))
    rows: dict[str, list[list[sheets.Cell]]] = defaultdict(list)
    # Cases of one face and size come together, and share the work on the true picture.
    for _, group in groupby(cases, lambda case: (case.index, case.protocol.size)):
        distance_to = true_features = None
        for case in group:
            distance_to = distance_to or (lpips.measure_from(case.truth) if lpips else None)
            outcomes = {name: contender(case) for name, contender in contenders.items()}
            for name, outcome in outcomes.items():
                figures = pixel_scores(case.truth, outcome.image)
                figures |= {"lpips": distance_to(outcome.image)} if distance_to else {}
                scores[case.protocol.name][name].append(figures | _extra_scores(case, outcome))
                if features:
                    true_features = features(case.truth) if true_features is None else true_features
                    seen[case.protocol.name, name].append((true_features, features(outcome.image)))
            if len(rows[case.protocol.name]) < SHEET_FACES:
                rows[case.protocol.name].append(_row(case, outcomes))
    means = {kind: {name: column_means(each) for name, each in table.items()} for kind, table in scores.items()}
    for (kind, name), both in seen.items():
        means[kind][name]["frechet"] = frechet_distance(*np.array(both, float).swapaxes(0, 1))
    return FillScores(means, {kind: sheets.contact_sheet(each) for kind, each in rows.items()})


def _extra_scores(case: Case, outcome: Outcome) -> dict[str, float]:
    scores = {}
    if (raw := outcome.extras.get("raw output")) is not None:
        scores["raw psnr"] = pixel_scores(case.truth, sheets.as_rgb(raw, case.protocol.size))["psnr"]
    if (mask := outcome.extras.get("mask")) is not None:
        scores |= {"mask rank": mask_rank(mask[..., 0] > 0.5), "true rank": mask_rank(case.hole > 0)}
    return scores


def _row(case: Case, outcomes: Mapping[str, Outcome]) -> list[sheets.Cell]:
    row = [sheets.Cell("masked", case.masked)]
    for name, outcome in outcomes.items():
        row.append(sheets.Cell(name, outcome.image))
        for title, extra in outcome.extras.items():
            note = f"rank {mask_rank(extra[..., 0] > 0.5)}" if title == "mask" else ""
            row.append(sheets.Cell(title, sheets.as_rgb(extra, case.protocol.size), note))
    return [*row, sheets.Cell("original", case.truth)]
