"""A cross-validated linear probe: can the level be read from the states along any axis?

It is ridge regression on the states' inner products, so its cost does not grow with the model's
width. Weights, penalty, intercept and the fit of prompt length all come from the training fold.
"""

from collections.abc import Iterator

import numpy as np

from analyzer.stats.intervals import SEED
from analyzer.stats.rasm import FloatArray
from analyzer.stats.samples import IntArray

FOLDS = 5
MIN_PROMPTS = 2 * FOLDS
MAX_TRAINING = 800  # a fit's time is cubic in this, and a study needs thousands of fits
PENALTIES = np.logspace(-6, 4, 11)  # times the mean squared length of a centred state

Fold = tuple[IntArray, IntArray]  # training rows, held-out rows


def make_folds(levels: IntArray, prompt_ids: IntArray) -> list[Fold]:
    """Folds with equal shares of each level. Copies of a prompt share an id, and so a fold."""
    ids, first = np.unique(prompt_ids, return_index=True)
    if len(ids) < MIN_PROMPTS or np.ptp(levels) == 0:
        return []
    rng = np.random.default_rng(SEED)
    order = np.lexsort((rng.random(len(ids)), levels[first]))
    fold_of_id = np.argsort(order) % FOLDS
    fold = fold_of_id[np.searchsorted(ids, prompt_ids)]
    return [
        (rng.permutation(first[fold_of_id != k])[:MAX_TRAINING], np.flatnonzero(fold == k))
        for k in range(FOLDS)
    ]


def length_r2(lengths: FloatArray, levels: IntArray, folds: list[Fold]) -> float:
    """Held-out R² of least squares on `lengths`, which has a column for each task."""
    design = np.column_stack([np.ones(len(levels)), lengths])
    predicted = np.full(len(levels), np.nan)
    for train, test in folds:
        predicted[test] = design[test] @ np.linalg.lstsq(design[train], levels[train])[0]
    return _r2(levels, predicted)


def probe_r2(
    gram: FloatArray, lengths: FloatArray, levels: IntArray, folds: list[Fold]
) -> tuple[float, float]:
    """Held-out R² from the states, and from what is left of them once `lengths` is regressed out."""
    intercept = np.ones((len(levels), 1))
    designs = [intercept, np.column_stack([intercept, lengths])]
    predicted = np.full((len(designs), len(levels)), np.nan)
    for train, test in folds:
        predicted[:, test] = list(_predict(gram, designs, levels, train, test))
    return _r2(levels, predicted[0]), _r2(levels, predicted[1])


def _predict(
    gram: FloatArray, designs: list[FloatArray], levels: IntArray, train: IntArray, test: IntArray
) -> Iterator[FloatArray]:
    """The held-out levels, from the states' residuals on each design."""
    kernel, cross = gram[np.ix_(train, train)], gram[np.ix_(test, train)]
    scale = np.trace(kernel) / len(train) - kernel.mean()
    values, vectors = np.linalg.eigh(kernel)
    # If the training states are all the same, any penalty gives the same answer.
    inverses = 1 / (np.maximum(values, 0) + PENALTIES[:, np.newaxis] * max(scale, 1e-6 * gram.max()))
    for design in designs:
        weights = _dual_weights(vectors, inverses, design[train], levels[train])
        explained = design[test] @ np.linalg.lstsq(design[train], kernel @ weights)[0]
        yield levels[train].mean() + cross @ weights - explained


def _dual_weights(
    vectors: FloatArray, inverses: FloatArray, design: FloatArray, target: IntArray
) -> FloatArray:
    """Ridge weights with `design` unpenalized, at the penalty with the least leave-one-out error.

    With H = (K + λI)⁻¹ and P = H − HZ(ZᵀHZ)⁺ZᵀH, the weights are Py and the errors (Py)ᵢ / Pᵢᵢ.
    `inverses` holds the eigenvalues of H for each λ.
    """
    solved = vectors @ (inverses[:, :, np.newaxis] * (vectors.T @ np.column_stack([design, target])))
    h_design, h_target = solved[..., :-1], solved[..., -1:]
    gain = h_design @ np.linalg.pinv(design.T @ h_design, rtol=1e-12, hermitian=True)
    weights = (h_target - gain @ (design.T @ h_target))[..., 0]
    h_diagonal = inverses @ (vectors**2).T
    # A prompt that the design fits by itself has weight 0 and Pᵢᵢ = 0.
    diagonal = np.maximum(h_diagonal - (gain * h_design).sum(axis=-1), 1e-9 * h_diagonal)
    return weights[((weights / diagonal) ** 2).sum(axis=1).argmin()]


def _r2(levels: IntArray, predicted: FloatArray) -> float:
    """1 − residual / total sum of squares; NaN without predictions."""
    total = ((levels - levels.mean()) ** 2).sum()
    return float(1 - ((levels - predicted) ** 2).sum() / total) if total > 0 else np.nan
