from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from scipy.special import expit

from analyzer.stats import rasm
from analyzer.stats.aggregates import Metric, aggregate, difference
from analyzer.stats.intervals import POSITIVE, SHARE, mean_of, paired_yes_no, ratio, wilson
from analyzer.stats.samples import Sample

RUNS = 300
SHIFT = 0.3  # between the two models


def sample(puzzles, repeats=1, first=0):
    return Sample(first + np.arange(puzzles * repeats), np.repeat(np.arange(puzzles), repeats))


def draw(rng, luck, repeats=1, shift=0.0):
    """Metrics of responses whose sentences share the luck of their puzzle and of their response."""
    puzzle = np.repeat(luck, repeats)
    n = len(puzzle)
    response = (puzzle + rng.standard_normal(n)) / np.sqrt(2)
    counts = 4 + rng.poisson(20 * rng.gamma(3, 1 / 3, n))
    owner = np.repeat(np.arange(n), counts)
    upper_mode = rng.random(len(owner)) < expit(shift - 1 + response[owner] / 2)
    scores = response[owner] + rng.standard_normal(len(owner)) + 4 * upper_mode
    sums = np.column_stack([np.bincount(owner, scores**k) for k in range(rasm.POWERS)])
    return {
        "accuracy": Metric.rate(1.0 * (rng.random(n) < expit(0.2 + shift + 1.5 * puzzle))),
        "length": Metric.mean(np.exp(6 + shift + 0.7 * response), POSITIVE),
        "reflection": Metric.mean(rng.binomial(counts, expit(shift - 2 + 0.8 * response)) / counts, SHARE),
        "rasm": Metric.mean(ratio(sums)),
        "pooled": Metric(sums),
        "skewness": Metric(sums, statistic=rasm.skewness),
        "kurtosis": Metric(sums, statistic=rasm.kurtosis),
        "bimodality": Metric(sums, SHARE, rasm.bimodality),
    }


@cache
def truth(shift):
    rng = np.random.default_rng(99)
    population = draw(rng, rng.standard_normal(40_000), shift=shift)
    return np.array([metric.statistic(metric.sums.sum(axis=0)) for metric in population.values()])


def coverage(puzzles, repeats, runs=RUNS):
    """For each metric, the share of runs whose interval holds the truth: one model's, and a difference's."""
    rng = np.random.default_rng(puzzles + repeats)
    first, second = sample(puzzles, repeats), sample(puzzles, repeats, puzzles * repeats)
    limits = []
    for _ in range(runs):
        luck = rng.standard_normal(puzzles)
        before, after = draw(rng, luck, repeats), draw(rng, luck, repeats, SHIFT)
        both = [
            replace(metric, sums=np.vstack([metric.sums, after[name].sums]))
            for name, metric in before.items()
        ]
        found = [aggregate(m, first) for m in both], [difference(m, first, second) for m in both]
        limits.append([[(interval.low, interval.high) for interval in row] for row in found])
    low, high = np.moveaxis(limits, -1, 0)
    true = np.array([truth(0.0), truth(SHIFT) - truth(0.0)])
    return ((low <= true) & (true <= high)).mean(axis=0)


@pytest.mark.parametrize(("puzzles", "repeats"), [(6, 1), (20, 4)])
def test_intervals_cover_the_truth_with_correlated_sentences(puzzles, repeats):
    covered = coverage(puzzles, repeats)
    assert covered[:, :-1].min() > 0.9
    assert covered[:, -1].min() > 0.85  # bimodality: a small sample often lacks the far tail
    assert 0.935 < covered.mean() < 0.97


@pytest.mark.parametrize(("successes", "n"), [(0, 1), (0, 6), (6, 6), (7, 20), (150, 200)])
def test_one_answer_to_each_puzzle_gets_wilsons_interval(successes, n):
    found = aggregate(Metric.rate(1.0 * (np.arange(n) < successes)), sample(n))
    assert (found.low, found.high) == pytest.approx(
        stats.binomtest(successes, n).proportion_ci(method="wilson")
    )
    assert (found.value, found.n) == (successes / n, n)


def test_identical_repeats_do_not_narrow_an_interval():
    values = np.random.default_rng(0).standard_normal(12)
    once = aggregate(Metric.mean(values), sample(12))
    repeated = aggregate(Metric.mean(np.repeat(values, 8)), sample(12, 8))
    assert (repeated.low, repeated.high, repeated.n) == pytest.approx((once.low, once.high, 96))


def test_agreeing_puzzles_are_no_certainty():
    assert aggregate(Metric.rate(np.ones(48)), sample(6, 8)).low == pytest.approx(wilson(6, 6).low)
    assert aggregate(Metric.mean(np.zeros(6), SHARE), sample(6)).high == pytest.approx(wilson(0, 6).high)
    for n in (1, 6):
        found = aggregate(Metric.mean(np.full(n, 2048.1), POSITIVE), sample(n))
        assert found.value == pytest.approx(2048.1)
        assert np.isnan([found.low, found.high]).all()


@pytest.mark.parametrize(("puzzles", "repeats", "hard"), [(6, 8, 0.2), (6, 16, 0.1), (20, 8, 0.1)])
def test_accuracy_with_repeats_covers_when_a_few_puzzles_are_hard(puzzles, repeats, hard):
    rng = np.random.default_rng(0)
    covered = 0
    for _ in range(200):
        chance = np.repeat(np.where(rng.random(puzzles) < hard, 0.05, 0.95), repeats)
        found = aggregate(Metric.rate(1.0 * (rng.random(len(chance)) < chance)), sample(puzzles, repeats))
        covered += found.low <= 0.95 - 0.9 * hard <= found.high
    assert covered >= 186


def test_one_failure_among_many_repeats_raises_no_lower_limit():
    perfect, flawed = (aggregate(Metric.rate(1.0 * (np.arange(96) >= k)), sample(6, 16)) for k in (0, 1))
    assert flawed.low == pytest.approx(perfect.low, abs=0.01)
    outcomes = 1.0 * (np.arange(48) > 24)
    change = difference(Metric.rate(outcomes), sample(6, 4), sample(6, 4, 24))
    assert change.low == pytest.approx(paired_yes_no(np.ones(6)).low, abs=0.05)


def test_paired_yes_no_matches_the_formula_of_bonett_and_price():
    gained, lost, n = 8, 2, 30
    p, q = (gained + 1) / (n + 2), (lost + 1) / (n + 2)
    reach = 1.96 * np.sqrt((p + q - (p - q) ** 2) / (n + 2))
    found = paired_yes_no(np.repeat([1.0, -1.0, 0.0], [gained, lost, n - gained - lost]))
    assert (found.value, found.low, found.high) == pytest.approx(
        (0.2, p - q - reach, p - q + reach), abs=2e-3
    )


def test_many_puzzles_give_the_normal_interval():
    values = np.sort(np.random.default_rng(1).standard_normal(5000))
    found = mean_of(values).interval()
    assert (found.low, found.high) == pytest.approx(
        values.mean() + stats.sem(values) * np.array([-1.96, 1.96]), abs=3e-3
    )


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.integers(0, 20), min_size=1, max_size=12))
def test_a_share_lies_in_its_interval_which_has_a_width(twentieths):
    found = aggregate(Metric.mean(np.array(twentieths) / 20, SHARE), sample(len(twentieths)))
    assert 0 <= found.low <= found.value <= found.high <= 1
    assert found.high > found.low
