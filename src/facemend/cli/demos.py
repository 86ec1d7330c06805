"""`facemend example` and `facemend bench`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from facemend.cli.fill import fill
from facemend.cli.options import Model, Overwrite
from facemend.cli.output import print_table
from facemend.files import EXAMPLE, atomic, refuse_existing


def example(
    folder: Annotated[Path, Argument(help="Where to write photo.jpg, mask.png and filled.png.")] = Path("example"),
    overwrite: Overwrite = False,
) -> None:
    """Copy the example photo and its mask into a folder, and fill it there."""
    for name in ("photo.jpg", "mask.png", "filled.png"):
        refuse_existing(folder / name, overwrite)
    for name in ("photo.jpg", "mask.png"):
        with atomic(folder / name) as scratch:
            scratch.write_bytes((EXAMPLE / name).read_bytes())
    fill(folder / "photo.jpg", folder / "filled.png", folder / "mask.png", overwrite=overwrite)
    typer.echo(f"Filled {folder / 'photo.jpg'} into {folder / 'filled.png'}")


def bench(
    photo: Annotated[Path | None, Argument(help="A photo with a face; the example by default.")] = None,
    peer: Annotated[Path | None, Option(help="An ONNX network to time in turn with the 256 px fill.")] = None,
    model: Model = "mend",
    repeats: Annotated[int, Option(min=1, help="Timed fills of each size.")] = 20,
) -> None:
    """Time each stage of a warm fill, on small and large photos.

    Example: `facemend bench --peer migan-256.onnx`
    """
    from facemend.models.catalogue import load_model
    from facemend.pictures.reading import read_photo
    from facemend.pipeline.benchmark import PEER, WHOLE, benchmark

    cases = benchmark(read_photo(photo or EXAMPLE / "photo.jpg"), load_model(model), peer, repeats)
    smallest = next(iter(cases.values()))
    by_stage = {stage: {case: times[stage] for case, times in cases.items() if stage in times} for stage in smallest}
    print_table("Median milliseconds", by_stage, ".1f")
    if peer:
        typer.echo(f"The peer's network takes {smallest[PEER] / smallest[WHOLE]:.1f} times as long as a whole fill.")
