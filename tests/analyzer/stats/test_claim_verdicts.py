from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from analyzer.stats.claims import N_CLAIMS
from analyzer.stats.depth import depth_trend, depth_trends
from analyzer.stats.latent import analyze_states
from analyzer.stats.metrics import summary_metrics
from analyzer.stats.samples import Samples, Sentences
from analyzer.stats.verdicts import CLAIM_ALPHA, claims_table
from tests.analyzer.stats.simulation import Behaviour, hidden_states, simulate

# Two models of which everything that the paper says is true.
NO_AHA = Behaviour(
    prob=0.8, rasm=-3, rasm_trend=1, mixing=0.3, path=0.3, collapse_trend=0.5, repetition=(0.05, 0.4)
)
AHA = Behaviour(
    aha_rate=0.4,
    prob=0.7,
    prob_trend_kk=0.05,
    prob_trend_countdown=-0.05,
    prob_drift=0.05,
    reflection_dip=0.1,
    rasm=-1.5,
    rasm_trend=3,
    rasm_gap=5,
    upper_mode=(0.15, 0.5),
    mixing=0.02,
    path=0.02,
    collapse_trend=0.7,
    repetition=(0.3, 0.1),
)
BLURS, SHARPENS = [6, 4, 2, 1], [1, 2, 4, 6]


def judge(study):
    traces = study["traces"]
    sentences = Sentences(traces, study["sentences"])
    pairs = pd.DataFrame({"baseline": ["a"], "model": ["b"], "kind": ["aha"]})
    samples, metrics = Samples(traces, ["a", "b"]), summary_metrics(traces, sentences)
    return claims_table(samples, sentences, traces, study["projections"], pairs, metrics).set_index("claim")


def pair(no_aha, aha, **options):
    return simulate({"a": no_aha, "b": aha}, **options)


def with_states(study, no_aha, aha):
    parts = [analyze_states(name, *states)[1] for name, states in (("a", no_aha), ("b", aha))]
    return study | {"projections": pd.concat(parts)}


def supported(claims):
    return claims.index[claims["verdict"] == "supported"].tolist()


def test_every_true_claim_is_supported_and_contradicted_once_the_roles_are_swapped():
    sharpening, blurring = hidden_states(0, SHARPENS), hidden_states(1, BLURS)
    claims = judge(with_states(pair(NO_AHA, AHA, puzzles=50), sharpening, blurring))
    assert len(supported(claims)) == len(claims) == N_CLAIMS
    swapped = judge(with_states(pair(AHA, NO_AHA, puzzles=50), blurring, sharpening))
    assert supported(swapped) == [
        "Collapse rises with n in both models",
        "Mean RASM rises with n in both models",
    ]
    assert (swapped["verdict"] == "contradicted").sum() == 11


@pytest.mark.parametrize("behaviour", [NO_AHA, AHA])
def test_an_independent_sample_of_the_same_model_rarely_supports_any_claim(behaviour):
    runs = [judge(pair(behaviour, behaviour, seed=seed, puzzles=6, length=10)) for seed in range(20)]
    assert sum(bool(supported(claims)) for claims in runs) <= 2
    assert any("nothing tells the two models apart" in note for note in runs[0]["note"])


def test_one_planted_trend_is_found_alone_and_measured():
    plain = Behaviour(rasm=0)
    study = pair(plain, replace(plain, prob_trend_kk=0.07), puzzles=20)
    claims = judge(study)
    assert supported(claims) == ["Probability rises with n on K&K"]
    traces = study["traces"].assign(prob=study["sentences"].groupby("trace")["prob"].mean())
    own = traces.query("model == 'b' and task == 'kk'")
    line = stats.linregress(own["level"].to_numpy(float), own["prob"])
    row = claims.loc["Probability rises with n on K&K"]
    assert (row["effect"], row["n"]) == pytest.approx((line.slope, 80), 1e-4)
    assert row["low"] < 0.07 / 7 < row["high"]
    assert (row["high"] - row["low"]) / 2 == pytest.approx(
        stats.norm.isf(CLAIM_ALPHA / 2) * line.stderr, 0.25
    )


def test_a_rasm_trend_in_markup_alone_is_not_supported():
    markup = Behaviour(markup_rasm_trend=5)
    row = judge(pair(markup, replace(markup, aha_rate=0.4), puzzles=20)).loc[
        "Mean RASM rises with n in both models"
    ]
    assert row["verdict"] == "not enough data"
    assert "start with a word" in row["note"]


