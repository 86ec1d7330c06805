"""IOPaint's inpainting call, which image editors' plug-ins speak."""

import base64

import cv2
import numpy as np
from fastapi import APIRouter, Response
from pydantic import BaseModel, Field

from facemend.errors import FacemendError
from facemend.models.catalogue import load_model
from facemend.pictures.decoding import Upload
from facemend.pictures.reading import read_photo
from facemend.pipeline.filling import fill_photo
from facemend.server.work import PICTURE, in_turn, picture_response

router = APIRouter(prefix="/api/v1")


class Inpaint(BaseModel):
    """Every other field is ignored."""

    image: str = Field(description="An encoded picture in base64, bare or as a data URL.")
    mask: str = Field(description="The same. The fill goes where its grey value is above 127.")
    sd_seed: int | None = Field(None, lt=2**63, description="None, or one below 1, gives the likeliest shape.")


def _decoded(text: str, field: str) -> Upload:
    try:
        return Upload(field, base64.b64decode(text.partition(",")[2] if text.startswith("data:") else text))
    except ValueError as error:
        raise FacemendError(f"{field}: not base64") from error


@router.post("/inpaint", response_class=Response, responses=PICTURE)
async def inpaint(call: Inpaint) -> Response:
    """Fill as IOPaint does: the answer is the picture in its own format and size, with a header `X-Seed`."""
    return await in_turn(_inpaint, call)


def _inpaint(call: Inpaint) -> Response:
    photo, mask = read_photo(_decoded(call.image, "image")), read_photo(_decoded(call.mask, "mask"))
    if mask.size != photo.size:
        raise FacemendError("the image is {}x{} but the mask is {}x{}".format(*photo.size, *mask.size))
    hole = (cv2.cvtColor(mask.as_rgb(), cv2.COLOR_RGB2GRAY) > 127) * np.uint8(255)
    seed = max(0, call.sd_seed or 0)
    filled = fill_photo(photo, hole, load_model("mend"), seed=seed)
    response = picture_response(filled.photo, "image", None, filled.notices)
    response.headers["X-Seed"] = str(seed)
    return response
