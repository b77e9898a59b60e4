"""What a release stored still opens. Each archive holds one format version's logs and study, unchanged."""

import shutil
from pathlib import Path

import pandas as pd
import pytest

import analyzer
from analyzer.study import TABLES


@pytest.fixture(params=["format-1.zip", "format-2.zip"])
def stored(request, tmp_path):
    shutil.unpack_archive(Path(__file__).parent / "stored" / request.param, tmp_path)
    return tmp_path


def test_a_study_opens_whole_and_can_be_drawn(stored):
    study = analyzer.load(stored)
    written = pd.read_csv(stored / "traces.csv")
    assert study.traces["rasm"].tolist() == pytest.approx(written["rasm"].tolist())
    assert len(study.sentences) == written["n_sentences"].sum()
    assert study.plot_rasm().axes
    assert study.plot_hidden_states().axes


def test_a_study_has_todays_columns_and_is_saved_in_todays_format(stored, tmp_path):
    study, fresh = analyzer.load(stored), analyzer.analyze(stored / "logs", hidden_states=stored)
    for name in TABLES:
        assert set(getattr(study, name)) == set(getattr(fresh, name))
    assert fresh.latent["silhouette_pc2"].equals(study.latent["silhouette_pc2"])
    study.save(tmp_path / "again")
    assert analyzer.load(tmp_path / "again").traces.equals(study.traces)


def test_saved_hidden_states_go_to_the_run_whose_prompts_they_are(stored):
    saved = analyzer.load(stored).latent
    for results in sorted(stored.glob("logs/*/results_*")):
        (thinking,) = (alone := analyzer.analyze(results, hidden_states=stored)).models["thinking"]
        own = saved[saved["model"].str.contains("thinking on") == thinking]
        assert alone.latent["silhouette_pc2"].equals(own["silhouette_pc2"].reset_index(drop=True))


def test_recorded_scores_give_the_numbers_that_they_gave(stored):
    traces = analyzer.analyze(stored / "logs").traces
    written = pd.read_csv(stored / "traces.csv")
    for column in ("n_tokens", "prob", "rasm", "cut_off"):
        assert sorted(traces[column]) == pytest.approx(sorted(written[column]))
