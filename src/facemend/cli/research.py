"""Commands that train, export and evaluate. They need the extra `train`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from facemend.cli.output import print_table
from facemend.cli.photos import Aligned, Overwrite

Data = Annotated[Path, Option(help="A folder with faces/ and photos/ in facemend's Parquet format.")]


def train(
    recipe: Annotated[str, Argument(help="finder, geometry or painter.")],
    data: Data,
    run: Annotated[Path, Option("--output", "-o", help="The run's folder. One that has a checkpoint is resumed.")],
    minutes: Annotated[float | None, Option(help="Length of the whole schedule.")] = None,
    steps: Annotated[int | None, Option(help="The same in steps, which makes a run repeatable.")] = None,
    pause_after: Annotated[
        float | None, Option(help="Stop after this many minutes (or steps); the same command goes on from there.")
    ] = None,
    start: Annotated[str | None, Option(help="First weights: shipped, an exported file or another run.")] = None,
    settings: Annotated[list[str] | None, Option("--set", metavar="NAME=VALUE", help="Change a setting.")] = None,
) -> None:
    """Train a network.

    Example: `facemend train painter --data DATA -o runs/painter --minutes 60 --start shipped`
    """
    from facemend.training import loop, recipes
    from facemend.training.schedule import Length

    length = Length(minutes, steps)
    pause = None if pause_after is None else Length(steps=round(pause_after)) if steps else Length(pause_after)
    trainer = loop.train(
        recipe, data, run, length, settings=recipes.parse_settings(settings or []), start=start, pause_after=pause
    )
    if trainer.team.leads:
        state = "finished" if trainer.progress >= 1 else f"paused at {trainer.progress:.0%}"
        typer.echo(f"{run}: {state}, after {trainer.step} steps and {trainer.seconds / 60:.1f} minutes")


def export(
    run: Annotated[Path, Argument(help="A training run's folder.")],
    output: Annotated[Path, Option("--output", "-o", help="The ONNX file, for `--model`.")],
    overwrite: Overwrite = False,
) -> None:
    """Write a run's network as ONNX, and check it against PyTorch.

    Example: `facemend export runs/painter -o painter.onnx`
    """
    from facemend.files import refuse_existing
    from facemend.training import export as exporting

    refuse_existing(output, overwrite)
    difference = exporting.export(run, output)
    typer.echo(f"{output}: {output.stat().st_size / 2**20:.1f} MiB, within {difference:.1e} of PyTorch")


def evaluate(
    data: Data,
    report: Annotated[Path, Option("--output", "-o", help="A folder for report.json and the contact sheets.")],
    models: Annotated[list[str] | None, Option("--model", help="Repeat to compare. Default: mend and telea.")] = None,
    tasks: Annotated[list[str] | None, Option("--task", help="fill (the default), geometry or finder.")] = None,
    holes: Annotated[list[str] | None, Option("--hole", help="central, thin, medium or thick. Default: all.")] = None,
    split: Annotated[str, Option(help="Which table of the data to score.")] = "val",
    limit: Annotated[int | None, Option(min=1, help="Score only the first so many pictures.")] = None,
    aligned: Aligned = False,
    seed: Annotated[int, Option(min=0, help="Chooses the holes.")] = 0,
    overwrite: Overwrite = False,
) -> None:
    """Score models on held-out faces, as users get them: through the search, unless `--aligned`.

    Example: `facemend eval --model mend --data DATA -o report`
    """
    from facemend.datasets.holes import PROTOCOLS
    from facemend.evaluation import report as reporting

    tasks = tasks or ["fill"]
    tables = reporting.evaluate(
        models or (["mend", "telea"] if tasks == ["fill"] else ["mend"]),
        data,
        report,
        tasks=tasks,
        holes=holes or list(PROTOCOLS),
        split=split,
        limit=limit,
        aligned=aligned,
        seed=seed,
        overwrite=overwrite,
    )
    for title, table in tables.items():
        print_table(title, table)
