"""Does difficulty blur or sharpen with depth? The trend of the silhouettes, with an interval (§4.2)."""

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from analyzer.stats.intervals import SEED, Interval
from analyzer.stats.latent import COMPONENTS, POOLED
from analyzer.stats.rasm import FloatArray
from analyzer.stats.samples import IntArray
from analyzer.stats.silhouette import silhouette

HALF_SAMPLES = 60
MIN_PER_LEVEL = 4  # a half sample needs two prompts of a level for a silhouette


def depth_trends(projections: pd.DataFrame, no_aha: str, aha: str, alpha: float) -> tuple[Interval, Interval]:
    """Both models' trends, if their components were found on the same tasks and levels."""
    first, second = (projections[projections["model"] == name] for name in (no_aha, aha))
    cells = [set(rows.groupby(["family", "level"], observed=True).groups) for rows in (first, second)]
    if cells[0] != cells[1]:
        return Interval(), Interval()
    return depth_trend(first, alpha), depth_trend(second, alpha)


def depth_trend(projections: pd.DataFrame, alpha: float) -> Interval:
    """The change in PC2's silhouette from the first layer to the last, along the least-squares line.

    With a single task it is PC1's, since no component is then spent on telling tasks apart.

    The interval comes from random halves of the prompts, whose scatter about the whole estimates the
    whole's own error. (A bootstrap would put copies of a prompt at distance 0.) Each half finds its
    own PC2 among the leading components, so an axis that is ill-determined widens the interval.
    """
    rows = projections[(projections["task"] == POOLED) & projections["pc2"].notna()]
    rows = rows.sort_values(["layer", "prompt"])
    layers = np.unique(rows["layer"])
    if len(layers) < 2:
        return Interval()
    scores = rows.filter(COMPONENTS).fillna(0).to_numpy(np.float64)
    scores = scores.reshape(len(layers), -1, scores.shape[1])
    prompts = rows.iloc[: scores.shape[1]]
    levels = prompts["level"].to_numpy(np.int64)
    axis = min(prompts["family"].nunique() - 1, 1)
    depth = (layers - layers.mean()) / np.ptp(layers)
    weights = depth / (depth @ depth)
    value = float(weights @ [silhouette(layer[:, axis], levels) for layer in scores])
    if np.median(np.unique(levels, return_counts=True)[1]) < MIN_PER_LEVEL:
        return Interval(value, n=len(levels))

    # Prompt numbers follow the order of the input, which must not decide the halves.
    order = np.lexsort((np.abs(scores[-1, :, axis]), levels))
    strata = prompts.groupby(["family", "level"], observed=True).ngroup().to_numpy()[order]
    rng = np.random.default_rng(SEED)
    halves = [order[np.lexsort((rng.random(len(order)), strata))[k % 2 :: 2]] for k in range(HALF_SAMPLES)]
    trends = np.array(
        [weights @ _refitted_silhouettes(scores[:, half], levels[half], axis) for half in halves]
    )
    error = np.sqrt(np.mean((trends - value) ** 2))
    reach = stdtrit(min(HALF_SAMPLES, len(levels) // 2 - 1), 1 - alpha / 2) * error if error > 0 else np.nan
    return Interval(value, value - reach, value + reach, len(levels))


def _refitted_silhouettes(scores: FloatArray, levels: IntArray, axis: int) -> list[float]:
    """For each layer of [layers, prompts, components], the silhouette on these prompts' own component."""
    centred = scores - scores.mean(axis=1, keepdims=True)
    direction = np.linalg.eigh(centred.mT @ centred).eigenvectors[:, :, -1 - axis, np.newaxis]
    return [silhouette(component, levels) for component in (centred @ direction)[..., 0]]
