"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from facemend.errors import FacemendError

Model = Annotated[str, Option(help="mend, fcenet, degnet, telea, or a file or folder that `facemend export` wrote.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace the output if it exists.")]
Aligned = Annotated[bool, Option("--aligned", help="The pictures are aligned square crops: skip the search.")]
Grow = Annotated[int, Option(min=0, help="Widen the mask by this many pixels.")]
Invert = Annotated[bool, Option("--invert", help="The mask is black where the photo is hidden.")]
Geometry = Annotated[Path | None, Option(help="The folder that `facemend analyze` wrote, with your changes.")]
Face = Annotated[
    str | None, Option(metavar="N|X,Y,W,H", help="One face: its number from the left, starting at 1, or its box.")
]


def face_choice(text: str | None) -> int | list[float] | None:
    from facemend.pipeline.locating import parse_face

    try:
        return parse_face(text)
    except FacemendError as error:
        raise typer.BadParameter(str(error), param_hint="--face") from error
