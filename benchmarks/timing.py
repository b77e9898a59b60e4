"""One line of the benchmark table, and the clock."""

import multiprocessing
import os
import resource
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from typing import TypeVar

T = TypeVar("T")

MODELS = {"135M": "HuggingFaceTB/SmolLM2-135M-Instruct", "360M": "HuggingFaceTB/SmolLM2-360M-Instruct"}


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


def in_own_process(work: Callable[..., T], *arguments: object) -> tuple[T, float]:
    """The result of some work, and the peak memory of the process that did nothing else, in GB."""
    with ProcessPoolExecutor(1, mp_context=multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_with_peak, work, *arguments).result()


def peak_gb() -> float:
    bytes_per_unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * bytes_per_unit / 1e9


def _with_peak(work: Callable[..., T], *arguments: object) -> tuple[T, float]:
    # An empty cache, or the second measurement would only read the first one's results.
    with tempfile.TemporaryDirectory() as os.environ["AHA_EVAL_CACHE"]:
        return work(*arguments), peak_gb()
