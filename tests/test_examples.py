"""The shipped studies still give what the manual says of them."""

from pathlib import Path

import pandas as pd
import pytest

import analyzer

EXAMPLES = Path(__file__).parents[1] / "examples"
SMOLLM3 = EXAMPLES / "smollm3"


@pytest.fixture(scope="module")
def smollm3():
    return analyzer.analyze(SMOLLM3 / "logs", hidden_states=SMOLLM3)


def test_the_counts_of_right_cut_and_looping_responses(smollm3):
    traces = smollm3.traces.assign(loop=lambda t: t["language_repetition"] | t["path_repetition"])
    counts = traces.groupby(["task", "model"], observed=True)[["correct", "cut_off", "loop"]].sum()
    assert counts.to_numpy().tolist() == [[1, 16, 11], [7, 17, 0], [6, 1, 1], [7, 14, 0]]


def test_the_claims_are_those_that_are_shipped(smollm3):
    shipped = pd.read_csv(SMOLLM3 / "claims.csv")
    assert smollm3.claims["verdict"].tolist() == shipped["verdict"].tolist()
    assert smollm3.claims["effect"].tolist() == pytest.approx(shipped["effect"].tolist(), abs=1e-4)
    verdicts = shipped["verdict"].value_counts().to_dict()
    assert verdicts == {"supported": 4, "contradicted": 2, "not enough data": 12}


def test_both_modes_have_hidden_states_at_every_layer(smollm3):
    pooled = smollm3.latent[smollm3.latent["task"] == "all"]
    assert pooled.groupby("model")["n"].agg(["size", "min"]).to_numpy().tolist() == [[37, 200]] * 2


def test_the_interventions_table():
    overall = analyzer.analyze(EXAMPLES / "interventions" / "logs").overall.sort_values("n_tokens")
    assert overall["n_tokens"].round().tolist() == [742, 1066, 1078]
    assert (overall["accuracy"] * 8).tolist() == [7, 4, 7]
    assert (overall["reflection_rate"] * 100).round(1).tolist() == [15.7, 0.0, 13.6]
