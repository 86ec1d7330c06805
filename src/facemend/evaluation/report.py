"""An evaluation from start to end, and the folder that it leaves."""

import json
from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path
from typing import Any, TypeVar

from rich.console import Console
from rich.progress import track

from facemend.datasets import tables
from facemend.datasets.holes import PROTOCOLS
from facemend.errors import FacemendError
from facemend.evaluation import finding
from facemend.evaluation.fills import score_fills
from facemend.evaluation.geometry import score_geometry
from facemend.files import atomic, refuse_existing
from facemend.models.catalogue import load_model

FORMAT_VERSION = 1
TASKS = ("fill", "geometry", "finder")

Item = TypeVar("Item")
Table = dict[str, dict[str, float]]  # By row and column.


def _shown(items: Sequence[Item], description: str) -> Iterable[Item]:
    return track(items, description, console=Console(stderr=True), transient=True, refresh_per_second=1)


def evaluate(
    models: Sequence[str],
    data: Path,
    report: Path,
    *,
    tasks: Sequence[str] = ("fill",),
    holes: Sequence[str] = tuple(PROTOCOLS),
    split: str = "val",
    limit: int | None = None,
    aligned: bool = False,
    seed: int = 0,
    overwrite: bool = False,
) -> dict[str, Table]:
    """Write `report.json` and a contact sheet for each kind of hole into the folder `report`; return the tables."""
    for kind, chosen, known in (("task", tasks, TASKS), ("hole", holes, PROTOCOLS)):
        if unknown := [name for name in chosen if name not in known]:
            raise FacemendError(f"there is no {kind} {unknown[0]!r}; choose from {', '.join(known)}")
    refuse_existing(report / "report.json", overwrite)
    loaded = {model: load_model(model) for model in models}
    faces = tables.read_faces(data, split)[:limit] if {"fill", "geometry"} & set(tasks) else []
    results: dict[str, Table] = {}
    if "finder" in tasks:
        photos, portraits = tables.read_photos(data, split)[:limit], sorted(data.glob("portraits/*.jpg"))[:limit]
        for name, model in loaded.items():
            in_photos = finding.photo_trials(_shown(photos, "photos"), model, seed)
            in_portraits = finding.portrait_trials(_shown(portraits, "portraits"), model, seed)
            results[f"finder of {name}"] = finding.tally(chain(in_photos, in_portraits))
    if "geometry" in tasks:
        for name in loaded:
            results[f"geometry of {name}"] = score_geometry(_shown(faces, "geometry"), name, aligned=aligned)
    if "fill" in tasks:
        scores = score_fills(_shown(faces, "fills"), list(loaded), holes, aligned=aligned, seed=seed)
        results |= {f"{kind} hole": table for kind, table in scores.means.items()}
        for kind, sheet in scores.sheets.items():
            with atomic(report / f"{kind}.png") as scratch:
                sheet.save(scratch, "PNG", compress_level=1)
    method: dict[str, Any] = {
        "format": FORMAT_VERSION,
        "split": split,
        "faces": len(faces),
        "aligned": aligned,
        "seed": seed,
    }
    with atomic(report / "report.json") as scratch:
        scratch.write_text(json.dumps(method | {"tables": results}, indent=2), encoding="utf-8")
    return results
