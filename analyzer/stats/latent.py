"""Difficulty in the hidden states, layer by layer, with its controls (§4.2, Figure 8)."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from analyzer.stats.intervals import ALPHA, SEED
from analyzer.stats.probe import Fold, length_r2, make_folds, probe_r2
from analyzer.stats.rasm import FloatArray
from analyzer.stats.samples import IntArray
from analyzer.stats.silhouette import silhouette, silhouettes

POOLED = "all"
# PC3 to PC5 are kept so that an interval can allow for PC2 turning towards them in another sample.
COMPONENTS = ["pc1", "pc2", "pc3", "pc4", "pc5"]
SHUFFLES = 399
# Variance below this share of the states' mean square is float32 rounding, not a direction.
NO_VARIANCE = 1e-12
DENSE_EIGEN_LIMIT = 300  # prompts; beyond it, Lanczos finds the few leading components sooner

SCORES = [
    *("silhouette_pc2", "silhouette_pc1", "chance_low", "chance_high", "silhouette_length"),
    *("silhouette_residual", "probe_r2", "probe_r2_length", "probe_r2_residual"),
    *("easy_range", "hard_range", "spread_easy", "spread_hard", "variance_pc1", "variance_pc2"),
]
LATENT_TYPES = {"model": "str", "task": "str", "layer": "int64", "n": "int64"} | dict.fromkeys(
    SCORES, "float64"
)
PROJECTION_TYPES = {"model": "str", "task": "str", "layer": "int16", "prompt": "int32", "family": "str"}
PROJECTION_TYPES |= {"level": "int64"} | dict.fromkeys(COMPONENTS, "float32")


@dataclass(frozen=True)
class _Prompts:
    """The prompts of one task, or of all, and what is the same for them at every layer."""

    rows: IntArray  # into the sorted prompts
    levels: IntArray
    lengths: FloatArray  # [prompts, tasks]: standardized within the prompt's own task, 0 in the others
    shuffled: IntArray  # [SHUFFLES, prompts]: the levels, shuffled within each task
    folds: list[Fold]


def empty_tables() -> tuple[pd.DataFrame, pd.DataFrame]:
    """`latent` and `projections` for a study without hidden states."""
    latent, projections = (pd.DataFrame(columns=list(t)).astype(t) for t in (LATENT_TYPES, PROJECTION_TYPES))
    return latent, projections


def analyze_states(
    model: str, states: FloatArray, tasks: ArrayLike, levels: ArrayLike, lengths: ArrayLike
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Scores for each layer and the prompts' principal components, pooled and for each task.

    `states` is [prompts, layers, width] and is read one layer at a time, so it may be a memory map.
    """
    if len(states) == 0:
        return empty_tables()
    tasks, levels, lengths = np.asarray(tasks, str), np.asarray(levels, np.int64), np.asarray(lengths, float)
    order, prompt_ids = _sort_prompts(states, tasks, levels, lengths)
    tasks, levels, lengths = tasks[order], levels[order], lengths[order]
    names = np.unique(tasks).tolist()
    members = {POOLED: np.arange(len(order))}
    if len(names) > 1:
        members |= {_task_label(name): np.flatnonzero(tasks == name) for name in names}
    groups = {task: _group(rows, tasks, levels, lengths, prompt_ids) for task, rows in members.items()}

    layers: dict[str, list[_Layer]] = {task: [] for task in groups}
    for layer in range(states.shape[1]):
        gram, noise = _inner_products(states[order, layer])
        for task, prompts in groups.items():
            layers[task].append(_analyze_layer(gram[np.ix_(prompts.rows, prompts.rows)], noise, prompts))
    if len(names) == 1 and names != [POOLED]:
        groups[names[0]], layers[names[0]] = groups[POOLED], layers[POOLED]

    latent = [_score_table(layers[task], prompts).assign(task=task) for task, prompts in groups.items()]
    projections = [
        pd.DataFrame(found.components, columns=COMPONENTS)
        .assign(task=task, layer=layer, prompt=order[p.rows], family=tasks[p.rows], level=p.levels)
        .sort_values("prompt")
        for task, p in groups.items()
        for layer, found in enumerate(layers[task])
        if found.scores
    ]
    return _joined(latent, model, LATENT_TYPES), _joined(projections, model, PROJECTION_TYPES)


@dataclass(frozen=True)
class _Layer:
    scores: dict[str, float]  # empty if the states do not vary
    components: FloatArray
    chance: FloatArray  # silhouette_pc2 for each shuffle


def _task_label(name: str) -> str:
    return f"{name} (task)" if name == POOLED else name


def _sort_prompts(
    states: FloatArray, tasks: np.ndarray, levels: IntArray, lengths: FloatArray
) -> tuple[IntArray, IntArray]:
    """An order that depends on the prompts alone, and ids in that order, equal for copies of a prompt."""
    last = np.nan_to_num(states[:, -1], posinf=0, neginf=0)
    fingerprint = (last * np.random.default_rng(SEED).standard_normal(last.shape[1])).sum(axis=1)
    order = np.lexsort((fingerprint, lengths, levels, tasks))
    keys = np.column_stack([fingerprint, lengths, levels])[order]
    is_copy = np.isclose(keys[1:], keys[:-1], rtol=0, atol=1e-5 * fingerprint.std()).all(axis=1)
    return order, np.append(0, np.cumsum(~is_copy))


