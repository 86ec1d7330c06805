"""A progress bar for long jobs."""

from collections.abc import Iterable, Sequence
from typing import TypeVar

from rich.console import Console
from rich.progress import track

Item = TypeVar("Item")


def shown(items: Sequence[Item], description: str) -> Iterable[Item]:
    return track(items, description, console=Console(stderr=True), transient=True, refresh_per_second=1)
