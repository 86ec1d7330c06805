"""Time spent in each stage of a call."""

import time


class Stopwatch:
    def __init__(self) -> None:
        self.seconds: dict[str, float] = {}
        self._last = time.perf_counter()

    def lap(self, stage: str) -> None:
        """Add the time since the last lap to `stage`."""
        before, self._last = self._last, time.perf_counter()
        self.seconds[stage] = self.seconds.get(stage, 0) + self._last - before
