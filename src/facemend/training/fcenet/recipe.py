"""Training FCENet end to end (Equation 9)."""

from collections.abc import Iterator
from typing import Any, ClassVar

import torch
from torch import Tensor, nn

from facemend.training.banks import Source
from facemend.training.fcenet import losses
from facemend.training.fcenet.network import Fcenet, FcenetOptions
from facemend.training.papers.adversarial import critic_loss, discriminator, generator_loss
from facemend.training.papers.recipe import AS_PUBLISHED, Batch, PaperRecipe
from facemend.training.recipe import Update

LAMBDAS = {"image": 10, "geometry": 1, "global": 1, "local": 1, "rank": 0.001, "symmetry": 0.01, "variation": 0.0001}
_RECTANGLES = {"holes": (0, 1, 0, 0)}


def _setting(low_rank: bool, landmarks: bool, parsing: bool) -> dict[str, Any]:
    """A column of Table 2."""
    return _RECTANGLES | {"low_rank": low_rank, "landmarks": landmarks, "parsing": parsing}


def _masked(batch: Batch) -> Tensor:
    return torch.maximum(batch.faces.image, 2 * batch.hidden - 1)


class FcenetRecipe(PaperRecipe):
    options_type = FcenetOptions
    network_type = Fcenet
    network: Fcenet
    replayable = False  # An SVD waits for the device.
    presets: ClassVar[dict[str, dict[str, Any]]] = {
        "small": {},
        "paper": {
            **AS_PUBLISHED,
            **_RECTANGLES,
            "adversarial": 1.0,
            "coupling": 1.0,
            "taught": 0.0,
            "widths": (64, 128, 256),
            "mask_widths": (64, 128, 256),
            "hourglass": 128,
            "critic_widths": (64, 128, 256, 512),
        },
        "plain": _setting(False, False, False),
        "low-rank": _setting(True, False, False),
        "landmarks": _setting(True, True, False),
        "parsing": _setting(True, False, True),
        "both": _setting(True, True, True),
    }

    def __init__(self, options: FcenetOptions, source: Source) -> None:
        super().__init__(options, source)
        sizes = {"global": options.size, "local": losses.LOCAL_SIZE}
        self.critics = nn.ModuleDict(
            {name: discriminator(options.critic_widths, size, True) for name, size in sizes.items()}
        )
        self.parts["critics"] = self.critics

    def updates(self, batch: Batch, step: Tensor) -> Iterator[Update]:
        truth, known, masked = batch.faces.image, batch.known, _masked(batch)
        geometry = self.network.estimate(masked)
        true = self.network.draw_geometry(torch.view_as_real(batch.faces.landmarks), batch.faces.parsing[:, 0])
        taught = round(len(truth) * self.options.taught)
        given = torch.lerp(geometry.detach(), geometry, self.options.coupling)
        face, mask = self.network.generate(masked, torch.cat([true[:taught], given[taught:]]))
        shown = torch.lerp(truth, face, known)
        real = {"global": truth, "local": losses.crop_to_hole(truth, batch.hole)}
        fake = {"global": shown, "local": losses.crop_to_hole(shown, batch.hole)}
        # Equation 2
        yield Update(
            "critics",
            {f"{name} critic": critic_loss(each, real[name], fake[name]) for name, each in self.critics.items()},
        )

        targets = ((face, truth), (mask, 2 * batch.hidden - 1), (losses.fuse(face, mask), masked))
        terms = {  # Equations 5 to 7
            name: self.options.adversarial * generator_loss(critic, fake[name]) for name, critic in self.critics.items()
        }
        terms["image"] = torch.stack([losses.reconstruction(*pair, known, p=1) for pair in targets]).sum()
        terms["symmetry"], terms["variation"] = losses.symmetry(face), losses.total_variation(face)
        if self.network.estimator:
            terms["geometry"] = geometry.shape[1] // 3 * losses.reconstruction(geometry, true, known, p=2)
        if self.options.low_rank:
            terms["rank"] = losses.nuclear_norm(mask)
        yield Update("network", {name: LAMBDAS[name] * term for name, term in terms.items()})

    def sheet(self, network: nn.Module, batch: Batch) -> list[Tensor]:
        masked, faces = _masked(batch), batch.faces
        face, mask, geometry = network(
            masked, torch.view_as_real(faces.landmarks), faces.parsing[:, 0], masked.new_zeros(1)
        )
        images = [geometry[:, start : start + 3] for start in range(0, geometry.shape[1], 3)]
        return [masked, *images, mask.expand_as(face), face, faces.image]
