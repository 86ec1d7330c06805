"""The `facemend` command. Each subcommand imports what it needs when it runs, so that `--help` is quick."""

import atexit
import gc
import os
from typing import Annotated

import typer

from facemend.cli import demos, faces, fill, research, serve
from facemend.cli.output import plain_errors

app = typer.Typer(no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode="markdown")

app.command("fill")(plain_errors(fill.fill))
app.command("analyze")(plain_errors(faces.analyze))
app.command("edit")(plain_errors(faces.edit))
app.command("serve")(plain_errors(serve.serve))
app.command("example")(plain_errors(demos.example))
app.command("bench")(plain_errors(demos.bench))
app.command("prepare")(plain_errors(research.prepare))
app.command("train")(plain_errors(research.train))
app.command("export")(plain_errors(research.export))
app.command("eval")(plain_errors(research.evaluate))


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        typer.echo(f"facemend {version('facemend')}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """Fill the hidden or damaged part of a face in an ordinary photo.

    Start with `facemend serve`, which opens an editor, or with `facemend example`.
    """


def main() -> None:
    # Idle OpenBLAS threads would spin on the cores that decoding needs, and a last collection only delays the exit.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")
    atexit.register(gc.freeze)
    app(prog_name="facemend")
