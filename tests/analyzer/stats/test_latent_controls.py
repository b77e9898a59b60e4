import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.decomposition import PCA
from sklearn.linear_model import LinearRegression, RidgeCV
from sklearn.metrics import r2_score, silhouette_score

from analyzer.stats import probe
from analyzer.stats.latent import analyze_states, empty_tables
from analyzer.stats.silhouette import silhouette
from tests.analyzer.stats.simulation import hidden_states


def one_task(states, levels, lengths=None):
    lengths = np.full(len(levels), 50) if lengths is None else lengths
    latent, _ = analyze_states("m", states.astype(np.float32), ["kk"] * len(levels), levels, lengths)
    return latent[latent["task"] == "all"]


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.tuples(st.integers(-5, 5), st.integers(0, 3)), min_size=1, max_size=20))
def test_silhouette_agrees_with_scikit_learn_with_ties_and_lone_points(pairs):
    points, levels = np.array(pairs).T
    found = silhouette(points / 3, levels)
    if 2 <= len(set(levels)) < len(levels) and len(set(points)) > 1:
        assert found == pytest.approx(silhouette_score(points[:, None], levels, metric="manhattan"), abs=1e-9)
    else:
        assert np.isnan(found)


@pytest.mark.parametrize("per_level", [6, 40])
def test_components_and_scores_agree_with_scikit_learn(per_level):
    states, tasks, levels, lengths = hidden_states(0, [1, 3], per_level=per_level, rival=1)
    states[:, 1:, 5] += 3000  # real states have a few huge, constant dimensions
    latent, projections = analyze_states("m", states, tasks, levels, lengths)
    assert latent["task"].unique().tolist() == ["all", "countdown", "kk"]
    assert latent.query("layer == 0").iloc[:, 4:].isna().all(axis=None)
    for row in latent.query("layer > 0").itertuples():
        own = (tasks == row.task) | (row.task == "all")
        layer, level = states[own, row.layer].astype(float), levels[own]
        expected = PCA(2, svd_solver="full").fit_transform(layer)
        found = projections[(projections["task"] == row.task) & (projections["layer"] == row.layer)]
        assert found["prompt"].tolist() == np.flatnonzero(own).tolist()
        assert found[["pc1", "pc2"]].abs().to_numpy() == pytest.approx(np.abs(expected), abs=1e-4)
        assert np.cov(found["pc2"], level)[0, 1] > 0
        assert row.silhouette_pc1 == pytest.approx(silhouette_score(expected[:, :1], level), abs=1e-6)
        assert row.silhouette_pc2 == pytest.approx(silhouette_score(expected[:, 1:], level), abs=1e-6)
        assert (row.easy_range, row.hard_range) == pytest.approx(
            (-found["pc2"].min(), found["pc2"].max()), 1e-5
        )
        assert row.spread_easy == row.spread_level_3 == pytest.approx(expected[level == 3, 1].std(ddof=1))
        if row.task != "all":
            length = lengths[own, None]
            rest = PCA(2, svd_solver="full").fit_transform(
                layer - LinearRegression().fit(length, layer).predict(length)
            )
            assert row.silhouette_residual == pytest.approx(silhouette_score(rest[:, 1:], level), abs=1e-6)
            assert row.silhouette_length == pytest.approx(silhouette_score(length, level), abs=1e-6)


@pytest.mark.parametrize("width", [10, 200])
def test_the_probe_is_ridge_regression_fitted_on_the_training_fold_alone(width):
    rng = np.random.default_rng(width)
    levels = np.repeat([3, 4, 5, 6], 15)
    states = rng.standard_normal((60, width)) + 0.4 * np.outer(levels, rng.standard_normal(width))
    lengths = (levels + rng.standard_normal(60))[:, None]
    folds = probe.make_folds(levels, np.arange(60))
    plain, residual = np.empty((2, 60))
    for train, test in folds:
        penalties = probe.PENALTIES * states[train].var(axis=0).sum()
        plain[test] = RidgeCV(penalties).fit(states[train], levels[train]).predict(states[test])
        rest = states - LinearRegression().fit(lengths[train], states[train]).predict(lengths)
        unexplained = levels - LinearRegression().fit(lengths[train], levels[train]).predict(lengths)
        ridge = RidgeCV(penalties).fit(rest[train], unexplained[train])
        residual[test] = levels[train].mean() + ridge.predict(rest[test])
    found = probe.probe_r2(states @ states.T, lengths, levels, folds)
    assert found[0] == pytest.approx(r2_score(levels, plain), abs=1e-6)
    assert found[1] == pytest.approx(
        r2_score(levels, residual), abs=0.03
    )  # its penalty allows for the length fit


