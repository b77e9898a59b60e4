"""What the paper's claims are judged on: means, differences and trends over the puzzles of one pair."""

from dataclasses import replace

import numpy as np
import pandas as pd

from analyzer.stats import rasm
from analyzer.stats.aggregates import Metric, difference
from analyzer.stats.intervals import Estimate, Interval, jackknife, mean_of, ratio
from analyzer.stats.rasm import FloatArray
from analyzer.stats.samples import BoolArray, Sample, floats

# With fewer, the interval would rest on the assumption of normal errors alone.
MIN_PUZZLES = 5
# A puzzle with more of a trend's weight pulls the line through itself and hides its own error.
MAX_LEVERAGE = 1 / 4


class Evidence:
    """The puzzles that both models answered. Arrays given and returned have a value for each of them."""

    def __init__(self, no_aha: Sample, aha: Sample, traces: pd.DataFrame, alpha: float) -> None:
        self._samples = no_aha.of_puzzles(aha.puzzles), aha.of_puzzles(no_aha.puzzles)
        self._alpha = alpha
        no_aha_rows, aha_rows = (traces.iloc[sample.traces[sample.firsts]] for sample in self._samples)
        self.task = aha_rows["task"].to_numpy(str)
        self.level = np.fmax(floats(aha_rows["level"]), floats(no_aha_rows["level"]))
        self._task_codes = np.unique(self.task, return_inverse=True)[1]
        level_codes = np.unique(self.level, return_inverse=True)[1]
        self._cell_codes = level_codes * (self._task_codes.max(initial=0) + 1) + self._task_codes
        self._easier_half, self._harder_half = np.zeros((2, len(self.task)), bool)
        for task in np.unique(self.task):
            own = self.task == task
            levels = np.unique(self.level[own & np.isfinite(self.level)])
            if len(levels) > 1:
                self._easier_half |= own & (self.level < np.median(levels))
                self._harder_half |= own & (self.level > np.median(levels))

    def values(self, metric: Metric) -> tuple[FloatArray, FloatArray]:
        """The no-aha and the aha model's mean on each puzzle."""
        no_aha, aha = (ratio(sample.by_puzzle(metric.sums)) for sample in self._samples)
        return no_aha, aha

    def cells(self, values: FloatArray) -> dict[str, dict[float, BoolArray]]:
        """For each task, its puzzles at each level in rising order, where any has a value."""
        known = np.isfinite(values)
        return {
            str(task): {
                level: (self.task == task) & (self.level == level)
                for level in np.unique(self.level[known & (self.task == task) & np.isfinite(self.level)])
            }
            for task in np.unique(self.task[known])
        }

    def mean(self, values: FloatArray, among: BoolArray | bool = True) -> Interval:
        kept = values[among & np.isfinite(values)]
        return self._interval(mean_of(kept)) if len(kept) else Interval()

    def change(self, metric: Metric, among: BoolArray | bool = True) -> Interval:
        """The aha model's value minus the no-aha model's."""
        no_aha, aha = self._samples
        chosen = aha.puzzles[aha.firsts][np.broadcast_to(among, self.level.shape)]
        return _if_enough(difference(metric, no_aha.of_puzzles(chosen), aha, self._alpha))

    def slope(self, values: FloatArray, among: BoolArray | bool = True, span: float = np.inf) -> Interval:
        """Least-squares change per level, within tasks. `span` is how far two values can lie apart."""
        kept = among & np.isfinite(values) & np.isfinite(self.level)
        tasks = self._task_codes[kept]
        x, y = _centred(self.level[kept], tasks), _centred(values[kept], tasks)
        if not x.any():
            return Interval()
        has_levels = np.isin(tasks, tasks[x != 0])
        x, y = x[has_levels], y[has_levels]
        estimate = jackknife(ratio, np.column_stack([x * x, x * y]))
        if (x * x).max() > MAX_LEVERAGE * (x @ x):
            return Interval(float(estimate.value), n=len(x))
        steepest = span * np.abs(x).sum() / (2 * x @ x)
        return _if_enough(estimate.interval((-steepest, steepest), self._alpha))

    def more_bimodal(self, pooled: Metric) -> Interval:
        """The aha model's bimodality coefficient minus the no-aha model's."""
        no_aha, aha = self._centred_sums(pooled)
        both = (no_aha[:, 0] > 0) & (aha[:, 0] > 0)
        if not both.any():
            return Interval()
        return self._interval(
            jackknife(rasm.bimodality, aha[both]) - jackknife(rasm.bimodality, no_aha[both])
        )

    def skewness_change(self, pooled: Metric) -> tuple[Interval, Interval]:
        """|Skewness| at the harder levels minus the easier: the aha model's, and that minus the no-aha's."""
        no_aha, aha = self._centred_sums(pooled)
        used = (self._easier_half | self._harder_half) & (aha[:, 0] > 0)
        if not used.any():
            return Interval(), Interval()
        halves = np.column_stack([self._easier_half, self._harder_half])[:, :, np.newaxis]
        before, after = (
            jackknife(_skewness_step, (halves * sums[:, np.newaxis])[used]) for sums in (no_aha, aha)
        )
        return self._interval(after), self._interval(after - before)

    def _centred_sums(self, pooled: Metric) -> tuple[FloatArray, FloatArray]:
        """Power sums about the mean of each task and level, or a trend in the mean would pass for a shape."""
        centred = []
        for sample in self._samples:
            sums = sample.by_puzzle(pooled.sums)
            count, total = (np.bincount(self._cell_codes, sums[:, k])[self._cell_codes] for k in (0, 1))
            centred.append(rasm.shift(sums, total / np.maximum(count, 1)))
        return centred[0], centred[1]

    def _interval(self, estimate: Estimate) -> Interval:
        return _if_enough(estimate.interval(alpha=self._alpha))


def _if_enough(found: Interval) -> Interval:
    return found if found.n >= MIN_PUZZLES else replace(found, low=np.nan, high=np.nan)


def _centred(values: FloatArray, groups: np.ndarray) -> FloatArray:
    return values - np.bincount(groups, values)[groups] / np.bincount(groups)[groups]


def _skewness_step(sums: FloatArray) -> FloatArray:
    size = np.abs(rasm.skewness(sums))
    return size[..., 1] - size[..., 0]
