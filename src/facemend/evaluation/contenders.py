"""What can be scored: facemend's models, PatchMatch, and a folder of another tool's outputs."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np
from patchmatch_cython import inpaint_pyramid

from facemend.errors import FacemendError
from facemend.evaluation.protocols import Case
from facemend.models.catalogue import Model, load_model
from facemend.pictures.masks import read_mask
from facemend.pictures.photo import Photo, to_8_bits
from facemend.pictures.reading import read_photo
from facemend.pictures.writing import write_photo
from facemend.pipeline.filling import fill_photo


@dataclass(frozen=True)
class Outcome:
    image: np.ndarray  # With the known pixels as they were.
    extras: dict[str, np.ndarray] = field(default_factory=dict)  # As in `Painting`.


Contender = Callable[[Case], Outcome]


def contender(name: str) -> Contender:
    return _patchmatch if name == "patchmatch" else partial(_fill, load_model(name))


def _fill(model: Model, case: Case) -> Outcome:
    """All that `facemend.fill` does with arrays."""
    photo = read_photo(case.masked)
    filled = fill_photo(photo, read_mask(case.hole, photo.size), model, aligned=case.protocol.aligned)
    return Outcome(
        filled.photo.pixels, filled.paintings[0].extras if case.protocol.aligned and filled.paintings else {}
    )


def _pasted_back(image: np.ndarray, case: Case) -> Outcome:
    return Outcome(np.where(case.hole[..., None] > 0, image, case.truth))


def _patchmatch(case: Case) -> Outcome:
    return _pasted_back(inpaint_pyramid(case.masked, case.hole > 0, seed=0), case)


def export_holes(cases: Iterable[Case], folder: Path) -> None:
    """The masked faces and their masks, for another tool to fill."""
    for case in cases:
        write_photo(Photo(case.masked), folder / "images" / f"{case.stem}.png")
        write_photo(Photo(255 * case.hole[..., None]), folder / "masks" / f"{case.stem}.png")


def outputs_in(folder: Path) -> Contender:
    """Another tool's fills, named as `export_holes` named the masked faces, in any picture format."""
    files = {path.relative_to(folder).with_suffix("").as_posix(): path for path in sorted(folder.glob("*/*.*"))}

    def read(case: Case) -> Outcome:
        if case.stem not in files:
            raise FacemendError(f"{folder}: has no {case.stem}.png")
        photo = read_photo(files[case.stem])
        if photo.size != case.hole.shape:
            raise FacemendError(f"{files[case.stem]}: must be {case.protocol.size} px square, not {photo.size}")
        return _pasted_back(to_8_bits(photo.pixels), case)

    return read
