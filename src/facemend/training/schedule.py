"""How far a run has come, and the learning rate that goes with that."""

from dataclasses import dataclass

from facemend.errors import FacemendError

WARM_UP_STEPS = 60
DECAY_SHARE = 0.6  # The rate falls in a straight line over this last share of the run.


@dataclass(frozen=True)
class Length:
    """An amount of training, in minutes or in steps. Only a length in steps gives the same weights twice."""

    minutes: float | None = None
    steps: int | None = None

    def __post_init__(self) -> None:
        given = [amount for amount in (self.minutes, self.steps) if amount is not None]
        if len(given) != 1 or not given[0] > 0:
            raise FacemendError("give the length of training either in minutes or in steps, above 0")

    def share(self, steps: int, seconds: float) -> float:
        return seconds / 60 / self.minutes if self.minutes else steps / (self.steps or 1)

    def __str__(self) -> str:
        return f"{self.minutes:g} minutes" if self.minutes else f"{self.steps} steps"


def rate_factor(step: int, progress: float) -> float:
    return min(1, (step + 1) / WARM_UP_STEPS) * min(1, 0.02 + (1 - progress) / DECAY_SHARE)
