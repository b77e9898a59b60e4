"""The part of a study that a figure draws, and the look and label of each model in it."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Any

import pandas as pd
from matplotlib.lines import Line2D

from analyzer.errors import AhaError
from analyzer.report.colours import families, looks
from analyzer.report.figures.labels import short_names
from analyzer.report.figures.sheet import Sheet, new_sheet

if TYPE_CHECKING:
    from analyzer.study import Study

MODELS_PER_PANEL = 8  # the paper's study; more lines than this cannot be told apart


class Scope:
    def __init__(
        self, study: Study, models: Sequence[str] | None = None, tasks: Sequence[str] | None = None
    ) -> None:
        self.study = study
        self.looks = looks(study)
        self.names = short_names(self.looks)
        self.models = _chosen("model", list(self.looks), models)
        self.tasks = _chosen("task", sorted(study.overall["task"].unique()), tasks)

    def new_sheet(self) -> AbstractContextManager[Sheet]:
        return new_sheet([*self.names.values(), *self.tasks])

    def rows(self, table: pd.DataFrame, *, with_any: Sequence[str]) -> pd.DataFrame:
        """The rows in scope that have a value in one of these columns, by task and then by family."""
        kept = table["model"].isin(self.models) & table["task"].isin(self.tasks)
        rows = table[kept & table[list(with_any)].notna().any(axis=1)]
        by_family = rows.sort_values("model", key=lambda names: names.map(self.models.index), kind="stable")
        return by_family.sort_values("task", kind="stable")

    def families(self, models: Iterable[str]) -> list[list[str]]:
        """These models, with pairs together. A family too large for one panel is split."""
        wanted = set(models)
        members = [[model for model in family if model in wanted] for family in families(self.study)]
        return [
            family[start : start + MODELS_PER_PANEL]
            for family in members
            for start in range(0, len(family), MODELS_PER_PANEL)
        ]

    def batches(self, models: Iterable[str]) -> list[list[str]]:
        """These models, in sets small enough to share a panel."""
        batches: list[list[str]] = []
        for family in self.families(models):
            if not batches or len(batches[-1]) + len(family) > MODELS_PER_PANEL:
                batches.append([])
            batches[-1] += family
        return batches

    def line_style(self, model: str) -> dict[str, Any]:
        look = self.looks[model]
        return {"color": look.colour, "linestyle": look.line, "marker": look.marker, "mfc": look.fill}

    def legend(self, sheet: Sheet, models: Sequence[str]) -> None:
        entries = [(Line2D([], [], **self.line_style(model)), self.names[model]) for model in models]
        all_pairs = len(models) > 2 and all(len(family) == 2 for family in self.families(models))
        sheet.legend(entries, per_column=2 if all_pairs else 1)


def _chosen(kind: str, known: list[str], wanted: Sequence[str] | None) -> list[str]:
    if wanted is None:
        return known
    names = [wanted] if isinstance(wanted, str) else wanted
    for name in names:
        if name not in known:
            raise AhaError(f"This study has no {kind} {name!r}. It has: {', '.join(map(repr, known))}.")
    return [name for name in known if name in names]