def _group(
    rows: IntArray, tasks: np.ndarray, levels: IntArray, lengths: FloatArray, ids: IntArray
) -> _Prompts:
    tasks, levels, lengths = tasks[rows], levels[rows], lengths[rows]
    names = np.unique(tasks)
    standardized = np.zeros((len(rows), len(names)))
    shuffled = np.tile(levels, (SHUFFLES, 1))
    rng = np.random.default_rng(SEED)
    for column, name in enumerate(names):
        own = tasks == name
        standardized[own, column] = (lengths[own] - lengths[own].mean()) / (lengths[own].std() or 1)
        shuffled[:, own] = rng.permuted(shuffled[:, own], axis=1)
    return _Prompts(rows, levels, standardized, shuffled, make_folds(levels, ids[rows]))


def _inner_products(layer: FloatArray) -> tuple[FloatArray, float]:
    """The centred states' inner products, and the variance that rounding alone could cause."""
    states = layer.astype(np.float64)
    if not np.isfinite(states).all():
        return np.zeros((len(states), len(states))), 0.0
    noise = NO_VARIANCE * float(np.vdot(states, states)) / len(states)
    states -= states.mean(axis=0)
    return states @ states.T, noise


def _analyze_layer(gram: FloatArray, noise: float, prompts: _Prompts) -> _Layer:
    levels = prompts.levels
    gram = _regress_out(gram, np.ones((len(gram), 1)))
    components = _principal_components(gram, noise)
    if np.isnan(components).all():
        return _Layer({}, components, np.full(SHUFFLES, np.nan))
    components *= np.where((levels - levels.mean()) @ components < 0, -1, 1)  # harder is positive
    pc1, pc2 = components[:, 0], components[:, 1]
    residual_pc2 = _principal_components(_regress_out(gram, prompts.lengths), noise)[:, 1]
    spreads = {
        level: pc2[levels == level].std(ddof=1) for level in np.unique(levels) if (levels == level).sum() > 1
    }
    r2, residual_r2 = probe_r2(gram, prompts.lengths, levels, prompts.folds)
    scores = {
        "silhouette_pc2": silhouette(pc2, levels),
        "silhouette_pc1": silhouette(pc1, levels),
        "silhouette_residual": silhouette(residual_pc2, levels),
        "probe_r2": r2,
        "probe_r2_residual": residual_r2,
        "easy_range": -pc2.min(),
        "hard_range": pc2.max(),
        "spread_easy": spreads.get(levels.min(), np.nan),
        "spread_hard": spreads.get(levels.max(), np.nan),
        "variance_pc1": pc1 @ pc1 / np.trace(gram),
        "variance_pc2": pc2 @ pc2 / np.trace(gram),
        **{f"spread_level_{level}": spread for level, spread in spreads.items()},
    }
    return _Layer(scores, components, silhouettes(pc2, prompts.shuffled))


def _regress_out(gram: FloatArray, design: FloatArray) -> FloatArray:
    """The inner products of the states' least-squares residuals on `design`."""
    solver = np.linalg.pinv(design)
    gram = gram - design @ (solver @ gram)
    gram -= (gram @ solver.T) @ design.T
    return gram


def _principal_components(gram: FloatArray, noise: float) -> FloatArray:
    """[prompts, COMPONENTS]: exact PCA scores from centred inner products; NaN beyond the states' rank."""
    n, wanted = len(gram), len(COMPONENTS)
    scores = np.full((n, wanted), np.nan)
    if np.trace(gram) <= n * noise:
        return scores
    if n <= DENSE_EIGEN_LIMIT:
        values, vectors = np.linalg.eigh(gram)
    else:
        from scipy.sparse.linalg import eigsh  # slow to import, and small studies never need it

        values, vectors = eigsh(gram, wanted, which="LA", tol=1e-10, v0=np.random.default_rng(SEED).random(n))
    leading = np.argsort(-values)[:wanted]
    leading = leading[values[leading] > n * noise]
    scores[:, : len(leading)] = vectors[:, leading] * np.sqrt(values[leading])
    return scores


def _score_table(layers: list[_Layer], prompts: _Prompts) -> pd.DataFrame:
    """The layers' scores, beside the controls that are the same for all of them."""
    frame = pd.DataFrame([layer.scores for layer in layers], index=range(len(layers)))
    # The extremes over the layers of each shuffle make a band that holds for all layers at once.
    chance = np.array([layer.chance for layer in layers])
    tail = int(ALPHA / 2 * (SHUFFLES + 1))
    controls = {
        "chance_low": np.sort(np.fmin.reduce(chance))[tail - 1],
        "chance_high": np.sort(np.fmax.reduce(chance))[-tail],
        "silhouette_length": silhouette(prompts.lengths.sum(axis=1), prompts.levels),
        "probe_r2_length": length_r2(prompts.lengths, prompts.levels, prompts.folds),
    }
    scored = np.array([bool(layer.scores) for layer in layers])
    controls_by_layer = {name: np.where(scored, value, np.nan) for name, value in controls.items()}
    return frame.assign(layer=frame.index, n=len(prompts.rows), **controls_by_layer)


def _joined(parts: list[pd.DataFrame], model: str, types: dict[str, str]) -> pd.DataFrame:
    frame = (pd.concat(parts, ignore_index=True) if parts else pd.DataFrame()).assign(model=model)
    return frame.reindex(columns=[*types, *(name for name in frame if name not in types)]).astype(types)
