"""Names that users choose from. This imports nothing, so that `facemend --help` stays quick."""

from typing import Literal, get_args

ModelName = Literal["mend", "fcenet", "degnet", "telea"]
Region = Literal["eyes", "left-eye", "right-eye", "brows", "nose", "mouth", "lower-face", "transparent"]
Part = Literal["eyes", "nose", "mouth", "shape"]

MODELS: tuple[str, ...] = get_args(ModelName)
REGIONS: tuple[str, ...] = get_args(Region)
