"""The leaderboard: each task's models, most accurate first."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

import pandas as pd

from analyzer.report.cells import (
    MODEL_COLUMN,
    Cell,
    Column,
    Record,
    Table,
    aggregate_cell,
    count_cell,
    marked_groups,
    metric_column,
    model_cell,
)

if TYPE_CHECKING:
    from analyzer.study import Study

HOW_TO_READ = (
    "Brackets hold 95% intervals, and n is given where a value rests on fewer responses than its row. "
    "A dash is a value that could not be computed."
)
_METRICS = [
    "accuracy",
    "cut_off",
    "no_answer",
    "n_tokens",
    "n_chars",
    "reflection_rate",
    "rasm",
    "rasm_bimodality",
    "collapse",
]
_PARTS = ["", "_low", "_high", "_n"]


def length_metric(study: Study) -> str:
    """Tokens if every response has that count, else characters, so that all rows are measured alike."""
    return "n_tokens" if study.traces["n_tokens"].notna().all() else "n_chars"


def leaderboard(study: Study) -> Table:
    other_length = {"n_tokens", "n_chars"} - {length_metric(study)}
    names = [name for name in _METRICS if name not in other_length]

    def cells(row: Record) -> list[Cell]:
        aggregates = [aggregate_cell(row, name, stated_count=row["n_responses"]) for name in names]
        return [_marked_model(row), count_cell(row["n_responses"]), *aggregates]

    columns = [MODEL_COLUMN, Column("n", "Responses"), *map(metric_column, names)]
    return Table(columns, marked_groups(_ranked(study), cells)).without_empty_columns()


def accuracy_by_level(study: Study) -> list[Table]:
    """A table for each task that has accuracy at more than one level."""
    graded = _graded_levels(study)
    levels = [_level_title(level) for level in graded["level"].drop_duplicates().sort_values()]
    # One note says the count of a task whose cells all have the same.
    counts = graded.groupby("task", observed=True)["accuracy_n"].unique()
    shared = {task: int(values[0]) for task, values in counts.items() if len(values) == 1}
    found = {
        (row["model"], row["task"], _level_title(row["level"])): aggregate_cell(
            row, "accuracy", stated_count=shared.get(row["task"])
        )
        for row in graded.to_dict("records")
    }

    def cells(row: Record) -> list[Cell]:
        return [_marked_model(row), *(found.get((row["model"], row["task"], n), Cell()) for n in levels)]

    ranked = _ranked(study).merge(graded[["model", "task"]].drop_duplicates())
    columns = [MODEL_COLUMN, *(Column(level, "Accuracy (%)") for level in levels)]
    groups = [
        replace(group, notes=[f"n={shared[group.title]:,} in each cell.", *group.notes])
        if group.title in shared
        else group
        for group in marked_groups(ranked, cells)
    ]
    return Table(columns, groups).split()


def titled_tables(study: Study) -> list[tuple[str, Table]]:
    """Both tables, task by task, for the formats that have no room for them side by side."""
    titled = [(table.groups[0].title, table) for table in leaderboard(study).split()]
    by_level = accuracy_by_level(study)
    return titled + [(f"{table.groups[0].title}: accuracy (%) by level", table) for table in by_level]


def leaderboard_frame(study: Study) -> pd.DataFrame:
    """Both tables as one, with unrounded numbers and shares from 0 to 1."""
    aggregates = [name + part for name in _METRICS for part in _PARTS]
    frame = _ranked(study)[["model", "task", "n_responses", "n_puzzles", "not_comparable", *aggregates]]
    for level, rows in _graded_levels(study).groupby("level"):
        names = {f"accuracy{part}": f"accuracy_level_{level}{part}" for part in _PARTS}
        frame = frame.merge(rows[["model", "task", *names]].rename(columns=names), how="left")
    return frame


def _ranked(study: Study) -> pd.DataFrame:
    return study.overall.sort_values(["task", "accuracy"], ascending=[True, False], kind="stable")


def _graded_levels(study: Study) -> pd.DataFrame:
    graded = study.summary.dropna(subset="accuracy")
    return graded[graded.groupby("task", observed=True)["level"].transform("nunique") > 1]


def _level_title(level: int | None) -> str:
    return "No level" if pd.isna(level) else f"Level {level}"


def _marked_model(row: Record) -> Cell:
    return model_cell(row["model"], row["not_comparable"])
