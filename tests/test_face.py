import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scenes import ASTRONAUT

import facemend
from facemend.datasets import holes, tables
from facemend.face import landmarks
from facemend.face.alignment import Frame, as_complex, as_points
from facemend.face.edits import Shape, with_part_of
from facemend.face.parsing import MOUTH_CLASSES

POINTS = np.array([[96, 120], [160, 120], [128, 160], [100, 190], [156, 190]], float)


def test_the_alignment_rule():
    assert Frame.of_five_points(POINTS) == Frame(128 + 127j, 128)


@given(st.floats(-np.pi, np.pi), st.floats(0.1, 10), st.complex_numbers(max_magnitude=1000))
def test_a_frame_moves_with_its_face(angle, scale, shift):
    moved = as_points(as_complex(POINTS) * scale * np.exp(1j * angle) + shift)
    frame = Frame.of_five_points(moved)
    assert np.allclose(frame.to_photo(np.add(POINTS, (-0.5, 0.5))), moved)


def test_only_a_nearly_level_frame_settles_on_the_pixel_grid():
    assert Frame(130 + 124j, 131 + 5j).settled(256, 256) == Frame.upright(0, 0, 256)
    assert Frame(500.2 + 400.4j, 125j).settled(2000, 1000) == Frame(500.5 + 400.5j, 128j)
    tilted = Frame(128 + 128j, 120 + 40j)
    assert tilted.settled(256, 256) == tilted


def test_mirrored_landmarks_swap_sides():
    (face,), (mirrored,) = facemend.analyze(ASTRONAUT), facemend.analyze(ASTRONAUT[:, ::-1])
    assert np.array_equal(landmarks.MIRRORED[landmarks.MIRRORED], np.arange(68))
    assert np.abs(mirrored.landmarks[landmarks.MIRRORED] * (-1, 1) + (511, 0) - face.landmarks).max() < 5


@pytest.mark.parametrize(("kind", "area"), [("central", 0.25), ("thin", 0.286), ("medium", 0.236), ("thick", 0.265)])
def test_holes_have_the_published_mean_area(kind, area):
    rng = np.random.default_rng(0)
    areas = [getattr(holes, kind)(rng).mean() for _ in range(1000)]
    assert np.mean(areas) == pytest.approx(area, abs=0.012)
    assert max(areas) <= 0.5


def test_training_holes_hide_up_to_nine_tenths():
    areas = [holes.any_kind(np.random.default_rng(seed)).mean() for seed in range(400)]
    assert 0.8 < max(areas) <= 0.9
    assert min(areas) < 0.03


def test_the_parsing_follows_moved_landmarks_and_a_donor(data):
    face = tables.read_faces(data, "val")[0]
    shape = Shape(face.landmarks(), face.parsing())
    assert np.array_equal(shape.moved_to(shape.landmarks).parsing, shape.parsing)

    def mouth_width(each):
        return np.isin(each.parsing, MOUTH_CLASSES).any(0).sum()

    points = shape.landmarks.copy()
    points[48:, 0] += 0.3 * (points[48:, 0] - points[48:, 0].mean())
    donor = shape.moved_to(points)
    assert mouth_width(donor) / mouth_width(shape) == pytest.approx(1.3, abs=0.08)
    borrowed = shape.moved_to(with_part_of(shape.landmarks, points, "mouth"))
    assert mouth_width(borrowed) == pytest.approx(mouth_width(donor), abs=1)
    assert (donor.parsing[:140] != shape.parsing[:140]).mean() < 0.005
