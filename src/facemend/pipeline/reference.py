"""A second photo of the person, laid over the face that is being filled."""

from dataclasses import dataclass

import cv2
import numpy as np

from facemend.face import flow, landmarks, warps
from facemend.face.alignment import CROP
from facemend.face.edits import Shape
from facemend.face.parsing import is_face
from facemend.models.catalogue import Model
from facemend.models.interface import Crop, Geometry, Guide
from facemend.pictures.boxes import Box
from facemend.pictures.decoding import Picture, name_of
from facemend.pictures.photo import Photo
from facemend.pictures.reading import read_photo
from facemend.pipeline.analysis import Face, main_face
from facemend.pipeline.canvas import Canvas, chain, warp

MOST_TURN = 25  # Degrees of yaw between the two faces.
RESEMBLANCE = (0.45, 0.8)  # The correlations of detail between which another photo becomes, to the painter, the same.
FIT = (0.7, 0.9)  # Those around the hole between which it comes to be taken as it is, with its hair and background.
LIKENESS = 0.3  # How far even a quite different photo is treated as the same one.
CLIPPED = 0.985  # A channel above this may have been brighter.


@dataclass(frozen=True)
class Reference:
    canvas: Canvas
    face: Face
    crop: Crop
    at: complex | None = None  # A point on the face that it is of, where the mask lies on several.

    @classmethod
    def of(cls, photo: Photo, face: Face) -> "Reference":
        canvas = Canvas(photo)
        return cls(canvas, face, canvas.crop(face.frame))

    @classmethod
    def read(cls, picture: Picture, model: Model) -> "Reference":
        photo = read_photo(picture, "reference")
        return cls.of(photo, main_face(photo, model, name_of(picture, "reference")))

    def turn_from(self, geometry: Geometry) -> float:
        return abs(landmarks.yaw(self.face.estimate.landmarks) - landmarks.yaw(geometry.landmarks))


@dataclass(frozen=True)
class Overlay:
    """A reference in the pose and the light of a crop."""

    reference: Reference
    sources: np.ndarray  # 256 x 256 x 2: where each pixel of the crop lies in the reference's
    colours: np.ndarray  # 3 x 4: the map of its colours
    guide: Guide
    shape: Shape | None  # The reference's own, where it is to be trusted more than the estimate.

    def fine_detail(self, to_crop: np.ndarray, size: tuple[int, int]) -> np.ndarray:
        """What the reference has that the guide lacks, in a picture whose pixels `to_crop` maps to the crop's."""
        canvas, frame = self.reference.canvas, self.reference.face.frame
        # Shifts are resampled, and not places, which would be rounded to a fraction of a crop pixel.
        shifts = warp(self.sources - warps.pixel_grid(CROP, CROP), to_crop, size, cv2.BORDER_REPLICATE)
        places = cv2.transform(cv2.transform(warps.pixel_grid(*size), to_crop) + shifts, frame.matrix())
        box = Box.around(places[::4, ::4].reshape(-1, 2)).grown(8 * frame.side / CROP).cut_to(canvas.bounds)
        if not box.area:
            return np.zeros((*size[::-1], 3), np.float32)
        view = canvas.view(box, max(1, int(frame.side / CROP * np.hypot(*to_crop[:, 0]))))
        fine = warps.read_at(
            view.layers, cv2.transform(places, cv2.invertAffineTransform(view.matrix)), cv2.INTER_CUBIC
        )
        coarse = warp(self.guide.layers, to_crop, size, cv2.BORDER_REPLICATE)
        whole = ((fine[..., 3] > 0.99) & (coarse[..., 3] > 0.99)).view(np.uint8)
        fine, coarse = cv2.transform(fine, self.colours), cv2.cvtColor(coarse, cv2.COLOR_RGBA2RGB)
        return cv2.subtract(fine, coarse, None, whole)


def lay_over(reference: Reference, crop: Crop, geometry: Geometry, wanted: Shape | None) -> Overlay:
    """Fit the reference to what is visible. Only if it fits all around the hole does it keep its own shape."""
    theirs, ours = reference.face.estimate, geometry.landmarks
    weights = np.where(landmarks.under(crop.hole, ours), 0.25, 1)[:, None]
    to_theirs = np.linalg.lstsq(np.c_[ours, np.ones(len(ours))] * weights, theirs.landmarks * weights)[0].T
    shared = _near_face(ours) & ~crop.hole
    to_theirs, resemblance = _lined_up(to_theirs, crop, reference.crop, shared)
    same = float(np.interp(resemblance, RESEMBLANCE, (0, 1)))
    fits = same and same * float(np.interp(_fit_around_hole(to_theirs, crop, reference.crop), FIT, (0, 1)))

    to_ours = cv2.invertAffineTransform(to_theirs)
    carried = cv2.transform(theirs.landmarks[None].astype(float), to_ours)[0]
    points = wanted.landmarks if wanted else ours + fits * (carried - ours)
    sources = cv2.transform(flow.sources(carried, points), to_theirs)
    layers = warps.read_at(reference.crop.layers(), sources)
    colours = _colour_map(layers, crop, shared & (layers[..., 3] > 0.99), fits)
    labels = warps.read_at(theirs.parsing, sources, cv2.INTER_NEAREST)
    if fits < 1:
        # Hair and background do not follow the landmarks, and would lie in the wrong places.
        bare = is_face(labels) & is_face(wanted.parsing if wanted else geometry.parsing())
        layers *= (2 * cv2.GaussianBlur(bare.astype(np.float32), (0, 0), 2) - 1).clip(fits, 1)[..., None]
    trust = LIKENESS + (1 - LIKENESS) * same
    guide = Guide(cv2.merge([cv2.transform(layers, colours), layers[..., 3]]), 1 - trust, trust)
    return Overlay(reference, sources, colours, guide, wanted or (Shape(points, labels) if fits > 0.5 else None))


