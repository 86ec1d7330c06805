"""Fill, analyze and edit, with multipart uploads."""

import base64
from typing import Annotated, Any

from fastapi import APIRouter, File, Response, UploadFile
from pydantic import BaseModel, ConfigDict, Field

from facemend.errors import FacemendError
from facemend.models.catalogue import load_model
from facemend.names import ModelName, Part, Region
from facemend.pictures.masks import read_mask
from facemend.pictures.reading import read_photo
from facemend.pipeline import geometry_files
from facemend.pipeline.analysis import analyze_photo, read_donor
from facemend.pipeline.jobs import EditJob, FillJob
from facemend.pipeline.locating import parse_face
from facemend.pipeline.reference import Reference
from facemend.server.work import PICTURE, Format, in_turn, picture_response, upload

router = APIRouter(prefix="/api")

Amount = Annotated[float, Field(ge=-1, le=1)]
Seed = Annotated[int, Field(ge=0, lt=2**63, description="0 gives the likeliest shape, and each other seed a variant.")]


class Strict(BaseModel):
    """A misspelt field is refused, not ignored."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class Sliders(Strict):
    smile: Amount = 0
    mouth_open: Amount = 0
    eye_open: Amount = 0
    brow_height: Amount = 0
    nose_width: Amount = 0
    lip_fullness: Amount = 0
    face_width: Amount = 0

    def amounts(self) -> dict[str, float]:
        return {name: getattr(self, name) for name in Sliders.model_fields}


class _PhotoForm(Strict):
    photo: UploadFile
    face: str = Field("", description="One face: its number from the left, starting at 1, or X,Y,WIDTH,HEIGHT.")
    aligned: bool = Field(False, description="The photo is an aligned square crop already.")


class AnalyzeForm(_PhotoForm):
    mask: UploadFile | None = Field(None, description="White where the photo is hidden.")
    grow: int = Field(0, ge=0, description="Pixels by which to widen the mask.")
    invert: bool = False


class _JobForm(_PhotoForm):
    geometry: UploadFile | None = Field(None, description="What analyze gave, with moved landmarks.")
    parsing: list[UploadFile] = Field([], description="For each face of the geometry, its repainted parsing.")
    model: ModelName = "mend"
    seed: Seed = 0
    format: Format | None = Field(None, description="Of the result; by default the photo's own.")

    def options(self) -> dict[str, Any]:
        if self.parsing and not self.geometry:
            raise FacemendError("a parsing needs the geometry that came with it")
        faces = self.geometry and geometry_files.read_geometry(upload(self.geometry), list(map(upload, self.parsing)))
        face = parse_face(self.face)
        return {
            "model": load_model(self.model),
            "seed": self.seed,
            "face": face,
            "aligned": self.aligned,
            "geometry": faces,
        }


class FillForm(AnalyzeForm, _JobForm):
    region: list[Region] = Field([], description="Parts to fill, in place of a mask or besides it.")
    reference: UploadFile | None = Field(None, description="Another photo of the person, to take the look from.")


class EditForm(Sliders, _JobForm):
    like: UploadFile | None = Field(None, description="A donor, whose `part` the face takes the form of.")
    part: Part | None = None


class FoundFace(BaseModel):
    box: list[int] = Field(description="x, y, width and height.")
    landmarks: list[list[float]] = Field(description="x and y of the 68 iBUG points.")
    estimate: dict[str, Any] = Field(description="The face as it was found. Send it back unchanged.")
    parsing_png: str = Field(description="A palette PNG of the photo's size, in base64.")


class Analysis(BaseModel):
    format: int
    width: int
    height: int
    faces: list[FoundFace]


@router.post("/fill", response_class=Response, responses=PICTURE)
async def fill(form: Annotated[FillForm, File()]) -> Response:
    """Fill the masked part of a photo. A header `X-Notice` carries what the command would note."""
    return await in_turn(_fill, form)


def _fill(form: FillForm) -> Response:
    source, options = upload(form.photo), form.options()
    reference = Reference.read(upload(form.reference), options["model"]) if form.reference else None
    job = FillJob(**options, regions=form.region, grow=form.grow, invert=form.invert, reference=reference)
    filled = job.run(read_photo(source), upload(form.mask) if form.mask else None)
    return picture_response(filled.photo, source.name, form.format, filled.notices)


@router.post("/edit", response_class=Response, responses=PICTURE)
async def edit(form: Annotated[EditForm, File()]) -> Response:
    """Change the shape of every face in a photo, or of the one that `face` names."""
    return await in_turn(_edit, form)


def _edit(form: EditForm) -> Response:
    source, options = upload(form.photo), form.options()
    donor = read_donor(upload(form.like), options["model"]) if form.like else None
    job = EditJob(**options, amounts=form.amounts(), donor=donor, part=form.part)
    return picture_response(job.run(read_photo(source)), source.name, form.format)


@router.post("/analyze")
async def analyze(form: Annotated[AnalyzeForm, File()]) -> Analysis:
    """Each face's landmarks and parsing, from left to right. The answer can be sent back as a `geometry`."""
    return await in_turn(_analyze, form)


def _analyze(form: AnalyzeForm) -> Analysis:
    photo = read_photo(upload(form.photo))
    mask = read_mask(upload(form.mask), photo.size, grow=form.grow, invert=form.invert) if form.mask else None
    faces = analyze_photo(photo, mask, load_model("mend"), face=parse_face(form.face), aligned=form.aligned)
    content = geometry_files.describe(faces, photo.size)
    for face, entry in zip(faces, content["faces"], strict=True):
        entry["parsing_png"] = base64.b64encode(geometry_files.parsing_png(face)).decode()
    return Analysis(**content)
