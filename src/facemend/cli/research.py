"""Commands that prepare data, train, export and evaluate. They need the extra `train`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from facemend.cli.options import Aligned, Overwrite
from facemend.cli.output import print_table, say

Data = Annotated[Path, Option(help="A folder with faces/ and photos/ in facemend's Parquet format.")]


def train(
    recipe: Annotated[str, Argument(help="finder, geometry, painter, detail, fcenet, degnet or context-encoder.")],
    data: Data,
    run: Annotated[Path, Option("--output", "-o", help="The run's folder. One that has a checkpoint is resumed.")],
    minutes: Annotated[float | None, Option(help="Length of the whole schedule.")] = None,
    steps: Annotated[int | None, Option(help="The same in steps, which makes a run repeatable.")] = None,
    pause_after: Annotated[
        float | None, Option(help="Stop after this many minutes (or steps); the same command goes on from there.")
    ] = None,
    start: Annotated[str | None, Option(help="First weights: shipped, an exported file or another run.")] = None,
    presets: Annotated[list[str] | None, Option("--preset", help="Named settings, such as paper.")] = None,
    settings: Annotated[list[str] | None, Option("--set", metavar="NAME=VALUE", help="Change a setting.")] = None,
) -> None:
    """Train a network.

    Example: `facemend train painter --data DATA -o runs/painter --minutes 60 --start shipped`
    """
    from facemend.training import loop, recipes
    from facemend.training.schedule import Length

    length = Length(minutes, steps)
    pause = None if pause_after is None else Length(steps=round(pause_after)) if steps else Length(pause_after)
    changes = recipes.preset_settings(recipe, presets or []) | recipes.parse_settings(settings or [])
    trainer = loop.train(recipe, data, run, length, settings=changes, start=start, pause_after=pause)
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
    report: Annotated[Path, Option("--output", "-o", help="A folder for the page, its JSON and its sheets.")],
    models: Annotated[
        list[str] | None, Option("--model", help="As for fill, or patchmatch. Repeat to compare. Default: mend, telea.")
    ] = None,
    tasks: Annotated[
        list[str] | None,
        Option("--task", help="fill (default), geometry, finder, editing, steering, portraits or groups."),
    ] = None,
    holes: Annotated[
        list[str] | None,
        Option(
            "--hole",
            help="central, thin, medium, thick (the default four); rectangles, O1-O6, side, irregular (papers).",
        ),
    ] = None,
    export_holes: Annotated[bool, Option("--export-holes", help="Only write the masked faces and masks.")] = False,
    outputs: Annotated[list[Path] | None, Option(help="A folder of another tool's fills of those.")] = None,
    split: Annotated[str, Option(help="Which table of the data to score.")] = "val",
    limit: Annotated[int | None, Option(min=1, help="Score only the first so many pictures.")] = None,
    aligned: Aligned = False,
    seed: Annotated[int, Option(min=0, help="Chooses the holes.")] = 0,
    frechet: Annotated[bool, Option("--frechet", help="Also give the Fréchet distance on DINOv2's features.")] = False,
    lpips: Annotated[bool, Option(help="LPIPS takes most of the time.")] = True,
    overwrite: Overwrite = False,
) -> None:
    """Score models on held-out faces, as users get them: through the search, unless `--aligned`.

    Example: `facemend eval --model mend --data DATA -o report`
    """
    from facemend.evaluation.protocols import DEFAULT
    from facemend.evaluation.report import Evaluation

    tasks = tasks or ["fill"]
    models = models or (["mend", "telea"] if tasks == ["fill"] else ["mend"])
    evaluation = Evaluation(data, models, outputs or (), holes or DEFAULT, split, limit, aligned, seed, frechet, lpips)
    if export_holes:
        evaluation.export_holes(report, overwrite)
        typer.echo(f"Wrote {report / 'images'} and {report / 'masks'}")
        return
    for section in evaluation.write(tasks, report, overwrite):
        if section.table:
            print_table(section.title, section.table)
    typer.echo(f"Wrote {report / 'report.html'}")


def prepare(
    folder: Annotated[Path, Argument(help="Photos, in sub-folders too.")],
    data: Annotated[Path, Option("--output", "-o", help="The new data folder.")],
    crop: Annotated[str, Option(help="aligned, or a paper's own: fcenet or degnet.")] = "aligned",
    val_share: Annotated[float, Option(min=0, max=1, help="The share of photos for validation.")] = 0.05,
    seed: Annotated[int, Option(help="Chooses them.")] = 0,
    split_list: Annotated[Path | None, Option(help="Instead, lines of a file's name and train, val or test.")] = None,
) -> None:
    """Turn your own photos into a training set, aligned and labelled by mend.

    Example: `facemend prepare my-photos -o my-data`
    """
    from facemend.datasets import prepare as preparing
    from facemend.datasets import splits

    prepared = preparing.prepare(
        folder, data, splits.listed(split_list) if split_list else splits.seeded(val_share, seed), crop
    )
    for line in prepared.skipped:
        say("skipped", line)
    counts = ", ".join(f"{count} {table} in {split}" for (table, split), count in sorted(prepared.rows.items()))
    typer.echo(f"{data}: {counts}; {len(prepared.skipped)} skipped")
