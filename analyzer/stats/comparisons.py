"""Paired differences between two models, and the mark on models that were not run alike."""

from collections import Counter
from collections.abc import Mapping

import pandas as pd

from analyzer.stats.aggregates import Metric, difference, table
from analyzer.stats.samples import Samples

DIFFERENCE_COLUMNS = ["baseline", "model", "kind", "task", "metric", "difference", "low", "high", "n"]


def paired_differences(samples: Samples, pairs: pd.DataFrame, metrics: Mapping[str, Metric]) -> pd.DataFrame:
    """Model minus baseline for each pair, task and metric, on the puzzles that both answered."""
    cells = {(key["model"], key["task"]): sample for key, sample in samples.by("model", "task")}
    rows = []
    for baseline, model, kind in pairs.itertuples(index=False):
        for task in [task for name, task in cells if name == model and (baseline, task) in cells]:
            for name, metric in metrics.items():
                found = difference(metric, cells[baseline, task], cells[model, task])
                if found.n:
                    rows.append(
                        (baseline, model, kind, task, name, found.value, found.low, found.high, found.n)
                    )
    return table(rows, DIFFERENCE_COLUMNS)


def not_comparable(traces: pd.DataFrame) -> dict[tuple[str, str], str]:
    """For each (model, task), how its run differs from the other models'; "" if in nothing known."""
    marks = {}
    for task, rows in traces[["task", "model", "puzzle", "budget", "sampling"]].groupby(
        "task", observed=True
    ):
        runs = dict(iter(rows.groupby("model", observed=True)))
        remarks: dict[str, list[str]] = {model: [] for model in runs}
        for column in ("puzzle", "budget", "sampling"):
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
    return f"{column} {_either(own)} (others: {_either(frozenset().union(*others))})"


def _either(values: frozenset) -> str:
    return " or ".join(map(str, sorted(values)))
