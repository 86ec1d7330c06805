import json
from pathlib import Path

import cv2
import numpy as np
import pytest
import torch
from scenes import HEAD, HEAD_MASK

import facemend
from facemend.datasets import tables
from facemend.face.alignment import Frame
from facemend.face.edits import Shape
from facemend.models.catalogue import load_model
from facemend.models.interface import Guidance
from facemend.pictures.photo import Photo
from facemend.pipeline.canvas import Canvas
from facemend.training.banks import Source
from facemend.training.degnet import targets
from facemend.training.dice import Dice
from facemend.training.fcenet import losses
from facemend.training.papers import adversarial
from facemend.training.papers.dots import draw_dots
from facemend.training.recipes import RECIPES, options_of, preset_settings
from facemend.training.schedule import Length
from facemend.training.team import Team
from facemend.training.trainer import Trainer

CPU = torch.device("cpu")


def build(recipe, preset, data):
    torch.manual_seed(0)
    options = options_of(recipe, preset_settings(recipe, [preset]) | {"batch": 4, "hole_bank": 4})
    return RECIPES[recipe](options, Source(data, CPU))


def central_box():
    mask = -torch.ones(1, 1, 128, 128)
    mask[..., 32:96, 32:96] = 1
    return mask


def test_the_nuclear_norm_and_its_gradient():
    # On the two bands of rows and columns the mask is 64 [[1, -1], [-1, -1]], whose singular values are both 64 √2.
    mask = central_box().requires_grad_()
    losses.nuclear_norm(mask).backward()
    assert losses.nuclear_norm(mask).item() == pytest.approx(128 * 2**0.5, abs=0.01)
    assert torch.linalg.matrix_norm(mask.grad, 2).item() <= 1.001
    u, v = (torch.linalg.qr(torch.randn(6, 6, generator=torch.Generator().manual_seed(seed))).Q for seed in (0, 1))
    full = (u * torch.arange(1.0, 7) @ v.T).requires_grad_()
    losses.nuclear_norm(full).backward()
    assert losses.nuclear_norm(full).item() == pytest.approx(21)
    assert torch.allclose(full.grad, u @ v.T, atol=1e-4)


def test_fcenets_other_losses():
    ramp = torch.arange(4.0).expand(1, 3, 4, 4)
    assert losses.symmetry(ramp) == 2
    assert losses.total_variation(ramp) == 1
    assert [losses.reconstruction(ramp, 0 * ramp, ramp < 3, p) for p in (1, 2)] == [3 / 4, 5 / 4]
    face = torch.rand(1, 3, 128, 128) * 2 - 1
    assert torch.equal(losses.fuse(face, central_box()), torch.where(central_box() > 0, 1, face))
    assert torch.allclose(losses.crop_to_hole(face, (central_box() > 0).float()), face[..., 32:96, 32:96], atol=1e-4)


def test_the_adversarial_losses():
    three_to_one, identity = torch.tensor([np.log(3)]), torch.nn.Identity()
    assert adversarial.critic_loss(identity, three_to_one, three_to_one).item() == pytest.approx(-np.log(3 / 16))
    assert adversarial.generator_loss(identity, three_to_one).item() == pytest.approx(-np.log(3 / 4))


def test_degnets_targets(data):
    landmarks = tables.read_faces(data, "val")[0].landmarks()
    points = torch.from_numpy((landmarks + 0.5) / 128 - 1)[None]
    hull = cv2.fillConvexPoly(
        np.zeros((256, 256), np.uint8), cv2.convexHull(landmarks[17:].round().astype(np.int32)), (1,)
    )
    expected = cv2.distanceTransform(1 - hull, cv2.DIST_L2, cv2.DIST_MASK_PRECISE) <= 0.03 * 256
    assert (targets.face_mask(points, 256)[0, 0].numpy() != expected).sum() < 0.04 * expected.sum()
    x, y = landmarks.round().astype(int).T
    assert targets.landmark_image(points, 256)[0, 0, y, x].min() == 1
    assert draw_dots(torch.tensor([[[0.5, -0.5]]]), torch.tensor([[1, 0.5]]), 32)[0, :, 8, 24].tolist() == [1, 0.5]
    assert targets.foreground_weight(torch.tensor([0, 1, 10, 255])).tolist() == [0.5, 1, 1, 0]


