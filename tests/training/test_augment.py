import numpy as np
import pytest
import torch
from scenes import HEAD
from torch.nn import functional

import facemend
from facemend.face.alignment import as_complex
from facemend.face.parsing import CLASSES
from facemend.training import augment
from facemend.training.augment import Windows, unit_grid
from facemend.training.banks import FaceBank, Faces, Source, to_unit
from facemend.training.bending import bent, ways_to_bend
from facemend.training.dice import Dice
from facemend.training.finder.scenes import SCENE, SceneMaker
from facemend.training.judge import patches
from facemend.training.painter.prefill import prefill, push_pull
from facemend.training.recipes import RECIPES, options_of

CPU = torch.device("cpu")


def test_landmarks_and_parsing_stay_together_when_mirrored_and_jittered(data):
    dice = Dice(CPU, 0)
    jitter = Windows.jittered(torch.full((8,), 0.1), dice)
    faces = augment.crop_faces(FaceBank(Source(data, CPU)).draw(8, dice), jitter, 256)
    grid = augment.unit_grid(256, CPU)
    for labels, points in zip(faces.parsing[:, 0], faces.landmarks, strict=True):
        for name, part in (("left eye", points[36:42]), ("right eye", points[42:48])):
            assert abs(grid[labels == CLASSES.index(name)].mean() - part.mean()) < 3 / 128


def test_a_scene_has_skin_where_it_says_there_is_a_face(data):
    scenes = SceneMaker(Source(data, CPU), 4).draw(64, Dice(CPU, 0))
    scene, slot = torch.nonzero(scenes.certain & (scenes.centres.abs() < 0.9), as_tuple=True)
    axes = scenes.axes[scene, slot]
    window = Windows(scenes.centres[scene, slot] + 0.2j * axes, 0.3 * axes)
    red, _, blue = window.crop(scenes.image[scene], SCENE).mean((2, 3)).T
    assert len(scene) > 32
    assert (red > blue).float().mean() > 0.8


def test_push_pull_keeps_known_pixels_and_fills_with_their_colour():
    known = torch.zeros(1, 1, 256, 256)
    known[..., :9, :9] = 1
    assert torch.allclose(push_pull(0.5 * known, known), torch.tensor(0.5), atol=0.02)
    image = torch.rand(1, 3, 256, 256) * known
    assert torch.equal(push_pull(image, known) * known, image)


def test_a_hidden_face_is_prefilled_with_its_own_skin_and_not_the_hair():
    labels = torch.full((1, 128, 128), CLASSES.index("hair"), dtype=torch.uint8)
    labels[:, 32:110, 32:96] = CLASSES.index("skin")
    image = torch.where(labels == 1, 0.6, -0.8).expand(1, 3, -1, -1)
    known = torch.ones(1, 1, 128, 128)
    known[..., 24:96, 24:104] = 0
    filled = prefill(image * known, known, labels)
    assert torch.allclose(filled * known, image * known, atol=1e-6)
    assert filled[0, 0, 50, [26, 64]].tolist() == pytest.approx([-0.8, 0.6], abs=0.1)


def test_a_patch_repeats_the_edge_of_the_crop():
    pictures = torch.arange(2 * 256 * 256.0).view(2, 1, 256, 256)
    taken = patches(pictures, torch.tensor([[[0, 69]], [[194, 192]]]), 64)
    assert torch.equal(taken[0], pictures[0, :, :64, 69:133])
    assert torch.equal(taken[1], pictures[1, :, [*range(194, 256), 255, 255], 192:])


@pytest.mark.parametrize("name", RECIPES)
def test_every_tensor_of_a_step_is_made_on_the_training_device(name, data):
    """With "meta" as the default device, a tensor made without naming one spoils the step, as it would on a GPU."""
    small = {"patch": 32} if name in ("painter", "detail") else {}
    recipe = RECIPES[name](options_of(name, {"hole_bank": 2} | small), Source(data, CPU))
    with torch.device("meta"):
        updates = list(recipe.updates(recipe.draw(8, Dice(CPU, 0)), torch.zeros((), device=CPU)))
    assert all(np.isfinite(loss.item()) for update in updates for loss in update.losses.values())


def test_a_bent_faces_landmarks_stay_on_their_pixels():
    points = torch.tensor(to_unit(as_complex(facemend.analyze(HEAD)[0].estimate.landmarks), 256))[None]
    places = torch.view_as_real(unit_grid(128, CPU)).permute(2, 0, 1)[None]
    moved = bent(Faces(places, torch.zeros(1, 1, 128, 128), points), ways_to_bend(points[0]), Dice(CPU, 1))
    under = functional.grid_sample(moved.image, torch.view_as_real(moved.landmarks)[:, None], align_corners=False)
    assert (moved.landmarks - points).abs().mean() > 0.01
    assert (torch.complex(*under[0, :, 0]) - points).abs().mean() < 0.001
