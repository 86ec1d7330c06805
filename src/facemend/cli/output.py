"""What the commands print."""

import functools
import warnings
from collections.abc import Callable, Mapping
from typing import Any

import typer

from facemend.errors import FacemendError, FacemendWarning

_TRAIN_EXTRA = {
    "torch",
    "pyarrow",
    "onnx",
    "onnxscript",
    "skimage",
    "tensorboard",
    "huggingface_hub",
    "safetensors",
    "jinja2",
    "transformers",
    "matplotlib",
    "patchmatch_cython",
}


def say(kind: str, message: object) -> None:
    """One line on standard error, whatever characters a file's name brings into it."""
    text = "".join(each if each.isprintable() else repr(each)[1:-1] for each in str(message))
    typer.echo(f"{kind}: {text}", err=True)


def plain_errors(command: Callable[..., None]) -> Callable[..., None]:
    """Show facemend's errors and warnings as single lines; an error ends with status 1."""

    @functools.wraps(command)
    def run(**arguments: Any) -> None:
        with warnings.catch_warnings(action="always", category=FacemendWarning):
            # Pillow warns of large pictures and of damaged EXIF; neither keeps a photo from being filled.
            warnings.filterwarnings("ignore", module="PIL")
            warnings.showwarning = lambda message, *_, **__: say("note", message)
            try:
                command(**arguments)
            except (FacemendError, OSError) as error:
                say("error", error)
                raise typer.Exit(1) from error
            except ModuleNotFoundError as error:
                if error.name not in _TRAIN_EXTRA:
                    raise
                say("error", f"this command needs {error.name}; in facemend's folder, run: pip install '.[train]'")
                raise typer.Exit(1) from error

    return run


def print_table(title: str, rows: Mapping[str, Mapping[str, float]], digits: str = ".4g") -> None:
    from rich.console import Console
    from rich.table import Table

    columns = list(dict.fromkeys(column for row in rows.values() for column in row))
    table = Table("", *columns, title=title)
    for name, row in rows.items():
        table.add_row(name, *(format(row[column], digits) if column in row else "" for column in columns))
    Console(markup=False, emoji=False).print(table)