def test_degnets_shapes_are_table_vii(data):
    recipe, seen = build("degnet", "paper", data), {}
    for name, layer in recipe.parts.named_modules():
        if isinstance(layer, torch.nn.Conv2d | torch.nn.ConvTranspose2d | torch.nn.Linear):
            layer.register_forward_hook(
                lambda _, inputs, output, name=name: seen.setdefault(name, output.shape[1:3]) and None
            )
    with torch.no_grad():
        list(recipe.updates(recipe.draw(1, Dice(CPU, 0)), 0))

    def shapes(prefix):
        return [tuple(shape) for name, shape in seen.items() if name.startswith(prefix)]

    halved = [(32, 128), (64, 64), (128, 32)]
    for encoder in ("face", "landmark"):
        assert shapes(f"network.embedding.{encoder}_encoder") == [*halved, (128, 16), (128, 8), (256,), (256,)]
    for decoder, channels in (("mask", 1), ("part", 3), ("landmark", 1)):
        expected = [(128, 32), (64, 64), (32, 128), (16, 256), (channels, 256)]
        assert shapes(f"network.embedding.{decoder}_decoder") == expected
    levels = [(32, 256), (64, 128), (128, 64), (256, 32), (512, 16), (256, 32), (128, 64), (64, 128), (32, 256)]
    assert shapes("network.generator") == [*(level for level in levels for _ in range(2)), (3, 256)]
    assert recipe.network.generator.up[0][0].in_channels == 514
    assert shapes("critics.patch") == [*halved, (256, 16), (512, 8), (1, 8)]
    assert shapes("critics.global") == [*halved, (256, 16), (512, 8), (1,)]


@pytest.mark.parametrize("name", ["fcenet", "degnet", "context-encoder"])
def test_the_paper_preset_takes_real_steps_and_every_sub_network_gets_gradients(name, data):
    trainer = Trainer(name, build(name, "paper", data), Length(steps=2), Team(CPU))
    for _ in range(2):
        assert all(loss.isfinite() for loss in trainer.take_step().values())
    # On a critic's last bias, the real pictures' gradient and the painted ones' can cancel exactly.
    weights = {key: weight for key, weight in trainer.recipe.parts.named_parameters() if weight.numel() > 1}
    assert [key for key, weight in weights.items() if not weight.grad.any()] == []
    (group,) = trainer.optimizers["network"][0].param_groups
    assert (group["lr"], group["betas"]) == (2e-4, (0.5, 0.999))


FCENET = {"image", "symmetry", "variation", "global", "local"}
EMBEDDING = {"image", "mask", "part", "landmarks", "V_f", "V_l", "V_latent"}


@pytest.mark.parametrize(
    ("name", "preset", "terms"),
    [
        ("fcenet", "plain", FCENET),
        ("fcenet", "low-rank", FCENET | {"rank"}),
        *(("fcenet", preset, FCENET | {"rank", "geometry"}) for preset in ("landmarks", "parsing", "both")),
        ("degnet", "s1", EMBEDDING),
        ("degnet", "s2", EMBEDDING | {"global"}),
        ("degnet", "s3", EMBEDDING | {"global", "patch"}),
        ("degnet", "no-embedding", {"image", "global", "patch"}),
    ],
)
def test_each_ablation_has_its_own_losses(name, preset, terms, data):
    recipe = build(name, preset, data)
    critics, network = recipe.updates(recipe.draw(2, Dice(CPU, 0)), 0)
    assert (critics.part, set(network.losses)) == ("critics", terms)


@pytest.mark.parametrize(
    ("name", "preset", "extras"),
    [
        ("fcenet", "small", {"mask", "landmarks", "parsing"}),
        ("fcenet", "plain", {"mask"}),
        ("degnet", "small", {"face mask", "face part", "landmarks"}),
        ("degnet", "no-embedding", set()),
        ("context-encoder", "small", set()),
    ],
)
def test_an_exported_run_fills_photos_and_is_scored(name, preset, extras, data, cli):
    words = ["--preset", preset, "--set", "batch=4", "--set", "hole_bank=4"]
    assert cli("train", name, "--data", data, "-o", "run", "--steps", 2, *words).exit_code == 0
    assert cli("export", "run", "-o", "model.onnx").exit_code == 0
    assert Path("model.onnx").stat().st_size <= 4 * 2**20
    result = facemend.fill(HEAD, HEAD_MASK, "model.onnx")
    assert np.array_equal(result, facemend.fill(HEAD * (HEAD_MASK == 0)[..., None], HEAD_MASK, "model.onnx"))
    assert np.array_equal(result[HEAD_MASK == 0], HEAD[HEAD_MASK == 0])

    face, model = tables.read_faces(data, "val")[0], load_model("model.onnx")
    canvas, frame = Canvas(Photo(face.image()), np.eye(256, dtype=np.uint8)), Frame.upright(0, 0, 256)
    shape = Shape(face.landmarks(), face.parsing())
    painting = model.painter(
        canvas.crop(frame, model.painter.size), Guidance(model.estimator(canvas.crop(frame)), 0, shape)
    )
    assert set(painting.extras) == extras | {"raw output"}
    if "parsing" in extras:
        assert np.array_equal(painting.extras["parsing"].any(2), shape.parsing[::2, ::2] > 0)

    tasks = ["--task", "fill", "--task", "editing", "--hole", "rectangles", "--limit", 1]
    assert cli("eval", "--model", "model.onnx", "--data", data, "-o", "report", *tasks).exit_code == 0
    row = json.loads(Path("report/report.json").read_text())["tables"]["rectangles"]["rows"]["model.onnx"]
    assert row["raw psnr"] < row["psnr"]
    assert ("mask rank" in row) == (name == "fcenet")
