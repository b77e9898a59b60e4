import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from analyzer.stats.latent import empty_tables
from tests.analyzer.stats.simulation import Behaviour, simulate, tables_of

PAIR = [("plain", "aha")]
BEHAVIOURS = {"plain": Behaviour(), "aha": Behaviour(aha_rate=0.4), "other": Behaviour(rasm=2)}
SCORES = ["prob", "logprob", "entropy", "p_aha", "p_reasoning", "rasm"]


def small(**options):
    return simulate(BEHAVIOURS, **{"puzzles": 8, "levels": (3,), "tasks": ("kk",)} | options)


def select(study, numbers):
    """The study with just these traces, in this order."""
    renumbered = pd.Series(range(len(numbers)), index=numbers)
    sentences = (
        study["sentences"].assign(trace=lambda rows: rows["trace"].map(renumbered)).dropna(subset="trace")
    )
    return study | {
        "traces": study["traces"].loc[numbers].reset_index(drop=True),
        "responses": study["responses"].loc[numbers].reset_index(drop=True),
        "sentences": sentences.astype({"trace": "int32"}).sort_values(["trace", "start"], ignore_index=True),
    }


@pytest.fixture(scope="module")
def study():
    study = small(levels=(3, 7), repeats=2)
    sentences = study["sentences"]
    sentences["before_loop"] = sentences["start"] < 150
    sentences["forced"] = sentences["start"] == 20
    study["traces"].loc[[1, 40], "reasoning_stripped"] = True
    return study


@pytest.fixture(scope="module")
def tables(study):
    return tables_of(study, PAIR)


@pytest.fixture(scope="module")
def counted(study):
    rows = study["sentences"].join(study["traces"], on="trace")
    return rows[~rows["forced"] & ~rows["reasoning_stripped"]].astype(dict.fromkeys(SCORES, float))


@pytest.mark.parametrize("suffix", ["", "_before_loop"])
def test_sentence_statistics_agree_with_plain_pandas(tables, counted, suffix):
    for row in tables["summary"].to_dict("records"):
        cell = counted[(counted["model"] == row["model"]) & (counted["level"] == row["level"])]
        cell = cell[cell["before_loop"]] if suffix else cell
        means = cell.groupby("trace")[[*SCORES, "reflection", "aha_opener"]].mean().mean()
        expected = {
            "aha_opener_rate": means["aha_opener"],
            "reflection_rate": means["reflection"],
            "prob": means["prob"],
            "entropy": means["entropy"],
            "rasm": means["rasm"],
            "rasm_word": cell[cell["starts_with_word"]].groupby("trace")["rasm"].mean().mean(),
            "coverage": means["p_aha"] + means["p_reasoning"],
            "prob_pooled": cell["prob"].mean(),
            "rasm_pooled": cell["rasm"].mean(),
            "rasm_skewness": stats.skew(cell["rasm"], bias=False),
            "rasm_kurtosis": stats.kurtosis(cell["rasm"], bias=False),
        }
        assert {name: row[name + suffix] for name in expected} == pytest.approx(expected)
        assert row[f"rasm{suffix}_n"] == cell["trace"].nunique()
        assert row[f"rasm_pooled{suffix}_n"] == len(cell)


def test_stripped_responses_count_for_accuracy_but_not_for_length_or_collapse(study, tables):
    own = study["traces"].query("model == 'plain'")
    whole = own[~own["reasoning_stripped"]]
    row = tables["overall"].iloc[0]
    assert (row.n_responses, row.n_puzzles, row.accuracy_n, row.n_chars_n, row.collapse_n) == (
        32,
        16,
        32,
        31,
        31,
    )
    assert row.accuracy == own["correct"].mean()
    assert row.n_chars == pytest.approx(whole["n_chars"].mean())
    assert (
        row.collapse
        == (whole["language_mixing"] | whole["language_repetition"] | whole["path_repetition"]).mean()
    )


def test_opener_shares_and_contrast(tables, counted):
    shares = pd.crosstab(counted["opener"], counted["model"]) / counted.groupby("model").size()
    rows = tables["openers"].query("model == 'aha' and unit == 'word'").set_index("opener").loc[shares.index]
    assert rows["share"].tolist() == pytest.approx(shares["aha"].tolist())
    assert rows["contrast"].tolist() == pytest.approx((shares["aha"] - shares["plain"]).tolist())
    assert rows.loc["Wait", "contrast_low"] > 0 > rows.loc["So", "contrast_high"]
    assert tables["openers"].query("model != 'aha'")[["baseline", "contrast"]].isna().all(axis=None)