def _fit_around_hole(to_theirs: np.ndarray, ours: Crop, theirs: Crop) -> float:
    """The correlation of detail in a ring around the hole. A head that has turned matches on one side of it only."""
    layers = warp(theirs.layers(), to_theirs, (CROP, CROP), cv2.BORDER_CONSTANT)
    unseen = ours.hole | (layers[..., 3] < 0.99)
    one, other = (_texture(Crop(each * ~unseen[..., None], unseen), 2) for each in (ours.image, layers[..., :3]))
    near, blind = (
        cv2.dilate(each[::2, ::2].astype(np.uint8), np.ones((side, side), np.uint8)) > 0
        for each, side in ((ours.hole, 13), (unseen, 3))
    )
    one, other = one[near & ~blind], other[near & ~blind]
    return float(one @ other / (np.linalg.norm(one) * np.linalg.norm(other) + 1e-9))


def _near_face(points: np.ndarray) -> np.ndarray:
    """The face up to the hairline."""
    outline = cv2.convexHull(np.r_[points, points[landmarks.BROWS] - (0, 35)].round().astype(np.int32))
    return cv2.fillConvexPoly(np.zeros((CROP, CROP), np.uint8), outline, (1,)) > 0


def _texture(crop: Crop, step: int) -> np.ndarray:
    """Brightness, reduced by `step`, less its broad changes, which differ with the light."""
    grey, seen = (
        cv2.resize(each, (CROP // step,) * 2, interpolation=cv2.INTER_AREA)
        for each in (cv2.cvtColor(crop.image, cv2.COLOR_RGB2GRAY), (~crop.hole).astype(np.float32))
    )
    fine, broad = (
        cv2.GaussianBlur(grey, (0, 0), sigma) / (cv2.GaussianBlur(seen, (0, 0), sigma) + 1e-4) for sigma in (0.8, 3.5)
    )
    return fine - broad


def _lined_up(to_theirs: np.ndarray, ours: Crop, theirs: Crop, shared: np.ndarray) -> tuple[np.ndarray, float]:
    """The map between two crops that best lines up their visible texture, and the correlation that it reaches."""
    refined, resemblance = _refined(to_theirs, ours, theirs, shared, 2)
    if resemblance < RESEMBLANCE[1]:
        # Hidden landmarks can be too far off to start from. The whole head, seen coarsely, draws them near.
        rough, correlation = _refined(to_theirs, ours, theirs, ~ours.hole, 8)
        if correlation > RESEMBLANCE[1] and (again := _refined(rough, ours, theirs, shared, 2))[1] > resemblance:
            refined, resemblance = again
    if resemblance > RESEMBLANCE[1]:
        # In the same photo, the outline of the head and all around it match as well, and settle the scale.
        whole, correlation = _refined(refined, ours, theirs, ~ours.hole, 2)
        refined = whole if correlation > RESEMBLANCE[1] else refined
    return refined, resemblance


def _refined(
    to_theirs: np.ndarray, ours: Crop, theirs: Crop, shared: np.ndarray, step: int
) -> tuple[np.ndarray, float]:
    """One attempt at it, on crops reduced by `step`. If that fails, the map is left as it was."""
    enlarge = np.c_[step * np.eye(2), np.full(2, (step - 1) / 2)]
    reduce = cv2.invertAffineTransform(enlarge)
    start = chain(chain(enlarge, cv2.invertAffineTransform(to_theirs)), reduce).astype(np.float32)
    mask = cv2.erode(shared[step // 2 :: step, step // 2 :: step].astype(np.uint8), np.ones((3, 3), np.uint8))
    if cv2.countNonZero(mask) < 300:
        return to_theirs, 0
    until = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 8 * step, 2e-4)
    try:
        correlation, to_ours = cv2.findTransformECC(
            _texture(theirs, step), _texture(ours, step), start, cv2.MOTION_AFFINE, until, mask, 1
        )
    except cv2.error:  # It does not converge on faces that are unlike.
        return to_theirs, 0
    if correlation < RESEMBLANCE[0]:
        return to_theirs, 0
    return cv2.invertAffineTransform(chain(chain(reduce, to_ours), enlarge)), correlation


def _colour_map(layers: np.ndarray, crop: Crop, shared: np.ndarray, fits: float) -> np.ndarray:
    """From the reference's colours to the crop's: a gain for each channel, or the best linear map.

    That map flattens the contrast of pictures that do not line up, so it is used only as far as the reference `fits`.
    """
    theirs, ours = layers[::3, ::3][shared[::3, ::3]], crop.image[::3, ::3][shared[::3, ::3]]
    unclipped = (theirs[:, :3] < CLIPPED).all(axis=1)
    theirs, ours = theirs[unclipped], ours[unclipped]
    if len(ours) < 50:
        return np.eye(3, 4)
    gains = np.eye(3, 4) * ((ours.mean(axis=0) + 0.02) / (theirs[:, :3].mean(axis=0) + 0.02))[:, None]
    # Skin says little about other colours, so the fit is held near the gains.
    normal = theirs.T @ theirs / len(ours) + 1e-4 * np.eye(4)
    return gains + fits * np.linalg.solve(normal, theirs.T @ (ours - theirs @ gains.T) / len(ours)).T
