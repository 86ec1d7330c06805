"""Contact sheets."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image, ImageDraw

CAPTION = 22


class Cell(NamedTuple):
    caption: str  # Of its column.
    picture: np.ndarray  # uint8 RGB
    note: str = ""  # Written on the picture.


def as_rgb(picture: np.ndarray, size: int) -> np.ndarray:
    """A picture of one or three channels between 0 and 1 as uint8 RGB."""
    levels = cv2.convertScaleAbs(picture.repeat(3 // picture.shape[2], axis=2), alpha=255)
    return cv2.resize(levels, (size, size), interpolation=cv2.INTER_AREA if len(levels) > size else cv2.INTER_CUBIC)


def contact_sheet(rows: Sequence[Sequence[Cell]]) -> Image.Image:
    """Rows of equally large square pictures."""
    side = len(rows[0][0].picture)
    sheet = Image.new("RGB", (side * max(map(len, rows)), CAPTION + side * len(rows)), "white")
    draw = ImageDraw.Draw(sheet)
    for column, cell in enumerate(rows[0]):
        draw.text((column * side + 4, 3), cell.caption[-side // 8 :], fill="black", font_size=14)
    for index, row in enumerate(rows):
        for column, cell in enumerate(row):
            x, y = column * side, CAPTION + index * side
            sheet.paste(Image.fromarray(cell.picture), (x, y))
            draw.text((x + 4, y + 3), cell.note, fill="red", font_size=14)
    return sheet