def test_contrast_has_the_baselines_openers_and_only_shared_tasks():
    study = small(tasks=("kk", "math"))
    owner = study["traces"].loc[study["sentences"]["trace"]].reset_index()
    study["sentences"]["opener"] = pd.Categorical(owner["model"] + owner["task"])
    study = select(study, study["traces"].query("model == 'aha' or task == 'kk'").index)
    rows = tables_of(study, PAIR)["openers"].query("model == 'aha' and unit == 'word'")
    assert dict(zip(rows["opener"], rows["contrast"], strict=True)) == {"ahakk": 1, "plainkk": -1}


def test_contrast_is_on_the_puzzles_that_both_answered():
    study = small(levels=(3, 7))
    levels = study["traces"].loc[study["sentences"]["trace"], "level"]
    study["sentences"]["opener"] = pd.Categorical(np.where(levels == 7, "Wait", "So"))
    study = select(study, study["traces"].query("model == 'aha' or level == 3").index)
    rows = tables_of(study, PAIR)["openers"].query("model == 'aha' and unit == 'word'")
    assert dict(zip(rows["opener"], rows["contrast"], strict=True)) == {"So": 0}


def test_the_density_before_loops_has_no_spike_of_a_loop():
    study = small()
    sentences = study["sentences"]
    sentences["before_loop"] = sentences["start"] < 100
    sentences.loc[~sentences["before_loop"], "rasm"] = np.float32(30)
    rows = tables_of(study)["rasm_density"].query("model == 'plain'")
    assert rows["rasm"][rows["density"].idxmax()] == pytest.approx(30, abs=1)
    assert rows["rasm_before_loop"].max() < 10
    assert np.trapezoid(rows["density_before_loop"], rows["rasm_before_loop"]) == pytest.approx(1, 1e-3)


def test_stripped_responses_that_show_only_a_cut_give_no_share_cut_off():
    study = small()
    traces = study["traces"]
    traces.loc[:7, "reasoning_stripped"] = True
    traces.loc[:7, "cut_off"] = pd.array([True] + [None] * 7, dtype="boolean")
    assert tables_of(study)["overall"]["cut_off"].isna().tolist() == [True, False, False]


