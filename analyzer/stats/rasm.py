"""The Reasoning-Anthropomorphic Separation Metric and the shape of its distribution (§4.1, B.2).

The moments are functions of power sums, (n, Σx, Σx², Σx³, Σx⁴) along the last axis. Sums add up
over responses and puzzles, so an interval never has to go back to the sentences.
"""

from math import comb

import numpy as np
from numpy.typing import NDArray

FloatArray = NDArray[np.floating]

EPSILON = 1e-10  # the paper's
POWERS = 5
# A variance this far below the mean square is the rounding error of the power sums.
VARIANCE_FLOOR = 1e-9

DENSITY_POINTS = 256
BINS_PER_POINT = 16  # keeps the binned estimate within 0.1% of the exact one's peak
KERNEL_REACH = 4  # bandwidths; the Gaussian has 6e-5 of its mass beyond


def rasm(p_aha: FloatArray, p_reasoning: FloatArray) -> FloatArray:
    """Log odds of an anthropomorphic opener against a reasoning one: ln(P_A + ε) − ln(P_R + ε) (§4.1).

    Positive where the model leans to "Wait", negative where it leans to "Therefore".
    """
    return np.log(p_aha + EPSILON) - np.log(p_reasoning + EPSILON)


def density(values: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Grid and Gaussian KDE with Scott's bandwidth, s · n^(−1/5) (Figure 7). Empty if nothing varies."""
    values = np.asarray(values, dtype=np.float64)
    if len(values) < 2 or values.min() == values.max():
        return np.empty(0), np.empty(0)
    bandwidth = values.std(ddof=1) * len(values) ** -0.2
    margin = KERNEL_REACH * bandwidth
    bins = (DENSITY_POINTS - 1) * BINS_PER_POINT + 1
    grid, step = np.linspace(values.min() - margin, values.max() + margin, bins, retstep=True)
    # Each value is shared between its two nearest bins.
    to_right, left = np.modf((values - grid[0]) / step)
    index = left.astype(np.intp)
    mass = np.bincount(index, 1 - to_right, bins) + np.bincount(index + 1, to_right, bins)
    reach = int(margin / step)
    kernel = np.exp(-0.5 * (np.arange(-reach, reach + 1) * step / bandwidth) ** 2)
    smooth = np.convolve(mass, kernel / kernel.sum(), mode="same") / (len(values) * step)
    return grid[::BINS_PER_POINT], smooth[::BINS_PER_POINT]


def shift(sums: FloatArray, offset: FloatArray | float) -> FloatArray:
    """The power sums of x − offset, from those of x."""
    shifted = [
        sum(comb(power, k) * sums[..., k] * (-offset) ** (power - k) for k in range(power + 1))
        for power in range(POWERS)
    ]
    return np.stack(shifted, axis=-1)


def skewness(sums: FloatArray) -> FloatArray:
    """Bias-corrected skewness g = √(n(n−1)) / (n−2) · m₃ / m₂^1.5 (Figure 9)."""
    n, m2, m3, _ = _central_moments(sums, at_least=3)
    return np.sqrt(n * (n - 1)) / (n - 2) * m3 / m2**1.5


def kurtosis(sums: FloatArray) -> FloatArray:
    """Bias-corrected excess kurtosis k = (n−1) / ((n−2)(n−3)) · ((n+1) m₄ / m₂² − 3(n−1)) (Figure 9)."""
    n, m2, _, m4 = _central_moments(sums, at_least=4)
    return (n - 1) / ((n - 2) * (n - 3)) * ((n + 1) * m4 / m2**2 - 3 * (n - 1))


def bimodality(sums: FloatArray) -> FloatArray:
    """Bimodality coefficient (g² + 1) / (k + 3(n−1)² / ((n−2)(n−3))) (Figure 9).

    A uniform distribution has 5/9; more hints at two modes.
    """
    n, *_ = _central_moments(sums, at_least=4)
    return (skewness(sums) ** 2 + 1) / (kurtosis(sums) + 3 * (n - 1) ** 2 / ((n - 2) * (n - 3)))


def _central_moments(sums: FloatArray, at_least: int) -> tuple[FloatArray, ...]:
    """n, m₂, m₃ and m₄; NaN where there are too few values or they are all the same."""
    n = np.where(sums[..., 0] >= at_least, sums[..., 0], np.nan)
    central = shift(sums, sums[..., 1] / n)
    varies = central[..., 2] > VARIANCE_FLOOR * sums[..., 2]
    return n, np.where(varies, central[..., 2], np.nan) / n, central[..., 3] / n, central[..., 4] / n
