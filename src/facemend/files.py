"""Writing files so that an interrupt never leaves half of one."""

import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from facemend.errors import FacemendError

EXAMPLE = Path(__file__).parent / "example"


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a scratch path, for a file or a folder, that replaces `path` if the block ends well."""
    scratch = path.with_name(f".{uuid.uuid4().hex}.part")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield scratch
            if path.is_file():
                shutil.copymode(path, scratch)  # A private file stays private.
            scratch.replace(path)
        finally:
            if scratch.is_dir():
                shutil.rmtree(scratch)
            scratch.unlink(missing_ok=True)
    except OSError as error:
        raise FacemendError(f"{path}: cannot be written: {error.strerror or error}") from error


def sweep_scraps(folder: Path) -> None:
    """Remove the scratch files that a killed process left."""
    for scrap in folder.glob(f".{'[0-9a-f]' * 32}.part"):
        if scrap.is_file():
            scrap.unlink(missing_ok=True)


def refuse_existing(path: Path, overwrite: bool) -> None:
    if path.exists() and not overwrite:
        raise FacemendError(f"{path}: exists already; choose another name or pass --overwrite")
