import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
import torch
from scenes import HEAD, HEAD_MASK, error
from torch.utils._python_dispatch import TorchDispatchMode

import facemend
from facemend.models.sessions import SHIPPED
from facemend.names import MODELS
from facemend.training import loop
from facemend.training.checkpoints import Checkpoint
from facemend.training.finder.recipe import FinderRecipe
from facemend.training.optimizers import Muon
from facemend.training.recipe import Update
from facemend.training.recipes import RECIPES
from facemend.training.schedule import Length, rate_factor
from facemend.training.start import Start

SMALL = {"batch": 4, "hole_bank": 8}
TINY = SMALL | {"widths": (8, 8, 16, 32)}
EXTRA = {
    "painter": TINY | {"critic_warm_up": 1, "patch": 32, "perceptual": 0.5, "adversarial_parts": 0.5},
    "detail": SMALL | {"widths": (8, 8), "critic_warm_up": 1, "patch": 32, "perceptual": 0},
    "fcenet": SMALL | {"widths": (4, 4, 8), "mask_widths": (4, 4, 8), "hourglass": 8, "critic_widths": (4, 4, 4, 4)},
    "degnet": SMALL | {"size": 128},
    "context-encoder": SMALL | {"bottleneck": 16},
}
TINY_WORDS = [word for name, value in TINY.items() for word in ("--set", f"{name}={value}")]


def same(one, other):
    return one.keys() == other.keys() and all(torch.equal(one[name], other[name]) for name in one)


@pytest.mark.parametrize("recipe", RECIPES)
def test_four_and_four_resumed_steps_equal_eight_and_train_every_weight(recipe, data, tmp_path):
    def train(run, **options):
        loop.train(recipe, data, tmp_path / run, Length(steps=8), settings=EXTRA.get(recipe, TINY), **options)
        return Checkpoint.load(tmp_path / run)

    whole, half, resumed = train("whole"), train("parts", pause_after=Length(steps=4)), train("parts")
    assert (half.step, resumed.step) == (4, 8)
    assert same(whole.parts, resumed.parts)
    assert same(whole.average, resumed.average)
    # On a critic's last bias, the real pictures' gradient and the painted ones' can cancel exactly.
    trained = [name for name in whole.parts if not ("critic." in name and name.endswith("bias"))]
    assert [name for name in trained if torch.equal(whole.parts[name], half.parts[name])] == []
    assert list(tmp_path.glob("whole/sheets/*.jpg"))
    assert list(tmp_path.glob("whole/curves/events.*"))


@pytest.mark.parametrize("recipe", ["finder", "geometry", "painter", "detail", "fcenet", "degnet"])
def test_a_run_starts_from_the_shipped_weights_and_exports_them_again(recipe, data, cli):
    words = ["--set", "batch=4", "--set", "hole_bank=8", "--set", "rate=0"]
    assert cli("train", recipe, "--data", data, "-o", "run", "--steps", 1, "--start", "shipped", *words).exit_code == 0
    assert cli("export", "run", "-o", "model/new.onnx").exit_code == 0
    new, shipped = (Start.read(name, recipe).weights for name in ("model/new.onnx", "shipped"))
    # At a rate of 0 only the batch norms' statistics move.
    assert {name.rpartition(".")[2] for name in shipped if not torch.equal(new[name], shipped[name])} == {
        "running_mean",
        "running_var",
    }
    name = recipe if recipe in MODELS else "mend"
    assert error(facemend.fill(HEAD, HEAD_MASK, "model"), facemend.fill(HEAD, HEAD_MASK, name), HEAD_MASK) < 8
    for path in (Path("model/new.onnx"), SHIPPED / f"{recipe}.onnx"):
        assert b"site-packages" not in path.read_bytes()


def test_an_exported_painter_is_the_one_that_paints(data, cli):
    cli("train", "painter", "--data", data, "-o", "run", "--steps", 1, *TINY_WORDS)
    cli("export", "run", "-o", "blank.onnx")
    assert np.abs(facemend.fill(HEAD, HEAD_MASK, "blank.onnx").astype(int) - facemend.fill(HEAD, HEAD_MASK)).max() > 30


def test_the_schedule_fits_the_minutes_and_spans_calls(data, tmp_path):
    first = loop.train("finder", data, tmp_path, Length(0.03), settings=TINY, pause_after=Length(steps=1))
    last = loop.train("finder", data, tmp_path, Length(0.03))
    assert first.step == 1
    assert last.seconds >= 1.8
    assert [rate_factor(1000, progress) for progress in (0.2, 0.7, 1)] == pytest.approx([1, 0.52, 0.02])


