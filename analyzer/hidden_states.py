"""The results of the hidden-state pass, from this analysis or an earlier one."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from analyzer.errors import AhaError
from analyzer.stats.latent import empty_tables
from analyzer.stored import read_tables
from analyzer.trace import Run

Tables = tuple[pd.DataFrame, pd.DataFrame]  # rows of `latent` and of `projections`

# What decides the prompts that a model's states are read at.
PROMPT_SETTINGS = (
    "template",
    "thinking",
    "puzzle_seed",
    "task_version",
    "chat_template",
    "system_instruction",
)


@dataclass(frozen=True)
class HiddenStates:
    by_model: dict[str, Tables] = field(default_factory=dict)
    passes: dict[str, Any] = field(default_factory=dict)  # each model's device and dtype

    def tables(self) -> Tables:
        latent, projections = (
            pd.concat([part for part in parts if len(part)] or parts[:1], ignore_index=True)
            for parts in zip(empty_tables(), *self.by_model.values(), strict=True)
        )
        return latent, projections


def from_study(folder: Path, runs: Sequence[Run]) -> HiddenStates:
    """The saved results of those runs that had the same weights and prompts, under whatever name."""
    tables, manifest = read_tables(folder, ("latent", "projections"))
    states = HiddenStates()
    saved = {name: manifest["models"][name] for name in tables["latent"]["model"].unique()}
    for run in runs:
        names = [name for name, described in saved.items() if _is_described(run, name, described)]
        if run.intervened or not names:
            continue
        if len(names) > 1 and run.name not in names:
            raise AhaError(f"Several models in {folder} could be {run.name}. Analyze all of its logs.")
        name = run.name if run.name in names else names[0]
        latent, projections = (t[t["model"] == name].assign(model=run.name) for t in tables.values())
        states.by_model[run.name] = latent, projections
        states.passes[run.name] = saved[name].get("passes", {})
    if not states.by_model:
        raise AhaError(f"{folder} has no hidden states of the models in these logs. Use --load-models.")
    return states


def _is_described(run: Run, name: str, described: dict[str, Any]) -> bool:
    same_weights = vars(run.checkpoint) == described["checkpoint"] if run.checkpoint else run.name == name
    return same_weights and all(run.settings.get(k) == described["settings"].get(k) for k in PROMPT_SETTINGS)
