"""Silhouettes in one dimension, fast enough to shuffle the levels at every layer (§4.2)."""

import numpy as np

from analyzer.stats.rasm import FloatArray
from analyzer.stats.samples import IntArray

TIE = 1e-12  # of the points' range: rounding leaves tied points this far apart


def silhouettes(points: FloatArray, labelings: IntArray) -> FloatArray:
    """Mean of (b − a) / max(a, b) for each row of `labelings` (Rousseeuw, 1987).

    a is a point's mean distance to the rest of its level and b to the nearest other level; a point
    alone in its level scores 0. Every row holds the same levels in some order. NaN where the score is
    undefined: one level, a level for each point, or points that are all the same.

    Once the points are sorted, the distances to a level add up from running counts and sums.
    """
    levels, sizes = np.unique(labelings[0], return_counts=True)
    if not 2 <= len(levels) < len(points) or not np.ptp(points) > 0:
        return np.full(len(labelings), np.nan)
    order = np.argsort(points)
    x = points[order].astype(np.float64) - np.mean(points, dtype=np.float64)
    labelings = labelings[:, order]
    span = x[-1] - x[0]
    own = np.zeros(labelings.shape)
    nearest = np.full(labelings.shape, span)
    # Multiplying by the mask is several times faster than choosing by it.
    for level, size in zip(levels, sizes, strict=True):
        member = (labelings == level).astype(np.float64)
        sum_below = (member * x).cumsum(axis=1)
        distance = x * (2 * member.cumsum(axis=1) - size) + (sum_below[:, -1:] - 2 * sum_below)
        own += member * distance / max(size - 1, 1)
        np.minimum(nearest, distance / size + member * span, out=nearest)
    scale = np.maximum(own, nearest)
    scored = (scale > TIE * span) & ~np.isin(labelings, levels[sizes == 1])
    return np.divide(nearest - own, scale, out=np.zeros_like(scale), where=scored).mean(axis=1)


def silhouette(points: FloatArray, levels: IntArray) -> float:
    return float(silhouettes(points, levels[np.newaxis])[0])
