"""Does reflection help? Accuracy with and without it, and what it did to the candidate answers."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from analyzer.stats.aggregates import Metric, aggregate_table
from analyzer.stats.intervals import SHARE, ratio
from analyzer.stats.samples import Samples, floats

OUTCOMES = ("fixed", "broke", "unchanged")


def reflection_table(samples: Samples, traces: pd.DataFrame, metrics: Mapping[str, Metric]) -> pd.DataFrame:
    """A correlation, not an effect: within a level, the harder puzzles draw more reflection."""
    whole = ~traces["reasoning_stripped"].to_numpy(bool)
    correct = floats(traces["correct"])
    reflection_rate = ratio(metrics["reflection_rate"].sums)
    searched = whole & traces["n_candidates"].notna().to_numpy()

    def if_searched(column: str) -> np.ndarray:
        return np.where(searched, floats(traces[column]), np.nan)

    first_correct = if_searched("first_correct_at")
    counts = {name: np.nan_to_num(if_searched(f"reflections_{name}")) for name in OUTCOMES}
    judged = sum(counts.values())
    columns = {
        "accuracy_with_reflection": Metric.rate(np.where(reflection_rate > 0, correct, np.nan)),
        "accuracy_without_reflection": Metric.rate(np.where(reflection_rate == 0, correct, np.nan)),
        "found_correct": Metric.rate(np.where(searched, np.isfinite(first_correct), np.nan)),
        "first_correct_position": Metric.mean(
            first_correct / np.maximum(floats(traces["n_chars"]), 1), SHARE
        ),
        "share_after_first_correct": Metric.mean(if_searched("share_after_first_correct"), SHARE),
        **{
            name: Metric(np.column_stack([judged, count]), SHARE, yes_no=True)
            for name, count in counts.items()
        },
    }
    return aggregate_table(samples, ["model", "task", "level"], columns)
