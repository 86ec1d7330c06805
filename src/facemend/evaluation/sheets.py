"""Contact sheets."""

from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw

CAPTION = 22


def marked(picture: np.ndarray, hole: np.ndarray) -> np.ndarray:
    """The picture with its hole in white."""
    return np.where(hole[..., None] > 0, np.uint8(255), picture)


def contact_sheet(captions: Sequence[str], rows: Sequence[Sequence[np.ndarray]]) -> Image.Image:
    """Rows of equally large uint8 RGB pictures under a caption for each column."""
    body = np.vstack([np.hstack(row) for row in rows])
    sheet = Image.fromarray(np.pad(body, ((CAPTION, 0), (0, 0), (0, 0)), constant_values=255))
    draw = ImageDraw.Draw(sheet)
    for column, caption in enumerate(captions):
        draw.text((column * rows[0][0].shape[1] + 4, 2), caption, fill="black", font_size=15)
    return sheet
