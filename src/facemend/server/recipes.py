"""The editor's whole state, which it sends with every call, so that the server has nothing to lose."""

from typing import Annotated, Literal

from pydantic import Field

from facemend.face.landmarks import COUNT
from facemend.face.parsing import CLASSES
from facemend.names import ModelName, Part
from facemend.server.routes import Seed, Sliders, Strict

Place = Annotated[float, Field(ge=-1e5, le=1e5)]
Point = tuple[Place, Place]  # In the photo's pixels, whose centres lie at integers.
PictureId = Annotated[str, Field(pattern="^[0-9a-f]{64}$")]


class Stroke(Strict):
    points: list[Point] = Field(min_length=1, max_length=20_000)
    size: float = Field(ge=1, le=10_000)


class BrushMark(Stroke):
    kind: Literal["brush", "eraser"]


class PolygonMark(Strict):
    kind: Literal["polygon"]
    points: list[Point] = Field(min_length=3, max_length=1000)


class PictureMark(Strict):
    kind: Literal["picture"]
    picture: PictureId


class FillRecipe(Strict):
    photo: PictureId
    marks: list[Annotated[BrushMark | PolygonMark | PictureMark, Field(discriminator="kind")]] = Field(
        [], max_length=5000
    )
    grow: int = Field(0, ge=0, le=200)
    transparent: bool = False
    model: ModelName = "mend"
    seed: Seed = 0
    reference: PictureId | None = None
    reference_at: Point | None = Field(None, description="In a group, a point on the face that the reference is of.")


class ParsingStroke(Stroke):
    label: int = Field(ge=0, lt=len(CLASSES))


class FaceEdit(Strict):
    at: Point = Field(description="A point on the face.")
    sliders: Sliders = Sliders()
    moves: list[Point] | None = Field(None, min_length=COUNT, max_length=COUNT, description="Of each landmark.")
    strokes: list[ParsingStroke] = Field([], max_length=5000)
    donor: PictureId | None = None
    part: Part = "mouth"


class Recipe(Strict):
    """The result is the fill, and then the edits of its faces."""

    fill: FillRecipe
    edits: list[FaceEdit] = Field([], max_length=100)
