"""The test protocols: which faces, at what size, under which seeded holes."""

import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from facemend.datasets import holes
from facemend.datasets.tables import FaceRow
from facemend.errors import FacemendError
from facemend.face.alignment import CROP, LOOSE_EYES_AND_MOUTH
from facemend.face.landmarks import TO_FIVE_POINTS

HALF = CROP // 2
SIDE_SHARE = 0.1

# The standard occlusions of Li et al. (2017) on CelebA's loose crop at 128 px: left, top, right, bottom.
_OCCLUSIONS = {
    "O1": (33, 52, 71, 116),
    "O2": (57, 52, 95, 116),
    "O3": (29, 52, 99, 74),
    "O4": (29, 52, 67, 74),
    "O5": (61, 52, 99, 74),
    "O6": (40, 86, 88, 124),
}

DEFAULT = ("central", "thin", "medium", "thick")
PAPERS = ("rectangles", *_OCCLUSIONS, "side", "irregular")


@dataclass(frozen=True)
class Protocol:
    name: str
    maker: holes.HoleMaker
    size: int = CROP
    aligned: bool = True  # Whether it skips the search.
    only: frozenset[int] | None = None  # The faces that it scores, if not all.


@dataclass(frozen=True)
class Case:
    protocol: Protocol
    index: int
    truth: np.ndarray
    hole: np.ndarray  # uint8, 1 where hidden

    @property
    def masked(self) -> np.ndarray:
        return np.where(self.hole[..., None] > 0, np.uint8(255), self.truth)

    @property
    def stem(self) -> str:
        return f"{self.protocol.name}/{self.index:05}"


def occlusion(name: str, mean_landmarks: np.ndarray) -> np.ndarray:
    """A standard occlusion, carried by one scale and shift to data whose mean landmarks are given."""
    left, right, _, *corners = TO_FIVE_POINTS @ mean_landmarks / 2
    ours, theirs = np.array([left, right, np.mean(corners, axis=0)]), LOOSE_EYES_AND_MOUTH
    spread = theirs - theirs.mean(axis=0)
    scale = (spread * (ours - ours.mean(axis=0))).sum() / (spread**2).sum()
    box = (np.reshape(_OCCLUSIONS[name], (2, 2)) - theirs.mean(axis=0)) * scale + ours.mean(axis=0)
    return holes.filled_box(*(2 * box.round().clip(0, HALF).astype(int).ravel()))


def _turn(landmarks: np.ndarray) -> float:
    """How far the nose tip lies from the middle of the jaw's ends, as a share of their distance."""
    return float(abs(landmarks[30, 0] - landmarks[[0, 16], 0].mean()) / np.linalg.norm(landmarks[16] - landmarks[0]))


def choose(names: Sequence[str], faces: Sequence[FaceRow], aligned: bool) -> list[Protocol]:
    """Protocols by name; "papers" stands for all of theirs. Those are always aligned."""
    landmarks = [face.landmarks() for face in faces]
    most_turned = np.argsort([-_turn(each) for each in landmarks], kind="stable")[
        : max(1, round(SIDE_SHARE * len(faces)))
    ]

    def fixed(name: str) -> Protocol:
        hole = occlusion(name, np.mean(landmarks, axis=0))
        return Protocol(name, lambda _: hole, HALF)

    known = [
        *(Protocol(name, getattr(holes, name), aligned=aligned) for name in DEFAULT),
        Protocol("rectangles", holes.rectangle, HALF),
        *map(fixed, _OCCLUSIONS),
        Protocol("side", holes.central, only=frozenset(most_turned.tolist())),
        Protocol("irregular", holes.irregular),
    ]
    if unknown := [name for name in names if name not in (*DEFAULT, *PAPERS, "papers")]:
        raise FacemendError(f"there is no hole {unknown[0]!r}; choose from {', '.join(DEFAULT + PAPERS)}, or papers")
    return [each for each in known if each.name in names or ("papers" in names and each.name in PAPERS)]


def cases(face: FaceRow, index: int, protocols: Sequence[Protocol], seed: int) -> Iterator[Case]:
    """A face has the same hole whichever other faces, holes and models are scored."""
    image = face.image()
    for protocol in protocols:
        if protocol.only is None or index in protocol.only:
            hole = protocol.maker(np.random.default_rng([seed, zlib.crc32(protocol.name.encode()), index]))
            step = CROP // protocol.size
            truth = cv2.resize(image, (protocol.size, protocol.size), interpolation=cv2.INTER_AREA)
            yield Case(protocol, index, truth, hole[::step, ::step])
