"""Sharing work between the processes of `accelerate launch`. With one process, nothing here imports torch."""

import os
from datetime import timedelta
from typing import Any, TypeVar

T = TypeVar("T")

# A process that is done waits for the slowest, which may be hours behind.
PATIENCE = timedelta(weeks=1)


def rank() -> int:
    return int(os.environ.get("RANK", 0)) if count() > 1 else 0


def count() -> int:
    # A cluster may set WORLD_SIZE for a job that starts a single process; only a launcher sets LOCAL_RANK.
    return int(os.environ.get("WORLD_SIZE", 1)) if "LOCAL_RANK" in os.environ else 1


def join(device: str | None = None) -> Any:
    """Connect to the other processes. accelerate does so on CPUs only when told to."""
    from accelerate import PartialState

    from analyzer.model.hardware import best_device

    if device == "cpu" or best_device().type == "cpu":
        os.environ["ACCELERATE_USE_CPU"] = "true"
    return PartialState(cpu=os.environ.get("ACCELERATE_USE_CPU", "").lower() == "true", timeout=PATIENCE)


def own_device(device: str | None) -> str | None:
    return str(join(device).device) if count() > 1 else device


def gather(mine: list[T], device: str | None) -> list[T]:
    """Every process's items, in every process."""
    if count() == 1:
        return mine
    from accelerate.utils import gather_object

    join(device)
    return gather_object(mine)
