"""Scoring fills."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import groupby

import numpy as np
import torch
from PIL import Image

from facemend.evaluation import sheets
from facemend.evaluation.contenders import Contender, Outcome
from facemend.evaluation.lpips import Lpips
from facemend.evaluation.metrics import mask_rank, pixel_scores
from facemend.evaluation.protocols import Case

SHEET_FACES = 12


@dataclass(frozen=True)
class FillScores:
    means: dict[str, dict[str, dict[str, float]]]  # By protocol, contender and metric.
    sheets: dict[str, Image.Image]  # By protocol.


def score_fills(cases: Iterable[Case], contenders: Mapping[str, Contender], seed: int) -> FillScores:
    lpips = Lpips().to("cuda" if torch.cuda.is_available() else "cpu")
    scores: dict[str, dict[str, list[dict[str, float]]]] = defaultdict(lambda: defaultdict(list))
    rows: dict[str, list[list[sheets.Cell]]] = defaultdict(list)
    # Cases of one face and size come together, and share the work on the true picture.
    for _, group in groupby(cases, lambda case: (case.index, case.protocol.size)):
        distance_to = None
        for case in group:
            distance_to = distance_to or lpips.measure_from(case.truth)
            outcomes = {name: contender(case, seed) for name, contender in contenders.items()}
            for name, outcome in outcomes.items():
                figures = pixel_scores(case.truth, outcome.image) | {"lpips": distance_to(outcome.image)}
                scores[case.protocol.name][name].append(figures | _extra_scores(case, outcome))
            if len(rows[case.protocol.name]) < SHEET_FACES:
                rows[case.protocol.name].append(_row(case, outcomes))
    means = {kind: {name: _means(each) for name, each in table.items()} for kind, table in scores.items()}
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


def _means(scores: list[dict[str, float]]) -> dict[str, float]:
    return {metric: float(np.mean([each[metric] for each in scores])) for metric in scores[0]}
