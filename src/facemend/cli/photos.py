"""Commands that work on photos."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from facemend.cli.output import print_table

EXAMPLE = Path(__file__).parent.parent / "example"

ModelName = Annotated[str, Option(help="mend, telea, or a file or folder that `facemend export` wrote.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace the output if it exists.")]
Aligned = Annotated[bool, Option("--aligned", help="The pictures are aligned square crops: skip the search.")]


def _box(text: str | None) -> list[float] | None:
    try:
        x, y, width, height = map(float, text.split(",")) if text else (0, 0, 0, 0)
    except ValueError as error:
        raise typer.BadParameter("expected four numbers, X,Y,W,H", param_hint="--face") from error
    return [x, y, width, height] if text else None


def fill(
    photo: Annotated[Path, Argument(help="The photo.")],
    mask: Annotated[Path, Argument(help="A picture that is white where the photo is to be filled.")],
    output: Annotated[Path, Option("--output", "-o", help="The result; its extension chooses the format.")],
    model: ModelName = "mend",
    face: Annotated[str | None, Option(metavar="X,Y,W,H", help="The face's box, in place of the search.")] = None,
    aligned: Aligned = False,
    grow: Annotated[int, Option(min=0, help="Widen the mask by this many pixels.")] = 0,
    invert: Annotated[bool, Option("--invert", help="Fill where the mask is black.")] = False,
    seed: Annotated[int, Option(min=0, help="The same seed gives the same result.")] = 0,
    overwrite: Overwrite = False,
) -> None:
    """Fill the masked part of a photo.

    Example: `facemend fill torn.jpg mask.png -o mended.jpg`
    """
    from facemend.pipeline import api

    api.fill(
        photo,
        mask,
        model,
        seed=seed,
        face=_box(face),
        aligned=aligned,
        grow=grow,
        invert=invert,
        output=output,
        overwrite=overwrite,
    )


def example(
    folder: Annotated[Path, Argument(help="Where to write photo.jpg, mask.png and filled.png.")] = Path("example"),
    overwrite: Overwrite = False,
) -> None:
    """Copy the example photo and its mask into a folder, and fill it there."""
    from facemend.files import atomic, refuse_existing

    for name in ("photo.jpg", "mask.png", "filled.png"):
        refuse_existing(folder / name, overwrite)
    for name in ("photo.jpg", "mask.png"):
        with atomic(folder / name) as scratch:
            scratch.write_bytes((EXAMPLE / name).read_bytes())
    fill(folder / "photo.jpg", folder / "mask.png", folder / "filled.png", overwrite=overwrite)
    typer.echo(f"Filled {folder / 'photo.jpg'} into {folder / 'filled.png'}")


def bench(
    photo: Annotated[Path | None, Argument(help="A photo with a face; the example by default.")] = None,
    peer: Annotated[Path | None, Option(help="An ONNX network to time in turn with the 256 px fill.")] = None,
    model: ModelName = "mend",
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
