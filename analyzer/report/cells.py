"""A table as people read it, before it is set as HTML, Markdown, LaTeX or terminal text."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from analyzer.report.metrics import METRICS, Metric

Record = Mapping[Any, Any]  # one row of a study's table


@dataclass(frozen=True)
class Cell:
    text: str = ""  # empty where the value could not be computed
    details: tuple[str, ...] = ()  # in small print, such as the interval and the count
    value: float | None = None  # what the cell sorts by, if it is a number
    model: str | None = None  # the model whose colour goes beside the text
    link: str | None = None
    tone: str | None = None  # a class of the page: "good", "bad", "unsure" or "clear"


@dataclass(frozen=True)
class Column:
    title: str
    meaning: str = ""
    numeric: bool = True


@dataclass(frozen=True)
class Group:
    """Rows that can be compared with each other, such as the models of one task."""

    title: str
    rows: list[list[Cell]]
    notes: Sequence[str] = ()


@dataclass(frozen=True)
class Table:
    columns: list[Column]
    groups: list[Group]

    def select(self, kept: Sequence[int]) -> "Table":
        """The table with only these columns."""
        groups = [
            Group(group.title, [[row[index] for index in kept] for row in group.rows], group.notes)
            for group in self.groups
        ]
        return Table([self.columns[index] for index in kept], groups)

    def without_empty_columns(self) -> "Table":
        rows = [row for group in self.groups for row in group.rows]
        return self.select([i for i in range(len(self.columns)) if any(row[i].text for row in rows)])

    def split(self) -> list["Table"]:
        """One table for each group."""
        return [Table(self.columns, [group]).without_empty_columns() for group in self.groups]


MODEL_COLUMN = Column("Model", numeric=False)
NOT_COMPARABLE = "†"


def metric_column(name: str) -> Column:
    return Column(METRICS[name].title, METRICS[name].meaning)


def model_cell(model: str, not_comparable: str = "") -> Cell:
    return Cell(f"{model} {NOT_COMPARABLE}" if not_comparable else model, model=model)


def count_cell(count: int) -> Cell:
    return Cell() if pd.isna(count) else Cell(f"{int(count):,}", value=int(count))


def estimate_cell(
    metric: Metric,
    value: float,
    low: float | None = None,
    high: float | None = None,
    *,
    count: int | None = None,
    unit: str = "",
    signed: bool = False,
) -> Cell:
    if pd.isna(value):
        return Cell()
    # A comma parts the two ends, so none parts the thousands.
    ends = [metric.format(end).replace(",", "") for end in (low, high) if end is not None and pd.notna(end)]
    details = [f"[{ends[0]}, {ends[1]}]"] if len(ends) == 2 else []
    if count is not None:
        details.append(f"n={int(count):,}" + (f" {unit}{'s' * int(count != 1)}" if unit else ""))
    return Cell(metric.format(value, signed=signed), tuple(details), float(value))


def aggregate_cell(row: Record, name: str, *, stated_count: int | None = None) -> Cell:
    """An aggregate with its interval, and its count if that is below the one that the row states."""
    count = row[f"{name}_n"]
    implied = pd.isna(count) or (stated_count is not None and count >= stated_count)
    low, high = row[f"{name}_low"], row[f"{name}_high"]
    metric = METRICS[name]
    return estimate_cell(metric, row[name], low, high, count=None if implied else count, unit=metric.counts)


def groups_by(frame: pd.DataFrame, key: str, cells: Callable[[Record], list[Cell]]) -> list[Group]:
    """A group for each value of the column `key`, and a row of `cells` for each of its rows."""
    rows = defaultdict(list)
    for row in frame.to_dict("records"):
        rows[row[key]].append(cells(row))
    return [Group(title, group) for title, group in rows.items()]


def marked_groups(
    frame: pd.DataFrame, cells: Callable[[Record], list[Cell]], names: str = "model"
) -> list[Group]:
    """A group for each task, with the notes that explain its daggers."""
    return [
        replace(group, notes=dagger_notes(frame[frame["task"] == group.title], names))
        for group in groups_by(frame, "task", cells)
    ]


def dagger_notes(frame: pd.DataFrame, names: str) -> list[str]:
    """How the marked rows were run differently. The column `names` says which rows."""
    return [
        f"{NOT_COMPARABLE} {', '.join(rows[names].unique())}: {difference}"
        for difference, rows in frame.groupby("not_comparable", sort=False)
        if difference
    ]
