"""A verdict on each of the paper's claims, for each pair of an aha and a no-aha model."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from analyzer.stats.aggregates import Metric
from analyzer.stats.claims import N_CLAIMS, Claim, Condition, paper_claims
from analyzer.stats.comparisons import unlike
from analyzer.stats.depth import depth_trends
from analyzer.stats.evidence import Evidence
from analyzer.stats.intervals import ALPHA
from analyzer.stats.metrics import BEFORE_LOOP, within_response_metrics
from analyzer.stats.samples import Samples, Sentences
from analyzer.stats.typed import table

# Bonferroni, within a pair: adding a model to a study must not change another pair's verdicts.
CLAIM_ALPHA = ALPHA / N_CLAIMS
SUPPORTED, CONTRADICTED, UNDECIDED = "supported", "contradicted", "not enough data"
COLUMNS = ["baseline", "model", "section", "claim", "effect", "low", "high", "n", "verdict", "note"]


def claims_table(
    samples: Samples,
    sentences: Sentences,
    traces: pd.DataFrame,
    projections: pd.DataFrame,
    pairs: pd.DataFrame,
    summary_metrics: Mapping[str, Metric],
) -> pd.DataFrame:
    """Judged on all sentences, as in the paper. The note says so if loops decide the verdict."""
    aha_pairs = list(pairs.loc[pairs["kind"] == "aha", ["baseline", "model"]].itertuples(index=False))
    if not aha_pairs:
        return table([], COLUMNS)
    metrics = [{**summary_metrics, **within_response_metrics(sentences, sentences.counted)}]
    if not sentences.flag("before_loop").all():
        replaced = {
            name: summary_metrics.get(name + BEFORE_LOOP, same) for name, same in summary_metrics.items()
        }
        metrics.append(replaced | within_response_metrics(sentences, sentences.flag("before_loop")))
    rows = []
    for baseline, model in aha_pairs:
        evidence = Evidence(samples.of(baseline), samples.of(model), traces, CLAIM_ALPHA)
        depth = depth_trends(projections, baseline, model, CLAIM_ALPHA)
        claims = [paper_claims(evidence, scope, depth) for scope in metrics]
        differing = unlike(traces, samples.of(baseline), samples.of(model))
        differing.pop("graded_by", None)  # no claim is about accuracy
        told_apart = any(claim.contrast.low > 0 or claim.contrast.high < 0 for claim in claims[0])
        for claim, before_loops in zip(claims[0], claims[-1], strict=True):
            judged = _judge(claim, before_loops, told_apart, differing)
            rows.append((baseline, model, claim.section, claim.text, *judged))
    return table(rows, COLUMNS)


def _judge(
    claim: Claim, before_loops: Claim, told_apart: bool, differing: Mapping[str, str]
) -> tuple[float, float, float, int, str, str]:
    """Effect, limits, count, verdict and note.

    Some claims, such as a trend with n, can be true of a model and its twin. They are claims about an
    aha model and a no-aha model, so nothing is decided until the two are shown to differ.
    """
    verdict, shown = _decide(claim)
    found = shown.found
    if np.isnan(found.value):
        return (
            np.nan,
            np.nan,
            np.nan,
            found.n,
            UNDECIDED,
            f"Needs {claim.needs}, on puzzles that both answered.",
        )
    note = f"Effect: {shown.effect}."
    if np.isnan(found.low):
        note += " Too few puzzles, or too little spread, for an interval."
    if claim.needs_equal_sampling and "sampling" in differing:
        note += " The difference in sampling alone could cause it."
        verdict = UNDECIDED
    elif verdict != UNDECIDED and not told_apart:
        finding = "holds" if verdict == SUPPORTED else "fails"
        note += f" It {finding} here, but nothing tells the two models apart, so no aha effect is shown."
        verdict = UNDECIDED
    elif told_apart and (without_loops := _decide(before_loops)[0]) != verdict:
        note += f" On the sentences before loops: {without_loops}."
    if differing and claim.section != "4.2":  # hidden states come from the prompts alone
        note += f" Not run alike: {'; '.join(differing.values())}."
    return found.value, found.low, found.high, found.n, verdict, note


def _decide(claim: Claim) -> tuple[str, Condition]:
    """The verdict and its deciding condition: one that fails, else one that is open, else the first."""
    verdicts = [_verdict(condition) for condition in claim.conditions]
    verdict = next(verdict for verdict in (CONTRADICTED, UNDECIDED, SUPPORTED) if verdict in verdicts)
    return verdict, claim.conditions[verdicts.index(verdict)]


def _verdict(condition: Condition) -> str:
    limits = condition.side * np.array([condition.found.low, condition.found.high])
    if (limits > 0).all():
        return SUPPORTED
    return CONTRADICTED if (limits < 0).all() else UNDECIDED
