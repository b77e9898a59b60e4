"""A metric's value and interval in one sample, or its difference between two."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from analyzer.stats.intervals import (
    ALPHA,
    SHARE,
    UNBOUNDED,
    Bounds,
    Interval,
    Statistic,
    jackknife,
    mean_of,
    paired_yes_no,
    ratio,
    wilson,
)
from analyzer.stats.rasm import FloatArray
from analyzer.stats.samples import Sample, Samples

TEXT_COLUMNS = {"model", "baseline", "task", "series", "kind", "metric", "unit", "opener", "sentence"}
TEXT_COLUMNS |= {"section", "claim", "verdict", "note", "not_comparable"}
COUNT_COLUMNS = {"n", "n_responses", "n_puzzles", "count", "rank", "trace", "start", "step"}


@dataclass(frozen=True)
class Metric:
    """A statistic of sums that add up over responses."""

    sums: FloatArray  # [traces, terms]; the first term counts the observations
    bounds: Bounds = UNBOUNDED
    statistic: Statistic = ratio
    of_responses: bool = False  # a mean of one value for each response
    yes_no: bool = False

    @classmethod
    def mean(cls, values: FloatArray, bounds: Bounds = UNBOUNDED) -> "Metric":
        """The mean of the responses' values, without those that are NaN."""
        known = np.isfinite(values)
        return cls(np.column_stack([known, np.where(known, values, 0.0)]), bounds, of_responses=True)

    @classmethod
    def rate(cls, outcomes: FloatArray) -> "Metric":
        """The share of responses with a 1, among those with a 0 or a 1."""
        return replace(cls.mean(outcomes, SHARE), yes_no=True)

    def known_in(self, sample: Sample) -> Sample:
        return sample.where(self.sums[:, 0] > 0)

    def known_in_both(self, baseline: Sample, model: Sample) -> tuple[Sample, Sample]:
        """Both samples on the same puzzles: those for which both have a value."""
        baseline, model = self.known_in(baseline), self.known_in(model)
        return baseline.of_puzzles(model.puzzles), model.of_puzzles(baseline.puzzles)


def aggregate(metric: Metric, sample: Sample, alpha: float = ALPHA) -> Interval:
    """Wilson's interval where each puzzle has one yes or no, else a bootstrap by puzzle."""
    sums = metric.known_in(sample).by_puzzle(metric.sums)
    n = int(sums[:, 0].sum())
    if n == 0:
        return Interval()
    if metric.yes_no and n == len(sums):
        return wilson(sums[:, 1].sum(), n, alpha)
    found = jackknife(metric.statistic, sums).interval(metric.bounds, alpha)
    if metric.yes_no:
        # Repeats of a puzzle tell no more than as many new puzzles would.
        floor = wilson(sums[:, 1].sum(), n, alpha)
        return Interval(found.value, min(found.low, floor.low), max(found.high, floor.high), n)
    return replace(found, n=n)


def difference(metric: Metric, baseline: Sample, model: Sample, alpha: float = ALPHA) -> Interval:
    """Model minus baseline, paired by puzzle; `n` counts the puzzles."""
    before, after = (sample.by_puzzle(metric.sums) for sample in metric.known_in_both(baseline, model))
    if len(before) == 0:
        return Interval()
    width = metric.bounds[1] - metric.bounds[0]
    if not metric.of_responses:
        change = jackknife(metric.statistic, after) - jackknife(metric.statistic, before)
        return change.interval((-width, width), alpha)
    # Each puzzle weighs the same in both models, however often each answered it.
    changes = ratio(after) - ratio(before)
    if metric.yes_no and np.isin(changes, (-1, 0, 1)).all():
        return paired_yes_no(changes, alpha)
    return mean_of(changes).interval((-width, width), alpha)


def aggregate_table(samples: Samples, keys: Sequence[str], metrics: Mapping[str, Metric]) -> pd.DataFrame:
    """A row for each group, with its size and the columns X, X_low, X_high and X_n for each metric."""
    rows = []
    for key, sample in samples.by(*keys):
        row = [*key.values(), len(sample.traces), len(sample.firsts)]
        for metric in metrics.values():
            found = aggregate(metric, sample)
            row += [found.value, found.low, found.high, found.n]
        rows.append(row)
    return table(rows, [*keys, "n_responses", "n_puzzles", *aggregate_columns(metrics)])


def aggregate_columns(names: Iterable[str]) -> list[str]:
    return [name + suffix for name in names for suffix in ("", "_low", "_high", "_n")]


def table(rows: Any, columns: Sequence[str]) -> pd.DataFrame:
    """A frame whose columns have the same types whether it is full, empty or all unknown."""
    frame = pd.DataFrame(rows, columns=list(columns))
    typed = frame.astype({column: _column_type(column) for column in columns})
    # pandas 2 spells a missing text "None". The copy joins the columns that astype left apart.
    return typed.copy().where(frame.notna())


def _column_type(column: str) -> str:
    if column in TEXT_COLUMNS:
        return "str"
    if column in COUNT_COLUMNS or column.endswith("_n"):
        return "int64"
    return "Int64" if column == "level" else "float64"