def test_a_gap_between_tasks_is_neither_a_trend_nor_a_second_mode():
    study = pair(Behaviour(), Behaviour(aha_rate=0.4), puzzles=20)
    traces = study["traces"]
    traces.loc[traces["task"] == "kk", "level"] += 10
    shifted = ((traces["task"] == "kk") & (traces["model"] == "b")).to_numpy()
    study["sentences"]["rasm"] += np.float32(8) * shifted[study["sentences"]["trace"]]
    claims = judge(study).loc[
        ["RASM's bimodality coefficient is higher", "Mean RASM rises faster than in the no-aha model"]
    ]
    assert set(claims["verdict"]) == {"not enough data"}


def test_claims_about_the_sign_of_rasm_hold_on_each_task_or_not_at_all():
    # Pooled, the no-aha model is below 0 at every level, and the aha model crosses it.
    study = pair(Behaviour(rasm=-1.2), Behaviour(aha_rate=0.4, rasm=-1.5, rasm_trend=3), puzzles=50)
    claims = ["The no-aha model's mean RASM stays below 0", "Mean RASM crosses 0 as n rises"]
    assert set(judge(study).loc[claims, "verdict"]) == {"supported"}
    owner = study["traces"].loc[study["sentences"]["trace"]]
    gap = np.where(owner["task"] == "kk", -1, 1) * np.where(owner["model"] == "a", 2, 3)
    study["sentences"]["rasm"] += gap.astype(np.float32)
    assert set(judge(study).loc[claims, "verdict"]) == {"contradicted"}


def test_a_task_without_scores_erases_no_claim():
    study = pair(Behaviour(rasm=-3), Behaviour(aha_rate=0.4), puzzles=20)
    unscored = (study["traces"]["task"] == "countdown").to_numpy()
    study["traces"].loc[unscored, "level"] += 20
    study["sentences"].loc[unscored[study["sentences"]["trace"]], "rasm"] = np.float32("nan")
    assert judge(study).loc["The no-aha model's mean RASM stays below 0", "verdict"] == "supported"


def test_a_greedy_baseline_decides_no_comparison_of_probability():
    study = pair(NO_AHA, AHA, puzzles=20)
    study["traces"].loc[study["traces"]["model"] == "a", "sampling"] = "temperature=0.0"
    claims = judge(study)
    assert claims.loc["Lower sentence probability", "verdict"] == "not enough data"
    assert claims.loc["More anthropomorphic openers", "verdict"] == "supported"
    assert "Not run alike: sampling temperature=0.6 (baseline: temperature=0.0)" in claims["note"].iloc[0]


def test_with_one_task_the_depth_trend_is_on_pc1_and_needs_equal_prompts():
    parts = {}
    for name, strengths in (("a", SHARPENS), ("b", BLURS)):
        states = hidden_states(0, strengths)
        parts[name] = analyze_states(name, *(part[states[1] == "kk"] for part in states))[1]
    sharpens, blurs = depth_trends(pd.concat(parts.values()), "a", "b", CLAIM_ALPHA)
    assert sharpens.low > 0 > blurs.high
    both_tasks = analyze_states("b", *hidden_states(0, BLURS))[1]
    assert depth_trends(pd.concat([parts["a"], both_tasks]), "a", "b", CLAIM_ALPHA)[0].n == 0


def test_the_note_says_when_loops_decide_a_verdict():
    study = pair(Behaviour(), Behaviour(aha_rate=0.4))
    sentences = study["sentences"]
    looping = (sentences["start"] > 30) & (sentences["trace"] < 80)
    sentences["before_loop"] = ~looping
    sentences.loc[looping, "prob"] = np.float32(0.99)
    row = judge(study).loc["Lower sentence probability"]
    assert row["verdict"] == "supported"
    assert row["note"].endswith("before loops: not enough data.")


def test_the_depth_trend_is_the_line_through_the_silhouettes_in_any_order_of_prompts():
    states = hidden_states(2, BLURS)
    latent, projections = analyze_states("m", *states)
    pooled = latent.query("task == 'all' and layer > 0")
    found = depth_trend(projections, 0.05)
    assert found.value == pytest.approx(
        3 * np.polyfit(pooled["layer"], pooled["silhouette_pc2"], 1)[0], abs=1e-5
    )
    order = np.random.default_rng(0).permutation(len(states[0]))
    assert depth_trend(analyze_states("m", *(part[order] for part in states))[1], 0.05) == found


def test_an_ill_determined_pc2_makes_no_depth_trend():
    # The level's axis and its rival have the same variance, so chance decides which is PC2 at each layer.
    samples = [hidden_states(seed, [3] * 3, per_level=12, rival=np.sqrt(10), width=6) for seed in range(16)]
    trends = [depth_trend(analyze_states("m", *states)[1], 0.05) for states in samples]
    assert np.std([trend.value for trend in trends]) > 0.1
    assert sum(trend.low < 0 < trend.high for trend in trends) >= 14
