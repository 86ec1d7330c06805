"""`facemend analyze` and `facemend edit`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from facemend.cli import options
from facemend.cli.output import say
from facemend.names import Part


def analyze(
    photo: Annotated[Path, Argument(help="The photo.")],
    output: Annotated[Path, Option("--output", "-o", help="A folder for geometry.json, the parsings and an overlay.")],
    mask: Annotated[Path | None, Argument(help="White where the face is hidden and is to be estimated.")] = None,
    model: options.Model = "mend",
    face: options.Face = None,
    aligned: options.Aligned = False,
    grow: options.Grow = 0,
    invert: options.Invert = False,
    overwrite: options.Overwrite = False,
) -> None:
    """Write each face's landmarks and parsing, to be changed and given to `--geometry`.

    Example: `facemend analyze torn.jpg mask.png -o shape`
    """
    choice = options.face_choice(face)

    from facemend.pipeline import api

    faces = api.analyze(
        photo,
        mask,
        model=model,
        face=choice,
        aligned=aligned,
        grow=grow,
        invert=invert,
        output=output,
        overwrite=overwrite,
    )
    for number, each in enumerate(faces, 1):
        typer.echo(f"face {number}: {','.join(map(str, each.box))}")
    if not faces:
        say("note", "no face was found; --face X,Y,W,H names one")


def _slider(low: str, high: str) -> typer.models.OptionInfo:
    return Option(min=-1, max=1, help=f"From {low} to {high}.", rich_help_panel="Sliders")


def edit(
    photo: Annotated[Path, Argument(help="The photo.")],
    output: Annotated[Path, Option("--output", "-o", help="The result; its extension chooses the format.")],
    smile: Annotated[float, _slider("glum", "smiling")] = 0,
    mouth_open: Annotated[float, _slider("closed", "open")] = 0,
    eye_open: Annotated[float, _slider("squinting", "wide open")] = 0,
    brow_height: Annotated[float, _slider("lowered", "raised")] = 0,
    nose_width: Annotated[float, _slider("narrow", "wide")] = 0,
    lip_fullness: Annotated[float, _slider("thin", "full")] = 0,
    face_width: Annotated[float, _slider("narrow", "wide")] = 0,
    geometry: options.Geometry = None,
    like: Annotated[Path | None, Option(help="A photo of a donor, whose --part the face takes the form of.")] = None,
    part: Annotated[Part | None, Option(help="Which part to take from --like.")] = None,
    model: options.Model = "mend",
    face: options.Face = None,
    aligned: options.Aligned = False,
    seed: Annotated[int, Option(min=0, help="Chooses the texture of what is newly exposed.")] = 0,
    overwrite: options.Overwrite = False,
) -> None:
    """Change the shape of every face in a photo, or of the one that `--face` names.

    Examples:

    `facemend edit portrait.jpg --smile 0.6 --eye-open 0.3 -o happier.jpg`

    `facemend edit group.jpg --face 2 --like donor.jpg --part mouth -o changed.jpg`
    """
    if (like is None) != (part is None):
        raise typer.BadParameter("--like and --part go together")
    choice = options.face_choice(face)

    from facemend.pipeline import api

    api.edit(
        photo,
        smile=smile,
        mouth_open=mouth_open,
        eye_open=eye_open,
        brow_height=brow_height,
        nose_width=nose_width,
        lip_fullness=lip_fullness,
        face_width=face_width,
        geometry=geometry,
        like=like,
        part=part,
        model=model,
        seed=seed,
        face=choice,
        aligned=aligned,
        output=output,
        overwrite=overwrite,
    )
