"""The editor's own routes. They may change from one release to the next."""

import base64
from collections.abc import Callable
from typing import Annotated, Any, get_args

import cv2
import numpy as np
from fastapi import APIRouter, Depends, Request, Response, UploadFile
from fastapi.responses import FileResponse

from facemend.face import parsing
from facemend.face.alignment import CROP
from facemend.face.sliders import SLIDERS
from facemend.files import EXAMPLE
from facemend.names import MODELS, Part
from facemend.pictures.boxes import Box
from facemend.pictures.masks import grown, read_mask
from facemend.pictures.photo import Photo
from facemend.pipeline import regions
from facemend.pipeline.analysis import FARTHEST_MOVE, Face
from facemend.server import display
from facemend.server.recipes import FillRecipe, PictureId, Recipe
from facemend.server.routes import Strict
from facemend.server.studio import Studio
from facemend.server.work import PICTURE, Format, in_turn, picture_response, upload

router = APIRouter(prefix="/api/editor", tags=["editor"])

THUMBNAIL = 128
PATCHES: dict[int | str, dict[str, Any]] = {
    200: {"description": display.patches.__doc__, "content": {"application/octet-stream": {}}}
}


async def _studio(request: Request) -> Studio:
    return request.app.state.studio


Open = Annotated[Studio, Depends(_studio)]


class View(Strict):
    picture: PictureId
    mask_of: PictureId | None = None  # Show it as a mask of this photo.
    thumbnail: bool = False  # Show its largest face.


class Download(Recipe):
    format: Format | None = None


def _route(path: str, body: type[Strict], responses: dict[int | str, dict[str, Any]]) -> Callable[[Callable], None]:
    """A route that hands its JSON body to a function in the worker."""

    def add(work: Callable[[Studio, Any], Response]) -> None:
        async def endpoint(studio: Open, call: body) -> Response:  # type: ignore[valid-type]
            return await in_turn(work, studio, call)

        name = work.__name__.strip("_")
        router.post(path, name=name, description=work.__doc__, response_class=Response, responses=responses)(endpoint)

    return add


@router.get("/facts")
async def facts() -> dict[str, Any]:
    """The names and colours that the editor offers."""
    return {
        "models": MODELS,
        "sliders": list(SLIDERS),
        "parts": get_args(Part),
        "formats": get_args(Format),
        "classes": list(zip(parsing.CLASSES, parsing.PALETTE.tolist(), strict=False)),
    }


@router.get("/example", response_class=Response, responses=PICTURE)
async def example() -> Response:
    return FileResponse(EXAMPLE / "photo.jpg")


@router.post("/open")
async def open_picture(studio: Open, file: UploadFile) -> dict[str, Any]:
    """Keep a picture in memory, until room is needed. A call that names a forgotten one gets 404."""
    key, photo = await in_turn(lambda: studio.open(upload(file)))
    return {"id": key, "width": photo.size[0], "height": photo.size[1], "alpha": photo.alpha is not None}


def _thumbnail(photo: Photo, box: Box) -> Response:
    rgba = display.shown(photo, box.cut_to(Box.whole(photo.pixels)))
    size = [max(1, round(THUMBNAIL * side / max(rgba.shape[:2]))) for side in rgba.shape[1::-1]]
    return display.picture(cv2.resize(rgba, size, interpolation=cv2.INTER_AREA), True)


@_route("/view", View, PICTURE)
def _view(studio: Studio, call: View) -> Response:
    """An open picture in a format that browsers show."""
    photo = studio.opened(call.picture).photo
    if call.thumbnail:
        return _thumbnail(photo, Box.around(studio.main_face(call.picture).frame.corners()))
    if call.mask_of:
        mask = read_mask(photo.as_array(), studio.opened(call.mask_of).photo.size)
        return display.picture(cv2.merge([mask] * 4), True)
    return display.picture(display.shown(photo, Box.whole(photo.pixels)), photo.alpha is not None)


@_route("/fill", FillRecipe, PATCHES)
def _fill(studio: Studio, recipe: FillRecipe) -> Response:
    """Where the fill differs from the photo."""
    filled = studio.latest(recipe).filled
    tiles = display.changed_tiles(studio.opened(recipe.photo).photo, filled.photo, filled.area)
    return display.patches(filled.photo, tiles, {"notices": filled.notices})


@_route("/variant", FillRecipe, PICTURE)
def _variant(studio: Studio, recipe: FillRecipe) -> Response:
    """A small picture of a fill."""
    filled = studio.fill(recipe)
    area = filled.area if filled.area.area else Box.whole(filled.photo.pixels)
    return _thumbnail(filled.photo, area.grown(0.2 * max(area.size)))


def _described(face: Face) -> dict[str, Any]:
    return {
        "at": (face.frame.centre.real, face.frame.centre.imag),
        "box": face.box,
        "reach": FARTHEST_MOVE * face.frame.side / CROP,
        "matrix": face.frame.matrix().tolist(),
        "landmarks": face.landmarks.tolist(),
        "parsing": base64.b64encode(cv2.imencode(".png", _coloured(face.shape.parsing))[1].data).decode(),
        "regions": {name: polygon.tolist() for name, polygon in regions.outlines(face).items()},
    }


def _coloured(labels: np.ndarray) -> np.ndarray:
    table = np.c_[parsing.PALETTE[:, ::-1], np.arange(256).clip(max=1) * 255].astype(np.uint8)
    return cv2.LUT(cv2.merge([labels] * 4), table[None])


@_route("/edit", Recipe, PATCHES)
def _edit(studio: Studio, recipe: Recipe) -> Response:
    """Where the result differs from the fill, and its faces."""
    faces = studio.targets(recipe)
    with studio.edited(recipe, faces) as (photo, boxes):
        return display.patches(photo, boxes, {"faces": list(map(_described, faces))})


@_route("/download", Download, PICTURE)
def _download(studio: Studio, call: Download) -> Response:
    """The result, as the command would write it."""
    with studio.edited(call, studio.targets(call) if call.edits else []) as (photo, _):
        return picture_response(photo, studio.opened(call.fill.photo).name, call.format)


@_route("/mask", FillRecipe, PICTURE)
def _mask(studio: Studio, recipe: FillRecipe) -> Response:
    """The mask, grown, as a PNG for `facemend fill`."""
    return Response(cv2.imencode(".png", grown(studio.mask(recipe), recipe.grow))[1].data, media_type="image/png")
