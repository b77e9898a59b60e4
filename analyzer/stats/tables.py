"""Every table of statistics, from the tables of responses and sentences."""

from collections.abc import Sequence

import pandas as pd

from analyzer.stats.aggregates import aggregate_table
from analyzer.stats.checkpoints import checkpoint_table
from analyzer.stats.comparisons import not_comparable, paired_differences
from analyzer.stats.distributions import probability_by_position, rasm_density, uncertain_sentences
from analyzer.stats.metrics import summary_metrics
from analyzer.stats.openers import opener_table
from analyzer.stats.pairs import find_pairs
from analyzer.stats.reflection import reflection_table
from analyzer.stats.samples import Samples, Sentences
from analyzer.stats.verdicts import claims_table


def compute_tables(
    *,
    models: pd.DataFrame,
    traces: pd.DataFrame,
    responses: pd.DataFrame,
    sentences: pd.DataFrame,
    projections: pd.DataFrame,
    pairs: Sequence[tuple[str, str]] = (),
) -> dict[str, pd.DataFrame]:
    """The tables that docs/outputs.md describes. `pairs` names further (no-aha, aha) models to compare."""
    all_pairs = find_pairs(models, traces, pairs)
    samples = Samples(traces, models["model"].tolist())
    counted = Sentences(traces, sentences)
    metrics = summary_metrics(traces, counted)
    overall = aggregate_table(samples, ["model", "task"], metrics)
    marks = not_comparable(traces)
    keys = zip(overall["model"], overall["task"], strict=True)
    overall["not_comparable"] = pd.Series([marks[key] for key in keys], dtype="str")
    return {
        "pairs": all_pairs,
        "summary": aggregate_table(samples, ["model", "task", "level"], metrics),
        "overall": overall,
        "differences": paired_differences(samples, traces, all_pairs, metrics),
        "openers": opener_table(samples, counted, all_pairs),
        "uncertain_sentences": uncertain_sentences(samples, counted, responses),
        "positions": probability_by_position(samples, counted),
        "rasm_density": rasm_density(samples, counted),
        "claims": claims_table(samples, counted, traces, projections, all_pairs, metrics),
        "reflection": reflection_table(samples, traces, metrics),
        "checkpoints": checkpoint_table(models, overall),
    }
