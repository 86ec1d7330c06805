"""A progress bar for long jobs."""

from collections.abc import Iterable, Iterator
from typing import TypeVar

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

Item = TypeVar("Item")


def shown(items: Iterable[Item], description: str, total: int | None = None) -> Iterator[Item]:
    console = Console(stderr=True)
    with Progress(
        *Progress.get_default_columns(),
        MofNCompleteColumn(),
        console=console,
        transient=True,
        refresh_per_second=2,
        redirect_stdout=False,  # A script may be reading it.
        disable=not console.is_terminal,
    ) as bar:
        yield from bar.track(items, total, description=description)
