"""Confidence intervals with the puzzle as the unit.

Every statistic is reduced to its value and each puzzle's influence on it. One bootstrap then serves
means, ratios, moments and slopes, and a paired difference is a difference of influences.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
from scipy.special import ndtri, stdtrit

from analyzer.stats.rasm import FloatArray

Statistic = Callable[[FloatArray], FloatArray]
Bounds = tuple[float, float]

ALPHA = 0.05
SEED = 0
RESAMPLES = 1999
# Beyond this many, puzzles are resampled in random bundles, which bounds time and memory.
MAX_UNITS = 1000
# A resample that misses the few puzzles with an event has no spread and an infinite t. With this
# floor under its standard error, the limits for one to three events come close to Poisson's.
MIN_ERROR_RATIO = 1 / 3
# A standard error below this, relative to the value or to 1, is the rounding of float32 scores.
NO_SPREAD = 1e-7

UNBOUNDED: Bounds = (-np.inf, np.inf)
POSITIVE: Bounds = (0.0, np.inf)
SHARE: Bounds = (0.0, 1.0)


@dataclass(frozen=True)
class Interval:
    value: float = np.nan
    low: float = np.nan
    high: float = np.nan
    n: int = 0

    def at_least(self, other: "Interval") -> "Interval":
        """This interval, widened to hold the other's limits."""
        return replace(self, low=min(self.low, other.low), high=max(self.high, other.high))


@dataclass(frozen=True)
class Estimate:
    """One statistic, or several side by side, from the same puzzles."""

    value: FloatArray  # scalar, or [statistics]
    influence: FloatArray  # [puzzles] or [puzzles, statistics]: jackknife pseudo-values, centred

    def __sub__(self, other: "Estimate") -> "Estimate":
        return Estimate(self.value - other.value, self.influence - other.influence)

    def interval(self, bounds: Bounds = UNBOUNDED, alpha: float = ALPHA) -> Interval:
        low, high = self.limits(bounds, alpha)
        return Interval(float(self.value), low.item(), high.item(), len(self.influence))

    def limits(self, bounds: Bounds = UNBOUNDED, alpha: float = ALPHA) -> tuple[FloatArray, FloatArray]:
        """Studentized bootstrap limits, on neither side closer than Student's t puts them.

        Where the puzzles show no spread, the limits are those that the bounds allow, or NaN.
        """
        n = len(self.influence)
        value = np.atleast_1d(self.value)
        influence = self.influence.reshape(n, -1)
        error = np.sqrt((influence**2).sum(axis=0) / max(n * (n - 1), 1))
        varies = error > NO_SPREAD * np.maximum(np.abs(value), 1)
        low, high = _limits_without_spread(value, n, bounds, alpha)
        if varies.any():
            below, above = _critical_values(influence[:, varies], alpha)
            low[varies] = value[varies] - below * error[varies]
            high[varies] = value[varies] + above * error[varies]
        return np.clip(low, *bounds), np.clip(high, *bounds)


def ratio(sums: FloatArray) -> FloatArray:
    """The mean, from (count, total) along the last axis; NaN for a count of 0."""
    return sums[..., 1] / np.where(sums[..., 0] > 0, sums[..., 0], np.nan)


def jackknife(statistic: Statistic, sums: FloatArray) -> Estimate:
    """`statistic` of the total of `sums`, which has a row for each puzzle."""
    total = sums.sum(axis=0)
    left_out = statistic(total - sums)
    return Estimate(statistic(total), (len(sums) - 1) * (left_out.mean(axis=0) - left_out))


def mean_of(values: FloatArray) -> Estimate:
    """The mean of one value for each puzzle."""
    mean = values.mean(axis=0)
    return Estimate(mean, values - mean)


def wilson(successes: float, n: float, alpha: float = ALPHA) -> Interval:
    """Wilson's score interval for `n` independent yes-or-no outcomes."""
    z = ndtri(1 - alpha / 2)
    share = successes / n
    centre = (successes + z**2 / 2) / (n + z**2)
    reach = z * np.sqrt(successes * (1 - share) + z**2 / 4) / (n + z**2)
    return Interval(share, np.clip(centre - reach, 0, share), np.clip(centre + reach, share, 1), round(n))


def effective_size(shares: FloatArray, alpha: float = ALPHA) -> float:
    """How many single yes-or-no outcomes would give a mean as precise as that of these puzzles' shares.

    As in Agresti and Coull's interval, z²/2 made-up puzzles at 0 and as many at 1 enter the variance. Shares
    that are all 0 or 1 are worth exactly their number.
    """
    added = ndtri(1 - alpha / 2) ** 2 / 2
    mean, mean_square = (((shares**power).sum() + added) / (len(shares) + 2 * added) for power in (1, 2))
    return float(len(shares) * mean * (1 - mean) / (mean_square - mean**2))


def paired_yes_no(changes: FloatArray, alpha: float = ALPHA) -> Interval:
    """The mean of paired changes between −1 and 1, after Bonett and Price.

    They add one made-up change in each direction. z²/4 is the same at 95% and holds at stricter levels.
    """
    z = ndtri(1 - alpha / 2)
    added = z**2 / 2
    n = len(changes) + added
    centre = changes.sum() / n
    reach = z * np.sqrt((((changes**2).sum() + added) / n - centre**2) / n)
    value = float(changes.mean())
    return Interval(
        value, np.clip(centre - reach, -1, value), np.clip(centre + reach, value, 1), len(changes)
    )


def _limits_without_spread(
    value: FloatArray, n: int, bounds: Bounds, alpha: float
) -> tuple[FloatArray, FloatArray]:
    """If n puzzles agree, a share of all puzzles up to Wilson's limit for 0 of n could be anywhere."""
    if not np.isfinite(bounds).all():
        return np.full(len(value), np.nan), np.full(len(value), np.nan)
    unseen = wilson(0, n, alpha).high
    return value + unseen * (bounds[0] - value), value + unseen * (bounds[1] - value)


def _critical_values(influence: FloatArray, alpha: float) -> tuple[FloatArray, FloatArray]:
    """How many standard errors the interval reaches below and above the value, for each column."""
    student = stdtrit(len(influence) - 1, 1 - alpha / 2)
    units = _bundled(influence).T
    n = units.shape[1]
    weights = _resampling_weights(n)
    means = units @ weights
    floor = MIN_ERROR_RATIO**2 * (units**2).mean(axis=1, keepdims=True)
    variances = np.maximum(units**2 @ weights - means**2, floor + np.finfo(float).tiny)
    pivots = np.sort(means / np.sqrt(variances / (n - 1)), axis=1)
    tail = max(int(alpha / 2 * (RESAMPLES + 1)), 1)
    return np.maximum(pivots[:, -tail], student), np.maximum(-pivots[:, tail - 1], student)


def _bundled(influence: FloatArray) -> FloatArray:
    if len(influence) <= MAX_UNITS:
        return influence
    shuffled = np.random.default_rng(SEED).permutation(influence)
    return np.add.reduceat(shuffled, np.arange(MAX_UNITS) * len(influence) // MAX_UNITS)


@lru_cache(maxsize=8)
def _resampling_weights(n: int) -> FloatArray:
    """[n, RESAMPLES]: each unit's share of each resample. It depends on n alone, so no row moves another."""
    draws = np.random.default_rng(SEED).integers(n, size=(n, RESAMPLES))
    cells = draws * RESAMPLES + np.arange(RESAMPLES)
    return np.bincount(cells.ravel(), minlength=n * RESAMPLES).reshape(n, RESAMPLES) / n
