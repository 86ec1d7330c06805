"""Fill the hidden or damaged part of a face in an ordinary photo."""

from typing import TYPE_CHECKING, Any

from facemend.errors import FacemendError, FacemendWarning

if TYPE_CHECKING:
    from facemend.pipeline.api import Face, analyze, edit, fill

__all__ = ["Face", "FacemendError", "FacemendWarning", "analyze", "edit", "fill"]


def __getattr__(name: str) -> Any:
    """The pipeline is imported on first use, so that `facemend --help` loads no heavy library."""
    if name not in __all__:
        raise AttributeError(f"module 'facemend' has no attribute {name!r}")
    from facemend.pipeline import api

    return getattr(api, name)
