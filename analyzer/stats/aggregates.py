"""A metric's value and interval in one sample, or its difference between two."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from analyzer.stats.intervals import (
    ALPHA,
    SHARE,
    UNBOUNDED,
    Bounds,
    Interval,
    Statistic,
    effective_size,
    jackknife,
    mean_of,
    paired_yes_no,
    ratio,
    wilson,
)
from analyzer.stats.rasm import FloatArray
from analyzer.stats.samples import Sample, Samples
from analyzer.stats.typed import table


@dataclass(frozen=True)
class Metric:
    """A statistic of sums that add up over responses."""

    sums: FloatArray  # [traces, terms]; the first term counts the observations
    bounds: Bounds = UNBOUNDED
    statistic: Statistic = ratio
    of_responses: bool = False  # a mean of one value for each response
    yes_no: bool = False
    two_ended: bool = False  # a puzzle tends to lie at 0 or near 1, and a small sample may lack one end

    @classmethod
    def mean(cls, values: FloatArray, bounds: Bounds = UNBOUNDED) -> "Metric":
        """The mean of the responses' values, without those that are NaN."""
        known = np.isfinite(values)
        return cls(np.column_stack([known, np.where(known, values, 0.0)]), bounds, of_responses=True)

    @classmethod
    def rate(cls, outcomes: FloatArray) -> "Metric":
        """The share of responses with a 1, among those with a 0 or a 1."""
        return replace(cls.mean(outcomes, SHARE), yes_no=True, two_ended=True)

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
    if metric.two_ended:
        worth = effective_size(ratio(sums), alpha)
        # Repeats of a puzzle tell no more than as many new puzzles would.
        worth = min(worth, n) if metric.yes_no else worth
        found = found.at_least(wilson(found.value * worth, worth, alpha))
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
    found = mean_of(changes).interval((-width, width), alpha)
    return found.at_least(paired_yes_no(changes, alpha)) if metric.two_ended else found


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
