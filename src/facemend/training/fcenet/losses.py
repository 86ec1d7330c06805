"""FCENet's losses and operators, other than the adversarial ones."""

import torch
from torch import Tensor
from torch.nn import functional

LOCAL_SIZE = 64


def fuse(face: Tensor, mask: Tensor) -> Tensor:
    """Equation 1: the masked input, rebuilt from the two decoders' outputs."""
    return torch.maximum(face, mask)


def nuclear_norm(masks: Tensor) -> Tensor:
    """Equation 3, as the sum of singular values: its gradient stays bounded at low rank, unlike that of a root."""
    # An SVD raises on what is not finite; the other losses stay NaN, so such a step is still skipped.
    return torch.linalg.svdvals(masks.float().nan_to_num()).sum(-1).mean()


def reconstruction(generated: Tensor, target: Tensor, known: Tensor, p: int) -> Tensor:
    """Equation 4, over the pixels whose truth is known."""
    return ((generated - target).abs() ** p * known).mean()


def symmetry(face: Tensor) -> Tensor:
    """Equation 8."""
    return (face - face.flip(3)).abs().mean()


def total_variation(face: Tensor) -> Tensor:
    """L_tv of Equation 9."""
    return face.diff(dim=2).abs().mean() + face.diff(dim=3).abs().mean()


def crop_to_hole(pictures: Tensor, hole: Tensor) -> Tensor:
    """crop() of Equation 2: each hole's bounding box, at the local discriminator's size."""
    size, steps = hole.shape[-1], (torch.arange(LOCAL_SIZE, device=hole.device) + 0.5) / LOCAL_SIZE

    def across(occupied: Tensor) -> Tensor:
        first, beyond = occupied.argmax(2), size - occupied.flip(2).argmax(2)
        return (first + (beyond - first) * steps) * 2 / size - 1

    grid = torch.stack(torch.broadcast_tensors(across(hole.amax(2))[:, None], across(hole.amax(3))[:, :, None]), 3)
    return functional.grid_sample(pictures, grid, padding_mode="border", align_corners=False)
