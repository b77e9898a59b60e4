"""Paired differences between two models, and the mark on models that were not run alike."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import astuple

import pandas as pd

from analyzer.stats.aggregates import Metric, difference
from analyzer.stats.samples import Sample, Samples
from analyzer.stats.typed import table

DIFFERENCE_COLUMNS = [
    *("baseline", "model", "kind", "task", "metric", "difference", "low", "high", "n", "not_comparable")
]
CONDITIONS = ("budget", "sampling", "graded_by")  # columns of `traces`


def paired_differences(
    samples: Samples, traces: pd.DataFrame, pairs: pd.DataFrame, metrics: Mapping[str, Metric]
) -> pd.DataFrame:
    """Model minus baseline for each pair, task and metric, on the puzzles that both answered."""
    cells = {(key["model"], key["task"]): sample for key, sample in samples.by("model", "task")}
    rows = []
    for baseline, model, kind in pairs.itertuples(index=False):
        for task in [task for name, task in cells if name == model and (baseline, task) in cells]:
            sides = cells[baseline, task], cells[model, task]
            mark = "; ".join(unlike(traces, *sides).values())
            for name, metric in metrics.items():
                if (found := difference(metric, *sides)).n:
                    rows.append((baseline, model, kind, task, name, *astuple(found), mark))
    return table(rows, DIFFERENCE_COLUMNS)


def unlike(traces: pd.DataFrame, baseline: Sample, model: Sample) -> dict[str, str]:
    """The conditions known to differ on the puzzles that both answered, each with a remark."""
    sides = baseline.of_puzzles(model.puzzles), model.of_puzzles(baseline.puzzles)
    remarks = {}
    for column in CONDITIONS:
        theirs, own = (frozenset(traces[column].iloc[side.traces].dropna().tolist()) for side in sides)
        if own and theirs and own != theirs:
            remarks[column] = f"{column.replace('_', ' ')} {_either(own)} (baseline: {_either(theirs)})"
    return remarks


def not_comparable(traces: pd.DataFrame) -> dict[tuple[str, str], str]:
    """For each (model, task), how its run differs from the other models'; "" if in nothing known."""
    marks = {}
    for task, rows in traces[["task", "model", "puzzle", *CONDITIONS]].groupby("task", observed=True):
        runs = dict(iter(rows.groupby("model", observed=True)))
        remarks: dict[str, list[str]] = {model: [] for model in runs}
        for column in ("puzzle", *CONDITIONS):
            values = {model: frozenset(run[column].dropna().tolist()) for model, run in runs.items()}
            for model, others in _deviations(values).items():
                remarks[model].append(_remark(column, values[model], others))
        marks.update({(model, task): "; ".join(texts) for model, texts in remarks.items()})
    return marks


def _deviations(values: Mapping[str, frozenset]) -> dict[str, list[frozenset]]:
    """The models whose value is not the single most common one, each with the commonest of the rest."""
    counts = Counter(value for value in values.values() if value)
    commonest = [value for value, count in counts.items() if count == max(counts.values())]
    return {
        model: [other for other in commonest if other != value]
        for model, value in values.items()
        if value and commonest != [value]
    }


def _remark(column: str, own: frozenset, others: list[frozenset]) -> str:
    if column == "puzzle":
        shared = own.intersection(*others)
        sizes = " or ".join(str(size) for size in sorted({len(other) for other in others}))
        return f"{len(own)} puzzle{'s' * (len(own) != 1)} (others: {sizes}; {len(shared)} in common)"
    return f"{column.replace('_', ' ')} {_either(own)} (others: {_either(frozenset().union(*others))})"


def _either(values: frozenset) -> str:
    if len(values) > 2 and isinstance(min(values), int):  # budgets that were fitted to a window
        return f"{min(values)} to {max(values)}"
    return " or ".join(map(str, sorted(values)))
