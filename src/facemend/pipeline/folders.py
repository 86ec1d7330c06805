"""Filling a folder of photos."""

import os
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from facemend.errors import FacemendError
from facemend.files import sweep_scraps
from facemend.pictures.decoding import pictures_in
from facemend.pictures.reading import read_photo
from facemend.pictures.writing import is_writable, write_photo
from facemend.pipeline.jobs import FillJob

MOST_AT_ONCE = 8  # Photos in memory. Further cores work within each network.


@dataclass(frozen=True)
class Task:
    photo: Path
    masks: list[Path] | None  # Those that could be its own; None if a region takes their place.
    output: Path


@dataclass(frozen=True)
class Outcome:
    photo: Path
    output: Path
    status: Literal["filled", "skipped", "failed"]
    messages: list[str] = field(default_factory=list)


def plan(photos: Path, masks: Path | None, output: Path) -> list[Task]:
    """Each photo with its masks and the place of its result. `masks` is a folder, one mask for all, or None."""
    if output.exists() and not output.is_dir():
        raise FacemendError(f"{output}: is a file, but a folder of photos needs a folder for its results")
    if masks and not masks.exists():
        raise FacemendError(f"{masks}: no such file or folder")
    places = {"photos": photos.resolve(), "results": output.resolve()} | ({"masks": masks.resolve()} if masks else {})
    if len(set(places.values())) < len(places):
        raise FacemendError(f"the {' and the '.join(places)} must each have a folder of their own")
    files = _own(photos, places)
    if not files:
        raise FacemendError(f"{photos}: holds no photos")
    by_stem = defaultdict(list)
    for file in _own(masks, places) if masks and masks.is_dir() else ():
        by_stem[file.with_suffix("")].append(file)

    def masks_of(file: Path) -> list[Path] | None:
        if not (masks and masks.is_dir()):
            return [masks] if masks else None
        # For a.jpg: a.jpg.png, else a.jpg, else any a.*
        alike = by_stem[file.with_suffix("")]
        return [masks / each for each in by_stem[file] or [each for each in alike if each == file] or alike]

    taken = {str(file).casefold() for file in files}
    tasks = []
    for file in files:
        name = file
        while not is_writable(name) or (name != file and str(name).casefold() in taken):
            name = name.with_name(f"{name.name}.png")
        tasks.append(Task(photos / file, masks_of(file), output / name))
    if clash := {task.output.resolve() for task in tasks} & {task.photo.resolve() for task in tasks}:
        raise FacemendError(f"{min(clash)}: is one of the photos, and would be replaced by a result")
    return tasks


def _own(folder: Path, places: dict[str, Path]) -> list[Path]:
    """The pictures in a folder, relative to it, but for those in any of `places` that lie within it."""
    root = folder.resolve()
    inner = [each.relative_to(root) for each in places.values() if each != root and each.is_relative_to(root)]
    files = (file.relative_to(folder) for file in pictures_in(folder))
    return [file for file in files if not any(map(file.is_relative_to, inner))]


def run(tasks: list[Task], job: FillJob, overwrite: bool) -> Iterator[Outcome]:
    """In the order of `tasks`. A result that exists is finished, since every file is written whole or not at all."""
    for folder in {task.output.parent for task in tasks}:
        sweep_scraps(folder)
    pool = ThreadPoolExecutor(min(os.cpu_count() or 1, MOST_AT_ONCE))
    try:
        yield from pool.map(lambda task: _attempt(task, job, overwrite), tasks)
    finally:
        pool.shutdown(cancel_futures=True)


def _attempt(task: Task, job: FillJob, overwrite: bool) -> Outcome:
    try:
        if task.output.is_file() and not overwrite:
            return Outcome(task.photo, task.output, "skipped")
        if task.masks is not None and len(task.masks) != 1:
            names = " and ".join(each.name for each in task.masks)
            raise FacemendError(f"{names} could both be its mask" if names else "no mask has its name")
        filled = job.run(read_photo(task.photo), task.masks[0] if task.masks else None)
        write_photo(filled.photo, task.output)
    except Exception as error:  # Whatever one photo does, the rest are finished.
        cause = str(error).removeprefix(f"{task.photo}: ") if isinstance(error, FacemendError) else repr(error)
        return Outcome(task.photo, task.output, "failed", [cause])
    return Outcome(task.photo, task.output, "filled", filled.notices)
