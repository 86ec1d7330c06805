"""`facemend fill`, for one photo or a folder."""

import json
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, replace
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from facemend.cli import options
from facemend.cli.output import say
from facemend.errors import FacemendError
from facemend.names import REGIONS

if TYPE_CHECKING:
    from facemend.pipeline.folders import Outcome
    from facemend.pipeline.jobs import FillJob

Region = StrEnum("Region", {name: name for name in REGIONS})  # type: ignore[misc]
MOST_VARIANTS = 100


def fill(
    photo: Annotated[Path, Argument(help="A photo, or a folder of them.")],
    output: Annotated[
        Path, Option("--output", "-o", help="The result, whose extension chooses the format; or a folder.")
    ],
    mask: Annotated[
        Path | None, Argument(help="A picture that is white where to fill, or a folder of them named as the photos.")
    ] = None,
    regions: Annotated[
        list[Region] | None, Option("--region", help="Fill this part, with no need of a mask. May be repeated.")
    ] = None,
    reference: Annotated[Path | None, Option(help="Another photo of the person, to take the look from.")] = None,
    geometry: options.Geometry = None,
    variants: Annotated[
        int | None, Option(min=1, max=MOST_VARIANTS, help="Write so many different fills, each named by its seed.")
    ] = None,
    seed: Annotated[int, Option(min=0, help="0 gives the likeliest shape, and every other seed a variant.")] = 0,
    model: options.Model = "mend",
    face: options.Face = None,
    aligned: options.Aligned = False,
    grow: options.Grow = 0,
    invert: options.Invert = False,
    overwrite: options.Overwrite = False,
    as_json: Annotated[bool, Option("--json", help="Print a line of JSON for each result.")] = False,
) -> None:
    """Fill the hidden part of a photo, or of each photo in a folder.

    Examples:

    `facemend fill torn.jpg mask.png -o mended.jpg`

    `facemend fill blink.jpg --region eyes --reference other.jpg -o awake.jpg`

    `facemend fill scans masks -o mended`
    """
    if mask is None and not regions:
        raise typer.BadParameter("give a mask, or a region such as --region eyes", param_hint="MASK")
    if photo.is_dir() and (variants or geometry):
        raise typer.BadParameter("--variants and --geometry are for one photo, not a folder")
    if mask and mask.is_dir() and photo.is_file():
        raise typer.BadParameter("a folder of masks needs a folder of photos", param_hint="MASK")
    choice = options.face_choice(face)

    def make_job() -> "FillJob":
        from facemend.models.catalogue import load_model
        from facemend.pipeline.jobs import FillJob, faces_of
        from facemend.pipeline.reference import Reference

        loaded = load_model(model)
        return FillJob(
            model=loaded,
            seed=seed,
            face=choice,
            aligned=aligned,
            geometry=faces_of(geometry),
            regions=regions or (),
            grow=grow,
            invert=invert,
            reference=Reference.read(reference, loaded) if reference else None,
        )

    if photo.is_dir():
        _fill_folder(make_job(), photo, mask, output, overwrite, as_json)
        return
    seeds = range(seed, seed + (variants or 1))
    outputs = {each: output.with_stem(f"{output.stem}-seed{each}") if variants else output for each in seeds}
    try:
        _fill_one(make_job, photo, mask, outputs, overwrite, as_json)
    except FacemendError as error:
        if as_json:
            from facemend.pipeline.folders import Outcome

            _print_json(Outcome(photo, output, "failed", [str(error)]))
        raise


def _print_json(outcome: "Outcome") -> None:
    typer.echo(json.dumps(asdict(outcome), default=str))


def _fill_one(
    make_job: Callable[[], "FillJob"],
    photo: Path,
    mask: Path | None,
    outputs: dict[int, Path],
    overwrite: bool,
    as_json: bool,
) -> None:
    from facemend.pictures.reading import read_for
    from facemend.pictures.writing import write_photo

    # A large photo takes as long to decode as the networks do to load.
    with ThreadPoolExecutor(1) as pool:
        reading = pool.submit(read_for, photo, list(outputs.values()), overwrite)
        from facemend.pipeline.folders import Outcome

        job = make_job()
    source = reading.result()
    said: set[str] = set()
    for seed, output in outputs.items():
        filled = replace(job, seed=seed).run(source, mask)
        write_photo(filled.photo, output)
        notices = filled.notices
        if len(outputs) > 1 and seed and not filled.varied:
            notices = [*notices, "the variants hardly differ: the mask hides no whole mouth, nose, or pair of eyes"]
        if as_json:
            _print_json(Outcome(photo, output, "filled", notices))
        for notice in sorted(set(notices) - said):
            say("note", notice)
        said |= set(notices)


def _fill_folder(
    job: "FillJob", photos: Path, masks: Path | None, output: Path, overwrite: bool, as_json: bool
) -> None:
    from facemend.pipeline import folders
    from facemend.progress import shown

    try:
        tasks = folders.plan(photos, masks, output)
    except FacemendError as error:
        say("error", error)
        raise typer.Exit(2) from error
    outcomes = []
    for outcome in shown(folders.run(tasks, job, overwrite), "Filling", len(tasks)):
        outcomes.append(outcome)
        if as_json:
            _print_json(outcome)
    for outcome in sorted(outcomes, key=lambda each: each.status == "failed"):
        for message in outcome.messages:
            say("error" if outcome.status == "failed" else "note", f"{outcome.photo}: {message}")
    counts = Counter(each.status for each in outcomes)
    say("done", f"{counts['filled']} filled, {counts['skipped']} skipped as finished, {counts['failed']} failed")
    if counts["failed"]:
        raise typer.Exit(1)
