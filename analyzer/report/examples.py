"""Which responses stand as examples in Figures 4 and 6. A rule picks them, so none is picked for effect."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pandas as pd

from analyzer.stats.metrics import COLLAPSE_KINDS

if TYPE_CHECKING:
    from analyzer.study import Study

FIGURE_4_TASKS = 2  # as in the paper


def reflection_examples(study: Study) -> list[int]:
    """For each of the two largest tasks, a response of median length among those that best show Figure 4."""
    traces = study.traces[study.traces["n_sentences"] > 0]
    tasks = traces["task"].value_counts().index[:FIGURE_4_TASKS]
    return [_median(_preferred(study, traces[traces["task"] == task]), "n_chars") for task in tasks]


def _preferred(study: Study, traces: pd.DataFrame) -> pd.DataFrame:
    intervened = study.models[["forbid_reflection", "force_wait"]].any(axis=1)
    wishes = [
        traces["prob"].notna(),
        ~traces["model"].isin(study.models.loc[intervened, "model"]),
        traces["reflection_rate"] > 0,
        traces["model"].isin(study.pairs.loc[study.pairs["kind"] == "aha", "model"]),
        ~traces[list(COLLAPSE_KINDS)].fillna(False).any(axis=1),
    ]
    kept = pd.Series(True, traces.index)
    for wish in wishes:
        if (kept & wish).any():
            kept &= wish
    return traces[kept]


def collapse_examples(study: Study) -> dict[str, int]:
    """For each kind of collapse that occurs, a response of median severity."""
    found = {}
    for kind in COLLAPSE_KINDS:
        flagged = study.traces[study.traces[kind].fillna(False)]
        if len(flagged):
            found[kind] = _median(
                flagged, "mixing_characters" if kind == "language_mixing" else "wasted_share"
            )
    return found


def _median(traces: pd.DataFrame, column: str) -> int:
    return int(traces.sort_values(column, kind="stable").index[len(traces) // 2])
