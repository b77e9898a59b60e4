"""One puzzle's row of the harness's results table, from the analyzer's own measurements."""

import math
from collections.abc import Sequence
from statistics import fmean
from typing import Any

# Each metric's column in `analyzer.measurement.Measurement.row`.
COLUMNS = {
    "acc": "correct",
    "cut_off": "cut_off",
    "no_answer": "no_answer",
    "language_mixing": "language_mixing",
    "language_repetition": "language_repetition",
    "path_repetition": "path_repetition",
}


def puzzle_metrics(repeats: Sequence[dict[str, Any]]) -> dict[str, float]:
    """Means over a puzzle's repeats. What is unknown is NaN, which the harness carries into every mean."""
    metrics = {}
    if any(row["reasoning_stripped"] for row in repeats):
        metrics["reflection_rate"] = math.nan
    # An empty response has no rate, and must not take the other responses' with it.
    elif rates := [row["reflection_rate"] for row in repeats if row["reflection_rate"] is not None]:
        metrics["reflection_rate"] = fmean(rates)
    for name, column in COLUMNS.items():
        metrics[name] = fmean(math.nan if row.get(column) is None else row[column] for row in repeats)
    # Last comes one that every puzzle has: lm-eval 0.4.12 weights a task by its last metric's count.
    return metrics | {"pass@k": float(any(row["correct"] for row in repeats))}
