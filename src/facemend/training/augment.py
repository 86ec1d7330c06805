"""Augmentation of whole batches on the training device. Places are in unit coordinates (see `banks`)."""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

from facemend.training.banks import Faces, PhotoBank, constant, to_colours
from facemend.training.dice import Dice


def unit_grid(size: int, device: torch.device) -> Tensor:
    """The pixel centres of a square picture: size x size, complex."""
    steps = (torch.arange(size, device=device) + 0.5) * 2 / size - 1
    return steps[None, :] + 1j * steps[:, None]


@dataclass(frozen=True)
class Windows:
    """One tilted square in each picture of a batch."""

    centre: Tensor
    axis: Tensor

    @classmethod
    def jittered(cls, strength: Tensor, dice: Dice) -> "Windows":
        """The whole picture, missed by `strength` (N) standard deviations in log scale and in radians."""
        shift, twist = torch.view_as_complex(dice.normal(2, len(strength), 2).clamp(-2.5, 2.5)) * strength
        return cls(0.75 * shift, torch.exp(torch.complex(0.8 * twist.real, 1.2 * twist.imag)))

    def __getitem__(self, index: slice) -> "Windows":
        return Windows(self.centre[index], self.axis[index])

    def within(self, outer: "Windows") -> "Windows":
        """These windows, taken as lying in the crops of `outer`, in the pictures of `outer`."""
        return Windows(outer.centre + outer.axis * self.centre, outer.axis * self.axis)

    def inverse(self) -> "Windows":
        return Windows(-self.centre / self.axis, 1 / self.axis)

    def locate(self, points: Tensor) -> Tensor:
        """Where the pictures' points (N x K) lie in the crops."""
        return (points - self.centre[:, None]) / self.axis[:, None]

    def grid(self, size: int) -> Tensor:
        places = torch.addcmul(self.centre[:, None, None], self.axis[:, None, None], unit_grid(size, self.axis.device))
        return torch.view_as_real(places)

    def crop(self, pictures: Tensor, size: int, mode: str = "bilinear", padding: str = "zeros") -> Tensor:
        return functional.grid_sample(pictures, self.grid(size), mode, padding, align_corners=False)


def crop_faces(faces: Faces, windows: Windows, size: int, mode: str = "bilinear") -> Faces:
    """The border is mirrored, because a blank one would give the true alignment away."""
    image = windows.crop(faces.image, size, mode, "reflection")
    labels = windows.crop(faces.parsing.float(), size, "nearest", "reflection").to(torch.uint8)
    return Faces(image, labels, windows.locate(faces.landmarks))


def crop_photos(photos: PhotoBank, index: Tensor, windows: Windows, size: int) -> tuple[Tensor, Tensor]:
    """The crops, and a mask of what lies beyond each photo."""
    crops = windows.crop(photos.pixels(index), size)
    return to_colours(crops[:, :3]), crops[:, 3:] < 250


def cut_by_frame(count: int, size: int, probability: float, dice: Dice) -> Tensor:
    """N x 1 x S x S, true beyond a photo's edge. Most edges are nearly level or upright."""
    normal = torch.exp(1j * (dice.integers(4, count) * torch.pi / 2 + 0.15 * dice.normal(count)))
    distance = torch.where(dice.chance(probability, count), 1 - 0.85 * dice.uniform(count).square(), 2)
    grid = unit_grid(size, dice.device)
    x, y, distance = (part.view(-1, 1, 1, 1) for part in (normal.real, normal.imag, distance))
    return grid.real * x > distance - grid.imag * y


def recolour(image: Tensor, strength: float, dice: Dice) -> Tensor:
    """Change exposure, contrast and cast, and make one picture in eight grey or sepia."""
    count, device = len(image), image.device
    luma = constant((0.299, 0.587, 0.114), device).expand(3, 3)
    monochrome = dice.chance(0.125, count, 1, 1)
    saturation = (1 + 0.2 * strength * dice.normal(count, 1, 1)) * ~monochrome
    gain = torch.exp(
        strength * (0.15 * dice.normal(count, 1, 1) - 0.08 + 0.03 * dice.normal(count, 3, 1) * ~monochrome)
    )
    sepia = constant((0.16, 0.02, -0.18), device)[:, None] * dice.uniform(count, 1, 1, low=-1.2, high=1.2).relu()
    offset = gain - 1 + 0.06 * strength * dice.normal(count, 1, 1) + sepia * monochrome
    matrix = gain * (luma + saturation * (torch.eye(3, device=device) - luma))
    return torch.baddbmm(offset, matrix, image.flatten(2)).view_as(image).clamp_(-1, 1)


def deepen(image: Tensor, probability: float, dice: Dice) -> Tensor:
    """Darken the middle tones of some pictures and keep their highlights, as dark skin shows."""
    count = len(image)
    power = 1 + 1.5 * dice.uniform(count, 1, 1, 1) * dice.chance(probability, count, 1, 1, 1)
    grey = (image.mean(1, keepdim=True) / 2 + 0.5).clamp(0.01, 1)
    return (image + 1) * grey ** (power - 1) - 1


def blur(image: Tensor, sigma: Tensor) -> Tensor:
    """Each square picture under a Gaussian of its own."""
    steps = torch.arange(image.shape[-1], device=image.device)
    weights = (-0.5 * ((steps[:, None] - steps) / sigma.view(-1, 1, 1, 1)).square()).clamp_(min=-20).softmax(-1)
    return weights @ image @ weights.mT


def soften(image: Tensor, share: float, most: float, dice: Dice) -> Tensor:
    """Blur the first `share` of a batch in place, by Gaussians of up to `most` pixels."""
    count = round(len(image) * share)
    image[:count] = blur(image[:count], dice.log_uniform(count, low=0.5, high=most))
    return image


def grain(image: Tensor, probability: float, most: float, dice: Dice) -> Tensor:
    """Add noise of any coarseness to some pictures: mostly in brightness, with a deviation of up to `most`."""
    count, _, *size = image.shape
    noise = dice.normal(count, 1, *size) + 0.5 * dice.uniform(count, 1, 1, 1).square() * dice.normal(*image.shape)
    coarse = 3 * functional.avg_pool2d(noise, 3, 1, 1)
    strength = dice.log_uniform(count, 1, 1, 1, low=most / 8, high=most) * dice.chance(probability, count, 1, 1, 1)
    return torch.addcmul(image, torch.lerp(noise, coarse, 0.7 * dice.uniform(count, 1, 1, 1)), strength).clamp_(-1, 1)