def test_random_levels_stay_in_the_band_and_the_probe_finds_nothing():
    rng = np.random.default_rng(0)
    levels = np.repeat([3, 5, 8], 12)
    runs = [one_task(rng.standard_normal((36, 10, 50)), levels) for _ in range(30)]
    left = [not run["silhouette_pc2"].between(run["chance_low"], run["chance_high"]).all() for run in runs]
    assert sum(left) <= 4  # a band for each layer would be left in 12
    assert pd.concat(runs)["probe_r2"].mean() < 0


def test_a_signal_off_pc2_is_found_by_the_probe_alone():
    rng = np.random.default_rng(1)
    levels = np.repeat(np.arange(3, 11), 25)
    states = rng.standard_normal((200, 2, 60)) * np.r_[300, 200, 100, 50, 50, 50, np.full(54, 0.5)]
    states[:, 1, 30] += levels
    noise, planted = one_task(states, levels).itertuples()
    assert planted.chance_low < planted.silhouette_pc2 < planted.chance_high
    assert noise.probe_r2 < 0.05 and planted.probe_r2 > 0.85


def test_a_signal_that_is_only_length_goes_with_it():
    rng = np.random.default_rng(2)
    levels = np.repeat([3, 5, 8], 40)
    lengths = 20 * levels + rng.integers(-9, 10, 120)
    states = rng.standard_normal((120, 1, 20)) * np.r_[500, np.ones(19)]
    states[:, 0, 1] += lengths
    row = one_task(states, levels, lengths).iloc[0]
    assert (
        min(row.silhouette_pc2, row.silhouette_length) > 0.5 and min(row.probe_r2, row.probe_r2_length) > 0.9
    )
    assert row.silhouette_residual < row.chance_high and row.probe_r2_residual < 0.02


def test_copies_of_a_prompt_do_not_leak_into_the_probe():
    states = np.tile(np.random.default_rng(3).standard_normal((40, 1, 300)), (4, 1, 1))
    assert one_task(states, np.tile([3, 4, 5, 6], 40))["probe_r2"].item() < 0.1


def test_a_memory_map_in_another_order_gives_the_same_scores(tmp_path):
    states, *labels = hidden_states(4, [1, 2], per_level=5)
    order = np.random.default_rng(0).permutation(len(states))
    np.save(tmp_path / "states.npy", states[order])
    shuffled = analyze_states(
        "m", np.load(tmp_path / "states.npy", mmap_mode="r"), *(part[order] for part in labels)
    )
    pd.testing.assert_frame_equal(shuffled[0], analyze_states("m", states, *labels)[0], check_exact=True)


@pytest.mark.parametrize("levels", [[3], [3, 4], [3, 4, 5], [5] * 12])
def test_too_few_prompts_or_levels_give_empty_scores(levels):
    states = np.random.default_rng(5).standard_normal((len(levels), 2, 8)).astype(np.float32)
    tables = analyze_states("m", states, ["kk"] * len(levels), levels, range(len(levels)))
    assert tables[0][["silhouette_pc2", "chance_high", "probe_r2", "probe_r2_length"]].isna().all(axis=None)
    for frame, empty in zip(tables, empty_tables(), strict=True):
        assert frame.dtypes[empty.columns].to_dict() == empty.dtypes.to_dict()


def test_an_overflowed_layer_and_a_layer_that_only_knows_the_task_have_no_pc2():
    states, tasks, levels, lengths = hidden_states(6, [1, 1], per_level=40)
    states[tasks == "kk", 0] = 0.7
    states[7, 2, 3] = np.inf
    pooled = analyze_states("m", states, tasks, levels, lengths)[0].query("task == 'all'")
    assert pooled["silhouette_pc2"].notna().tolist() == [False, True, False]