def test_positions_average_the_responses_means_in_each_tenth(tables, counted):
    own = counted.query("model == 'aha'")
    tenth = (5 * (own["start"] + own["end"]) // own["n_chars"]).rename("tenth")
    expected = own.groupby([tenth, "trace"])["prob"].mean().groupby("tenth").mean()
    rows = tables["positions"].query("model == 'aha'")
    assert rows["position"].tolist() == pytest.approx(np.arange(0.05, 1, 0.1))
    assert rows["prob"].tolist() == pytest.approx(expected.tolist())


def test_least_probable_sentences_are_distinct_and_at_their_lowest():
    study = small()
    sentences = study["sentences"]
    study["responses"].loc[0, "response"] = "Hmm.       Hmm.     Wait, no. Wait, not."
    study["responses"].loc[0, "response"] += study["responses"].loc[1, "response"] * 20
    sentences.loc[:3, "prob"] = np.float32([0.2, 0.1, 0.3, 0.25])
    sentences.loc[2:3, "head_end"] = np.int32([25, 35])
    rows = tables_of(study)["uncertain_sentences"].query("model == 'plain'")
    assert rows["rank"].tolist() == [1, 2, 3, 4, 5]
    assert rows[["sentence", "trace", "start"]].to_numpy()[:3].tolist() == [
        ["Hmm.", 0, 10],
        ["Wait,", 0, 30],
        ["Wait,", 0, 20],
    ]
    assert rows["prob"].iloc[:3].tolist() == pytest.approx([0.1, 0.25, 0.3])


def test_differences_use_the_puzzles_that_both_answered():
    study = small()
    traces = study["traces"]
    traces["n_chars"] = 1000 * traces["id"].astype(int) + np.where(
        traces["model"] == "aha", 50 + traces.index % 2, 0
    )
    study = select(study, traces.query("model != 'aha' or id >= '2'").index)
    row = tables_of(study, PAIR)["differences"].set_index("metric").loc["n_chars"]
    assert (row["difference"], row["n"]) == (50.5, 6)
    assert 49 < row["low"] < row["high"] < 52


def test_models_that_were_not_run_alike_are_marked():
    study = small()
    traces = study["traces"]
    traces.loc[traces["model"] == "other", "budget"] = 512
    traces.loc[traces["model"] == "aha", "sampling"] = None
    marks = tables_of(select(study, traces.index[2:]))["overall"]["not_comparable"].tolist()
    assert marks == [
        "6 puzzles (others: 8; 6 in common)",
        "",
        "budget 512 (others: 1024)",
    ]
    differences = tables_of(study, [*PAIR, ("plain", "other")])["differences"]
    assert set(zip(differences["model"], differences["not_comparable"], strict=True)) == {
        ("aha", ""),
        ("other", "budget 512 (baseline: 1024)"),
    }
    two = select(study, traces.query("model != 'aha'").index)
    assert tables_of(two)["overall"]["not_comparable"].tolist() == [
        "budget 1024 (others: 512)",
        "budget 512 (others: 1024)",
    ]


def test_reflection_table_on_a_case_worked_by_hand():
    study = select(small(), [0, 1, 2, 3])
    study["sentences"]["reflection"] = study["sentences"]["trace"] < 3
    study["traces"] = study["traces"].assign(
        correct=[True, True, False, False],
        n_chars=1000,
        n_candidates=[3, 4, 2, 0],
        first_correct_at=pd.array([200, 600, 100, None]),
        share_after_first_correct=[0.8, 0.4, 0.9, np.nan],
        reflections_fixed=[1, 1, 0, 0],
        reflections_broke=[0, 0, 1, 0],
        reflections_unchanged=[0, 2, 0, 0],
    )
    expected = {
        "accuracy_with_reflection": 2 / 3,
        "accuracy_without_reflection": 0,
        "found_correct": 0.75,
        "first_correct_position": 0.3,
        "share_after_first_correct": 0.7,
        "fixed": 0.4,
        "broke": 0.2,
        "unchanged": 0.4,
        "fixed_n": 5,
    }
    assert tables_of(study)["reflection"].iloc[0][list(expected)].to_dict() == pytest.approx(expected)


def test_results_depend_neither_on_row_order_nor_on_other_models(study, tables):
    kept = study["traces"].query("model != 'other'").index
    again = tables_of(select(study, np.random.default_rng(0).permutation(kept)), PAIR)
    for name, frame in tables.items():
        expected = frame[frame["model"] != "other"].drop(columns="trace", errors="ignore")
        pd.testing.assert_frame_equal(
            again[name][expected.columns], expected.reset_index(drop=True), check_exact=True
        )


@pytest.mark.parametrize("responses", [[], [0], [0, 8]])
@pytest.mark.parametrize("with_sentences", [True, False])
def test_a_bare_study_has_every_column_and_no_made_up_number(tables, responses, with_sentences):
    study = select(small(levels=(None,)), responses)
    study["traces"]["correct"] = pd.array([None] * len(responses), dtype="boolean")
    sentences = study["sentences"].assign(first_token=None, **dict.fromkeys(SCORES, np.float32("nan")))
    bare = tables_of(study | {"sentences": sentences if with_sentences else sentences[:0]}, PAIR)
    for name, frame in tables.items():
        assert bare[name].dtypes.to_dict() == frame.dtypes.to_dict(), name
    summary = bare["summary"]
    assert len(summary) == len(responses)
    assert (
        summary[["level", "accuracy", "accuracy_high", "prob", "rasm_low", "rasm_bimodality"]]
        .isna()
        .all(axis=None)
    )
    assert (summary["reflection_rate"].notna() == with_sentences).all()
    assert set(bare["claims"]["verdict"]) == {"not enough data"}
    assert "token" not in set(bare["openers"]["unit"])
    assert bare["rasm_density"].empty and bare["uncertain_sentences"].empty and bare["positions"].empty


def test_every_column_is_documented(tables):
    documented = set(
        re.findall(r"`(\w+)", (Path(__file__).parents[3] / "docs" / "outputs.md").read_text("utf-8"))
    )
    for frame in [*tables.values(), *empty_tables()]:
        assert {
            re.sub(r"(_before_loop)?(_low|_high|_n)?$", "", name) for name in frame if name not in documented
        } <= documented


def test_the_slow_libraries_are_not_imported():
    code = "import sys, analyzer.stats.tables; print({'scipy.stats', 'sklearn', 'torch'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_responses_without_token_ids_are_no_part_of_a_tokens_share():
    study = small()
    sentences = study["sentences"]
    sentences.loc[sentences["trace"] >= 2, "first_token"] = None
    rows = tables_of(study)["openers"].query("unit == 'token'").set_index("opener")
    assert set(rows["model"]) == {"plain"}
    assert rows.loc["So", "share"] == (sentences.query("trace < 2")["first_token"] == "So").mean()
