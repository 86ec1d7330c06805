"""Pictures of geometry for the sample sheets."""

import torch
from torch import Tensor

from facemend.face.parsing import PALETTE
from facemend.training.banks import to_colours


def coloured(labels: Tensor) -> Tensor:
    """N x S x S classes as pictures."""
    return to_colours(torch.from_numpy(PALETTE).to(labels.device)[labels.long()].permute(0, 3, 1, 2))


def dotted(image: Tensor, points: Tensor) -> Tensor:
    """The pictures with a green dot at each of N x K complex points, in unit coordinates."""
    size, image = image.shape[-1], image.clone()
    x, y = ((torch.view_as_real(points) + 1) * size / 2).long().clamp(0, size - 1).unbind(-1)
    image[torch.arange(len(image), device=image.device)[:, None], :, y, x] = image.new_tensor([-1, 1, -1])
    return image
