"""What the editor has open, in memory only."""

from collections import OrderedDict
from collections.abc import Hashable
from typing import Any

from facemend.errors import TooLargeError
from facemend.server import limits

_LEAST_BYTES = 2**20  # What a small entry is counted as.


class Store:
    """Forgets what was used longest ago. Only the worker touches it."""

    def __init__(self) -> None:
        self._entries: OrderedDict[Hashable, tuple[Any, int]] = OrderedDict()

    @property
    def bytes(self) -> int:
        return sum(size for _, size in self._entries.values())

    def get(self, key: Hashable) -> Any:
        if key not in self._entries:
            return None
        self._entries.move_to_end(key)
        return self._entries[key][0]

    def put(self, key: Hashable, value: Any, size: int) -> None:
        # A photo, its fill, a reference and a donor must fit together.
        if size > limits.OPEN_BYTES / 4:
            most = limits.OPEN_BYTES // 4 // 2**20
            raise TooLargeError(
                f"the editor opens pictures of up to {most} MiB when decoded; use the command for this one"
            )
        self._entries[key] = value, max(size, _LEAST_BYTES)
        self._entries.move_to_end(key)
        while self.bytes > limits.OPEN_BYTES:
            self._entries.popitem(last=False)
