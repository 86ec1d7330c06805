"""Models by name or by path."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from facemend.errors import FacemendError
from facemend.models.classical import TeleaPainter
from facemend.models.interface import Painter
from facemend.models.mend import Detailer, Estimator, Finder, MendPainter
from facemend.models.papers import ContextEncoderPainter, DegnetPainter, FcenetPainter
from facemend.models.sessions import SHIPPED, Exported
from facemend.names import MODELS

# By recipe.
_PAINTERS: dict[str, Callable[[Exported], Painter]] = {
    "painter": MendPainter,
    "fcenet": FcenetPainter,
    "degnet": DegnetPainter,
    "context-encoder": ContextEncoderPainter,
}


@dataclass(frozen=True)
class Model:
    finder: Finder
    estimator: Estimator
    painter: Painter
    detailer: Detailer | None  # Only `mend` has one.


@lru_cache(maxsize=12)
def _loaded(path: Path, modified: int) -> Exported:
    return Exported(path)


def _open(path: Path) -> Exported:
    """A network stays loaded until its file changes."""
    return _loaded(path, path.stat().st_mtime_ns if path.exists() else 0)


def load_model(name: str | os.PathLike[str]) -> Model:
    """A model by name, or `mend` with the networks in an exported file, or a folder of them, in place of its own."""
    networks: dict[str, Exported] = {}
    if name not in MODELS:
        path = Path(name).absolute()
        files = sorted(path.glob("*.onnx")) if path.is_dir() else [path] if path.exists() else []
        if not files:
            raise FacemendError(f"{name}: not a model; give {', '.join(MODELS)}, or what `facemend export` wrote")
        networks = {network.metadata["recipe"]: network for network in map(_open, files)}
        if len(networks) < len(files) or len(networks.keys() & _PAINTERS) > 1:
            raise FacemendError(f"{name}: holds several networks for the same job; name one file")

    def network(recipe: str) -> Exported:
        return networks.get(recipe) or _open(SHIPPED / f"{recipe}.onnx")

    recipe = next(iter(networks.keys() & _PAINTERS), "painter")
    recipe = str(name) if name in MODELS and name != "mend" else recipe
    painter = TeleaPainter() if recipe == "telea" else _PAINTERS[recipe](network(recipe))
    detailer = Detailer(network("detail")) if recipe == "painter" else None
    return Model(Finder(network("finder")), Estimator(network("geometry")), painter, detailer)
