"""Which split each of a user's photos goes to."""

import codecs
import hashlib
import re
from collections.abc import Callable
from pathlib import Path, PurePosixPath

from facemend.errors import FacemendError

Splitter = Callable[[str], str | None]  # From a photo's path within its folder; None leaves it out.

_NAMES = {"0": "train", "1": "val", "2": "test", "train": "train", "val": "val", "validation": "val", "test": "test"}
_LINE = re.compile(r'"?(.+?)"?(?:\s*[,;]\s*|\s+)"?(\w+)"?[,;]*')


def seeded(val_share: float, seed: int) -> Splitter:
    """A photo's split depends on its name alone, so adding photos moves none."""

    def split(name: str) -> str:
        digest = hashlib.sha256(f"{seed}/{name}".encode(errors="replace")).digest()
        return "val" if int.from_bytes(digest[:4]) < val_share * 2**32 else "train"

    return split


def listed(path: Path) -> Splitter:
    """Lines of a photo's name and its split, as in CelebA's list_eval_partition.txt. The first may be a header."""
    try:
        content = path.read_bytes()
        text = content.decode(
            "utf-16" if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig"
        )
    except OSError as error:
        raise FacemendError(f"{path}: {error.strerror}") from error
    except UnicodeError as error:
        raise FacemendError(f"{path}: not UTF-8 text; save it as UTF-8") from error
    lines = [(number, line.strip()) for number, line in enumerate(text.splitlines(), 1) if line.strip(" \t,;")]
    splits: dict[str, str] = {}
    for number, line in lines:
        match = _LINE.fullmatch(line)
        if match and (split := _NAMES.get(match[2].lower())):
            name = PurePosixPath(match[1].replace("\\", "/")).as_posix()
            if splits.setdefault(name, split) != split:
                raise FacemendError(f"{path}, line {number}: {name} is in two splits")
        elif number != lines[0][0] or "." in line:
            raise FacemendError(f"{path}, line {number}: expected a file's name and train, val or test (or 0, 1, 2)")
    return splits.get
