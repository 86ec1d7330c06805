"""Training DEGNet (Algorithm 1, Equation 7)."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from facemend.models.shapes import DEGNET_CODE
from facemend.training.banks import Source
from facemend.training.degnet import targets
from facemend.training.degnet.network import Degnet, DegnetOptions
from facemend.training.dice import Dice
from facemend.training.papers.adversarial import critic_loss, discriminator, generator_loss, halvings
from facemend.training.papers.recipe import AS_PUBLISHED, Batch, PaperRecipe
from facemend.training.recipe import Update

LAMBDAS = {"image": 4000, "part": 4000, "mask": 4000, "landmarks": 2000, "global": 20, "patch": 30}
_CODES = {"V_f": DEGNET_CODE // 2, "V_l": DEGNET_CODE // 2, "V_latent": DEGNET_CODE}
LAMBDAS |= dict.fromkeys(_CODES, 30)
_CENTRAL = {"holes": (1, 0, 0, 0)}


@dataclass(frozen=True)
class NoisyBatch(Batch):
    noise: Tensor  # For Equation 1.
    prior: Tensor  # V of Equation 3.

    @property
    def truth(self) -> Tensor:
        return (self.faces.image + 1) / 2

    @property
    def masked(self) -> Tensor:
        return (self.truth * (1 - self.hidden)).contiguous(memory_format=torch.channels_last)


def _classifier(code: int) -> nn.Module:
    """C of Equation 3."""
    return nn.Sequential(nn.Linear(code, 128), nn.ReLU(), nn.Linear(128, 128), nn.ReLU(), nn.Linear(128, 1))


def _judged(picture: Tensor, code: Tensor) -> dict[str, Tensor]:
    """What each critic looks at."""
    v_f, v_l = code[:, : DEGNET_CODE // 2], code[:, DEGNET_CODE // 2 :]
    return {"global": picture, "patch": picture, "V_f": v_f, "V_l": v_l, "V_latent": code}


class DegnetRecipe(PaperRecipe):
    options_type = DegnetOptions
    network_type = Degnet
    suits_muon = False  # With no norms in it, it learns faster under Adam.
    presets: ClassVar[dict[str, dict[str, Any]]] = {
        "small": {},
        "gpu": {"batch": 48},
        "paper": {
            **AS_PUBLISHED,
            **_CENTRAL,
            "batch": 60,
            "latent": 1.0,
            "steadied": False,
            "widths": (32, 64, 128, 256, 512),
            "encoder_widths": (32, 64, 128, 128, 128),
            "decoder_widths": (128, 64, 32, 16),
            "critic_widths": (32, 64, 128, 256, 512),
        },
        "s1": _CENTRAL | {"global_critic": False, "patch_critic": False},
        "s2": _CENTRAL | {"patch_critic": False},
        "s3": _CENTRAL,
        "no-embedding": _CENTRAL | {"embedding": False},
    }

    def __init__(self, options: DegnetOptions, source: Source) -> None:
        super().__init__(options, source)
        self.critics, widths = nn.ModuleDict(), options.critic_widths
        if options.global_critic:
            self.critics["global"] = discriminator(widths, options.size)  # Rows 5-a to 5-f
        if options.patch_critic:
            self.critics["patch"] = nn.Sequential(halvings(widths), nn.Conv2d(widths[-1], 1, 1))  # Rows 4-a to 4-f
        if options.embedding:
            self.critics.update({name: _classifier(code) for name, code in _CODES.items()})
        if self.critics:
            self.parts["critics"] = self.critics

    def draw(self, count: int, dice: Dice) -> NoisyBatch:
        batch = super().draw(count, dice)
        return NoisyBatch(batch.faces, batch.hole, *dice.normal(2, count, DEGNET_CODE))

    def updates(self, batch: NoisyBatch, step: Tensor) -> Iterator[Update]:
        truth, known = batch.truth, batch.known
        face, code, decoded = self.network(batch.masked, batch.noise)
        real, fake = _judged(truth, batch.prior), _judged(torch.lerp(truth, face, known), code)
        if self.critics:  # Equations 3 and 6
            yield Update(
                "critics",
                {f"{name} critic": critic_loss(each, real[name], fake[name]) for name, each in self.critics.items()},
            )

        terms = {
            name: (self.options.latent if name in _CODES else 1) * generator_loss(critic, fake[name])
            for name, critic in self.critics.items()
        }
        terms["image"] = (targets.foreground_weight(batch.faces.parsing) * (face - truth).abs()).mean()  # Equation 5
        if self.options.embedding:  # Equation 2
            points, size = torch.view_as_real(batch.faces.landmarks), self.options.size
            mask, (mask_logits, part_logits, landmark_logits) = (
                targets.face_mask(points, size),
                decoded.split((1, 3, 1), 1),
            )
            terms["mask"] = cross_entropy(mask_logits, mask)
            terms["part"] = ((part_logits.sigmoid() - truth * mask).abs() * known).mean()
            terms["landmarks"] = cross_entropy(landmark_logits, targets.landmark_image(points, size))
        yield Update("network", {name: LAMBDAS[name] * term for name, term in terms.items()})

    def sheet(self, network: nn.Module, batch: NoisyBatch) -> list[Tensor]:
        face, _, decoded = network(batch.masked, batch.noise)
        parts = decoded.sigmoid().split((1, 3, 1), 1) if self.options.embedding else ()
        return [2 * row.expand_as(face) - 1 for row in (batch.masked, *parts, face, batch.truth)]
