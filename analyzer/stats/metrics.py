"""The metrics of the summary. A new one needs one line here."""

from dataclasses import replace

import numpy as np
import pandas as pd

from analyzer.stats import rasm
from analyzer.stats.aggregates import Metric
from analyzer.stats.intervals import POSITIVE, SHARE, Bounds, ratio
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
    # A stripped response shows its ending only if it was cut off, so the known ones would be no fair sample.
    hidden = (traces["reasoning_stripped"] & traces["cut_off"].isna()).astype(bool)
    hidden = hidden.groupby([traces["model"], traces["task"]]).transform("any")
    return {
        "accuracy": Metric.rate(floats(traces["correct"])),
        "cut_off": Metric.rate(np.where(hidden, np.nan, floats(traces["cut_off"]))),
        "no_answer": Metric.rate(floats(traces["no_answer"])),
        **{name: Metric.mean(if_whole(name), POSITIVE) for name in ("n_chars", "n_tokens", "n_sentences")},
        **{kind: Metric.rate(outcomes) for kind, outcomes in kinds.items()},
        "collapse": Metric.rate(collapse),
        "wasted_share": replace(Metric.mean(if_whole("wasted_share"), SHARE), two_ended=True),
    }


def sentence_metrics(sentences: Sentences, keep: BoolArray) -> dict[str, Metric]:
    """Openers (§3.1), uncertainty (§3.2) and RASM (§4.1) over the kept sentences.

    A plain name is the mean of the responses' means. The paper pools all sentences, as `_pooled` and
    the moments do.
    """

    def mean(values: np.ndarray, bounds: Bounds) -> Metric:
        return Metric.mean(ratio(sentences.power_sums(values, keep)), bounds)

    prob_sums = sentences.power_sums(sentences.score("prob"), keep)
    rasm_sums, word_sums = (
        sentences.power_sums(sentences.score("rasm"), among, rasm.POWERS)
        for among in (keep, keep & sentences.flag("starts_with_word"))
    )
    return {
        "aha_opener_rate": mean(sentences.flag("aha_opener"), SHARE),
        "reflection_rate": mean(sentences.flag("reflection"), SHARE),
        "prob": Metric.mean(ratio(prob_sums), SHARE),
        "logprob": mean(sentences.score("logprob"), (-np.inf, 0.0)),
        "entropy": mean(sentences.score("entropy"), POSITIVE),
        "rasm": Metric.mean(ratio(rasm_sums)),
        "rasm_word": Metric.mean(ratio(word_sums)),
        "coverage": mean(sentences.score("p_aha") + sentences.score("p_reasoning"), SHARE),
        "prob_pooled": Metric(prob_sums, SHARE),
        "rasm_pooled": Metric(rasm_sums),
        "rasm_word_pooled": Metric(word_sums),
        "rasm_skewness": Metric(rasm_sums, statistic=rasm.skewness),
        "rasm_kurtosis": Metric(rasm_sums, (MIN_KURTOSIS, np.inf), rasm.kurtosis),
        "rasm_bimodality": Metric(rasm_sums, SHARE, rasm.bimodality),
    }


def within_response_metrics(sentences: Sentences, keep: BoolArray) -> dict[str, Metric]:
    """Two claims of §3.2 compare sentences of one response, so that its overall level cancels.

    `reflective_gap` is the mean probability of its reflective sentences minus that of the others, and
    `prob_drift` the least-squares slope of probability on position, which runs from 0 to 1.
    """
    prob, position, reflective = sentences.score("prob"), sentences.position(), sentences.flag("reflection")
    keep = keep & np.isfinite(prob)

    def means(values: np.ndarray, among: BoolArray | bool = True) -> rasm.FloatArray:
        return ratio(sentences.power_sums(values, keep & among))

    position -= means(position)[sentences.trace]
    variance = means(position**2)
    return {
        "reflective_gap": Metric.mean(means(prob, reflective) - means(prob, ~reflective)),
        "prob_drift": Metric.mean(means(position * prob) / np.where(variance > 0, variance, np.nan)),
    }


def summary_metrics(traces: pd.DataFrame, sentences: Sentences) -> dict[str, Metric]:
    before_loop = sentence_metrics(sentences, sentences.flag("before_loop"))
    return {
        **response_metrics(traces),
        **sentence_metrics(sentences, sentences.counted),
        **{name + BEFORE_LOOP: metric for name, metric in before_loop.items()},
    }
