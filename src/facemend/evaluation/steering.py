"""Scoring how far results follow sliders, donors, references and the visible side of the face."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import cv2
import numpy as np
from skimage.color import rgb2lab

from facemend.datasets.holes import FEATURES, hole_over
from facemend.datasets.tables import FaceRow
from facemend.errors import FacemendError
from facemend.evaluation.lpips import Lpips
from facemend.evaluation.metrics import column_means, hole_psnr
from facemend.evaluation.page import Table
from facemend.face.alignment import CROP, Frame
from facemend.face.sliders import SLIDERS
from facemend.models.catalogue import Model
from facemend.models.interface import Guidance, Guide
from facemend.pictures.photo import Photo
from facemend.pipeline.analysis import Face, analyze_photo
from facemend.pipeline.canvas import Canvas
from facemend.pipeline.filling import fill_photo
from facemend.pipeline.jobs import EditJob
from facemend.pipeline.reference import Reference
from facemend.pipeline.search import read_face

AMOUNT = 0.7
MOST_YAW = 10  # Between two photos of one person.
CLOSED = 3  # Crop pixels between the lips.
_WIDENING = "smile +1 widens a closed mouth by"


def _face(photo: Photo, model: Model) -> Face:
    return analyze_photo(photo, None, model, aligned=True)[0]


def tracked(before: np.ndarray, after: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Where the pixels at some points have gone, by Lucas and Kanade's method on pictures of twice the size."""
    first, second = (cv2.pyrUp(cv2.cvtColor(each, cv2.COLOR_RGB2GRAY)) for each in (before, after))
    start = (2 * points).astype(np.float32)
    return (
        cv2.calcOpticalFlowPyrLK(first, second, start, start.copy(), winSize=(9, 9), maxLevel=2, minEigThreshold=0)[0]
        / 2
    )


def score_obedience(rows: Iterable[FaceRow], model: Model) -> Table:
    """The landmarks' move along the one that was asked for, as a share of it. Each face's donor is the one before.

    The move is measured twice, since the geometry network leans on the mean face and sees only part of any change.
    """
    moves: dict[str, list[np.ndarray]] = defaultdict(list)  # Asked, estimated and tracked.
    widenings, donor = [], None
    for row in rows:
        face = _face(photo := Photo(row.image()), model)
        points, job = face.landmarks, EditJob(model=model, geometry=[face])
        jobs = {
            f"{name} {amount:+}": replace(job, amounts={name: amount})
            for name in SLIDERS
            for amount in (AMOUNT, -AMOUNT)
        }
        if donor:
            jobs["donor's mouth"] = replace(job, donor=donor, part="mouth")
        if points[66, 1] - points[62, 1] < CLOSED:
            jobs[_WIDENING] = replace(job, amounts={"smile": 1})
        for name, each in jobs.items():
            result = each.run(photo)
            seen = [_face(result, model).landmarks, tracked(photo.pixels, result.pixels, points)]
            if name == _WIDENING:
                widenings.append([np.ptp(after[[48, 54], 0]) / np.ptp(points[[48, 54], 0]) - 1 for after in seen])
            else:
                moves[name].append(np.array([each.targets(photo)[0].landmarks, *seen]) - points)
        donor = face
    sums = {name: np.einsum("fwkc,fkc->w", each, np.array(each)[:, 0]) for name, each in moves.items()}
    shares = {name: each[1:] / max(each[0], 1e-9) for name, each in sums.items()}
    shares |= {_WIDENING: np.mean(widenings, axis=0)} if widenings else {}
    return {name: {"estimated again": float(one), "tracked": float(other)} for name, (one, other) in shares.items()}


def disguised(image: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The same picture turned by up to 25 degrees, enlarged by up to a half, and in another cast and contrast."""
    side = 2 * len(image)
    matrix = cv2.getRotationMatrix2D((len(image) / 2,) * 2, rng.uniform(-25, 25), rng.uniform(1, 1.5))
    matrix = matrix + np.array([0, 0, side / 4])
    turned = cv2.warpAffine(image, matrix, (side, side), flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
    return (255 * (turned / 255) ** rng.uniform(0.8, 1.25) * rng.uniform(0.75, 1, 3)).round().astype(np.uint8)


def pairs(rows: Sequence[FaceRow]) -> Iterator[tuple[FaceRow, FaceRow | None]]:
    """Each face, with the first other photo of the person that is turned nearly the same way."""
    people = defaultdict(list)
    for row in rows:
        people[row.columns.get("person")].append(row)
    for row in rows:
        others = () if row.columns.get("person") is None else people[row.columns["person"]]
        alike = (
            each for each in others if each is not row and abs(each.columns["yaw"] - row.columns["yaw"]) <= MOST_YAW
        )
        yield row, next(alike, None)


def score_references(rows: Iterable[tuple[FaceRow, FaceRow | None]], model: Model, seed: int) -> Table:
    """PSNR within the hole, and LPIPS of the whole picture, with a reference and without."""
    lpips, scores = Lpips(), defaultdict(list)
    for index, (row, other) in enumerate(rows):
        photo, rng = Photo(row.image()), np.random.default_rng([seed, index])
        distance_to = lpips.measure_from(photo.pixels) if other else None
        pictures = {"same photo": disguised(photo.pixels, rng)} | ({"other photo": other.image()} if other else {})
        for region, parts in FEATURES.items():
            hole = hole_over(row.landmarks(), *parts)
            plain = fill_photo(photo, hole, model).photo.pixels
            for kind, picture in pictures.items():
                try:
                    guided = fill_photo(photo, hole, model, reference=Reference.read(picture, model)).photo.pixels
                except FacemendError:  # No face was found in the reference.
                    guided = plain
                results = {"without": plain, "with": guided}
                figures = {f"PSNR {name}": hole_psnr(photo.pixels, each, hole) for name, each in results.items()}
                if distance_to and kind == "other photo":
                    figures |= {f"LPIPS {name}": distance_to(each) for name, each in results.items()}
                scores[f"{kind}, {region}"].append(figures)
    return {name: {"faces": len(each), **column_means(each)} for name, each in scores.items()}


def score_symmetry(rows: Iterable[FaceRow], model: Model) -> Table:
    """With the left eye hidden: the distance in CIELAB of the mean colour within it, and the mean over its pixels."""
    scores = defaultdict(list)
    frame, nothing = Frame.upright(0, 0, CROP), Guide(np.zeros((CROP, CROP, 4), np.float32))
    for row in rows:
        photo, eye = Photo(row.image()), row.parsing() == 4
        if not (eye.any() and (row.parsing() == 5).any()):
            continue
        hole = hole_over(row.landmarks(), "left-eye")
        face = read_face(Canvas(photo, hole), frame, model)
        ways = {
            "as filled": fill_photo(photo, hole, model, aligned=True).photo.pixels,
            "without the other side": model.painter(face.crop, Guidance(face.geometry, guide=nothing)).image,
        }
        for name, painted in ways.items():
            gaps = rgb2lab(painted[eye]) - rgb2lab(photo.pixels[eye])
            scores[name].append(
                {"mean colour": np.linalg.norm(gaps.mean(axis=0)), "pixels": np.linalg.norm(gaps, axis=1).mean()}
            )
    return {name: column_means(each) for name, each in scores.items()}
