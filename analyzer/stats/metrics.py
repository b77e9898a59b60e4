"""The metrics of the summary. A new one needs one line here."""

import numpy as np
import pandas as pd

from analyzer.stats import rasm
from analyzer.stats.aggregates import Metric
from analyzer.stats.intervals import POSITIVE, SHARE, ratio
from analyzer.stats.samples import BoolArray, Sentences, floats

COLLAPSE_KINDS = ("language_mixing", "language_repetition", "path_repetition")
BEFORE_LOOP = "_before_loop"
MIN_KURTOSIS = -6.0  # of the bias-corrected estimate, reached by two pairs of equal values


def response_metrics(traces: pd.DataFrame) -> dict[str, Metric]:
    """Outcome, length and collapse (§3.3)."""
    stripped = traces["reasoning_stripped"].to_numpy(bool)

    def if_whole(column: str) -> rasm.FloatArray:
        return np.where(stripped, np.nan, floats(traces[column]))

    kinds = {kind: if_whole(kind) for kind in COLLAPSE_KINDS}
    flags = np.column_stack(list(kinds.values()))
    collapse = np.where((flags == 1).any(axis=1), 1.0, flags.max(axis=1))
    return {
        "accuracy": Metric.rate(floats(traces["correct"])),
        "cut_off": Metric.rate(floats(traces["cut_off"])),
        "no_answer": Metric.rate(floats(traces["no_answer"])),
        **{name: Metric.mean(if_whole(name), POSITIVE) for name in ("n_chars", "n_tokens", "n_sentences")},
        **{kind: Metric.rate(outcomes) for kind, outcomes in kinds.items()},
        "collapse": Metric.rate(collapse),
        "wasted_share": Metric.mean(if_whole("wasted_share"), SHARE),
    }


def sentence_metrics(sentences: Sentences, keep: BoolArray) -> dict[str, Metric]:
    """Openers (§3.1), uncertainty (§3.2) and RASM (§4.1) over the kept sentences.

    A plain name is the mean of the responses' means. The paper pools all sentences, as `_pooled` and
    the moments do.
    """

    def response_means(values: np.ndarray, among: BoolArray = keep) -> rasm.FloatArray:
        return ratio(sentences.power_sums(values, among))

    prob_sums = sentences.power_sums(sentences.score("prob"), keep)
    rasm_sums = sentences.power_sums(sentences.score("rasm"), keep, rasm.POWERS)
    on_words = keep & sentences.flag("starts_with_word")
    coverage = sentences.score("p_aha") + sentences.score("p_reasoning")
    return {
        "aha_opener_rate": Metric.mean(response_means(sentences.flag("aha_opener")), SHARE),
        "reflection_rate": Metric.mean(response_means(sentences.flag("reflection")), SHARE),
        "prob": Metric.mean(ratio(prob_sums), SHARE),
        "logprob": Metric.mean(response_means(sentences.score("logprob")), (-np.inf, 0.0)),
        "entropy": Metric.mean(response_means(sentences.score("entropy")), POSITIVE),
        "rasm": Metric.mean(ratio(rasm_sums)),
        "rasm_word": Metric.mean(response_means(sentences.score("rasm"), on_words)),
        "coverage": Metric.mean(response_means(coverage), SHARE),
        "prob_pooled": Metric(prob_sums, SHARE),
        "rasm_pooled": Metric(rasm_sums),
        "rasm_skewness": Metric(rasm_sums, statistic=rasm.skewness),
        "rasm_kurtosis": Metric(rasm_sums, (MIN_KURTOSIS, np.inf), rasm.kurtosis),
        "rasm_bimodality": Metric(rasm_sums, SHARE, rasm.bimodality),
    }


def summary_metrics(traces: pd.DataFrame, sentences: Sentences) -> dict[str, Metric]:
    before_loop = sentence_metrics(sentences, sentences.flag("before_loop"))
    return {
        **response_metrics(traces),
        **sentence_metrics(sentences, sentences.counted),
        **{name + BEFORE_LOOP: metric for name, metric in before_loop.items()},
    }
