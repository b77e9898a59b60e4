"""One line of the benchmark table, and the clock."""

import time
from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Row:
    """Seconds that we and a baseline take for the same work."""

    work: str
    size: str
    ours: float
    baseline: float | None = None
    baseline_name: str = ""
    target: float | None = None
    note: str = ""


def seconds(work: Callable[[], object], repeats: int = 1) -> float:
    """The best wall time of `repeats` calls."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)