@pytest.mark.skipif(not hasattr(signal, "SIGKILL"), reason="needs SIGKILL")
def test_a_killed_run_resumes(data, tmp_path):
    program = "from facemend.training import loop; loop.SAVE_SECONDS = 0; import facemend.__main__"
    words = ["train", "finder", "--data", data, "-o", tmp_path, "--minutes", "5", *TINY_WORDS]
    with subprocess.Popen([sys.executable, "-c", program, *words]) as process:
        while len(list(tmp_path.glob("sheets/*"))) < 3 and process.poll() is None:
            time.sleep(0.05)
        process.kill()
    step = Checkpoint.load(tmp_path).step
    assert loop.train("finder", data, tmp_path, Length(5), pause_after=Length(steps=2)).step == step + 2 >= 5


def test_two_processes_end_with_the_same_weights(data, tmp_path):
    (tmp_path / "both.py").write_text(
        "import torch\nfrom pathlib import Path\nfrom facemend.training import loop, schedule\n"
        f"data, length = Path({str(data)!r}), schedule.Length(steps=3)\n"
        f"trainer = loop.train('painter', data, Path('run'), length, settings={EXTRA['painter']})\n"
        "torch.save(trainer.recipe.parts.state_dict(), f'{trainer.team.rank}.pt')\n"
    )
    launch = ["-m", "torch.distributed.run", "--standalone", "--local-addr=127.0.0.1", "--nproc-per-node=2", "both.py"]
    subprocess.run([sys.executable, *launch], cwd=tmp_path, check=True)
    first, second = (torch.load(tmp_path / f"{rank}.pt") for rank in (0, 1))
    assert same(first, second)
    assert first["network.head.weight"].any()


def test_a_nan_step_is_skipped_and_lasting_ones_stop_the_run(data, tmp_path, monkeypatch):
    updates = FinderRecipe.updates

    def spoilt(self, batch, step):
        for update in updates(self, batch, step):
            factor = torch.nan if step == 1 or step >= 4 else 1
            yield Update(update.part, {name: loss * factor for name, loss in update.losses.items()})

    monkeypatch.setattr(FinderRecipe, "updates", spoilt)
    monkeypatch.setattr(loop, "SAVE_SECONDS", 0)
    with pytest.raises(facemend.FacemendError, match="NaN"):
        loop.train("finder", data, tmp_path, Length(steps=100), settings=TINY)
    saved = Checkpoint.load(tmp_path)
    assert saved.step == 4
    assert all(weight.isfinite().all() for weight in saved.parts.values())


def test_mistakes_are_named(data, cli):
    cli("train", "finder", "--data", data, "-o", "run", "--steps", 1, *TINY_WORDS)
    Path("torn").mkdir()
    Path("torn/checkpoint.pt").write_bytes(Path("run/checkpoint.pt").read_bytes()[:5000])
    for words, message in {
        "finder -o run --steps 1 --set batch=6": "batch was 4 and is now 6",
        "painter -o run --steps 1": "is a run of finder",
        "finder -o run --steps 2": "was fitted to 1 steps and is now fitted to 2 steps",
        "finder -o torn --steps 1": "checkpoint is damaged",
        "finder -o new": "either in minutes or in steps",
        "finder -o new --steps 1 --set colour=1": "has no setting 'colour'",
        "finder -o new --steps 1 --set batch=1.5": "must be like 32",
        "finder -o new --steps 1 --set batch=0": "batch must be at least",
        "painter -o new --steps 1 --set patch=300": "patch must be",
        "finder -o new --steps 1 --start shipped --set widths=8,8,8,8 --set hole_bank=1": "does not fit",
        "geometry -o new --steps 1 --start run": "holds weights of finder",
        "finder -o new --steps 1 --data nowhere": "holds no train.parquet",
        "sculptor -o new --steps 1": "there is no recipe",
    }.items():
        assert message in cli("train", "--data", data, *words.split()).stderr, words


@pytest.mark.parametrize("recipe", [name for name, each in RECIPES.items() if each.replayable])
def test_a_step_never_waits_for_the_device(recipe, data, tmp_path):
    """Otherwise it could not be recorded as a CUDA graph."""
    trainer = loop.train(recipe, data, tmp_path, Length(steps=1), settings=EXTRA.get(recipe, TINY))
    called = set()

    class Spy(TorchDispatchMode):
        def __torch_dispatch__(self, function, _, arguments=(), options=None):
            called.add(function.overloadpacket.__name__)
            return function(*arguments, **(options or {}))

    with Spy():
        trainer.take_step()
    assert "convolution" in called
    assert not called & {"_local_scalar_dense", "item", "nonzero", "masked_select", "lift_fresh"}


def test_muon_steps_as_pytorchs_own_does():
    ours, theirs = (torch.nn.Parameter(torch.ones(12, 5)) for _ in range(2))
    optimizers = Muon([ours], 0.1, 0.03), torch.optim.Muon([theirs], 0.1, 0.03)
    optimizers[0].found_inf = torch.zeros(())
    for gradient in torch.randn(3, 12, 5, generator=torch.Generator().manual_seed(0)):
        ours.grad, theirs.grad = gradient.clone(), gradient.clone()
        for optimizer in optimizers:
            optimizer.step()
    assert (ours - theirs).norm() < 0.05 * (theirs - 1).norm()
