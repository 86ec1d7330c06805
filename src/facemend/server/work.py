"""What the routes share: the one worker, and pictures on their way in and out."""

import asyncio
import io
import re
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import PurePosixPath
from typing import Any, Literal, TypeVar
from urllib.parse import quote

from fastapi import Response, UploadFile
from PIL import Image

from facemend.pictures.decoding import Upload
from facemend.pictures.photo import Photo
from facemend.pictures.writing import write_as

Result = TypeVar("Result")
Format = Literal["png", "jpg", "tif", "webp", "avif", "heic", "bmp"]

_SUFFIXES = {"JPEG": "jpg", "MPO": "jpg", "TIFF": "tif", "WEBP": "webp", "AVIF": "avif", "HEIF": "heic", "BMP": "bmp"}
PICTURE: dict[int | str, dict[str, Any]] = {
    200: {"description": "The picture.", "content": {"image/*": {"schema": {"type": "string", "format": "binary"}}}}
}

# The networks use every core, so calls take turns. That also keeps one photo's working memory in use at a time.
_WORKER = ThreadPoolExecutor(1)


async def in_turn(work: Callable[..., Result], *arguments: Any) -> Result:
    return await asyncio.get_running_loop().run_in_executor(_WORKER, work, *arguments)


def upload(file: UploadFile) -> Upload:
    return Upload(re.split(r"[/\\]", file.filename or "")[-1][-200:], file.file.read())


def picture_response(photo: Photo, source: str, suffix: str | None, notices: Sequence[str] = ()) -> Response:
    """The file that the command would write, in the source's format unless `suffix` names another."""
    suffix = suffix or _SUFFIXES.get(photo.metadata.format or "", "png")
    stem = "".join(filter(str.isprintable, PurePosixPath(source).stem)) or "photo"
    name = PurePosixPath(f"{stem}-mended.{suffix}")
    write_as(photo, name, content := io.BytesIO())
    headers = {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(name.name, safe='')}"}
    headers |= {"X-Notice": "; ".join(notices)} if notices else {}
    return Response(
        content.getbuffer(), headers=headers, media_type=Image.MIME[Image.registered_extensions()[name.suffix]]
    )
