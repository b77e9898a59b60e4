import errno
import json
import os
import subprocess
import sys

import pandas as pd
import pytest

import analyzer
from analyzer.errors import AhaError
from analyzer.study import TABLES


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    path = tmp_path_factory.mktemp("rows") / "rows.jsonl"
    rows = [
        {"model": "=m", "task": "t", "level": 1, "id": "007", "response": "So. Wait, no. Let me see.\nHmm."},
        {"model": "=m", "task": "t", "id": 8, "response": "", "correct": False},
    ]
    path.write_text("\n".join(map(json.dumps, rows)))
    return analyzer.analyze([path])


@pytest.fixture
def without_figures(monkeypatch):
    files = {"report.html": b"<p>", "figures/ours.png": b""}
    monkeypatch.setattr("analyzer.report.files.render_files", lambda _: dict(files))
    return files


def test_a_case_worked_on_paper(study):
    assert study.sentences["opener"].tolist() == ["So", "Wait", "Let", "Hmm"]
    assert study.sentences[["start", "end"]].values.tolist() == [[0, 3], [3, 13], [13, 26], [26, 30]]
    first, empty = study.traces.to_dict("records")
    assert (first["aha_opener_rate"], first["reflection_rate"]) == (0.75, 0.5)
    assert empty["n_sentences"] == 0
    assert all(pd.isna(empty[name]) for name in ("reflection_rate", "prob", "rasm", "cut_off", "level"))


def test_a_saved_study_loads_as_it_was(study, tmp_path):
    study.save(tmp_path / "out")
    loaded = analyzer.load(tmp_path / "out")
    assert loaded.manifest == study.manifest
    for name in TABLES:
        as_objects = [
            getattr(s, name).astype(object).where(getattr(s, name).notna(), None) for s in (study, loaded)
        ]
        pd.testing.assert_frame_equal(*as_objects)
    assert loaded.traces.dtypes.equals(study.traces.dtypes)
    loaded.save(tmp_path / "again")
    assert (tmp_path / "again/traces.csv").read_bytes() == (tmp_path / "out/traces.csv").read_bytes()


@pytest.mark.parametrize("name", ["summary.csv", "manifest.json", "figures/ours.png"])
def test_a_file_that_is_not_ours_is_never_replaced(study, tmp_path, name, without_figures):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text("mine")
    with pytest.raises(AhaError, match="not written by aha-eval"):
        study.save(tmp_path)
    assert [path.read_text() for path in tmp_path.rglob("*") if path.is_file()] == ["mine"]


def test_saving_again_removes_our_outdated_figure_and_nothing_else(study, tmp_path, without_figures):
    study.save(tmp_path)
    (tmp_path / "figures/mine.png").write_text("mine")
    del without_figures["figures/ours.png"]
    study.save(tmp_path)
    assert [path.name for path in (tmp_path / "figures").iterdir()] == ["mine.png"]


def test_a_full_disk_leaves_the_earlier_study_whole(study, tmp_path, monkeypatch, without_figures):
    study.save(tmp_path)
    before = {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}
    without_figures["report.html"] = b"new"
    room = iter(range(5))

    def filling(_):
        if next(room, None) is None:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", filling)
    with pytest.raises(AhaError, match="No space left"):
        study.save(tmp_path)
    assert {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()} == before


def test_further_cores_give_the_same_result_from_a_script_without_a_guard(tmp_path):
    rows = [{"id": n, "response": f"So {n}. " + "Wait. " * (n % 5)} for n in range(60)]
    (tmp_path / "rows.jsonl").write_text("\n".join(map(json.dumps, rows)))
    (tmp_path / "script.py").write_text(
        "import analyzer, analyzer.parallel\n"
        "alone = analyzer.analyze('rows.jsonl')\n"
        "analyzer.parallel.BATCH_CHARACTERS = 30\n"
        "shared = analyzer.analyze('rows.jsonl')\n"
        "print(shared.traces.equals(alone.traces), shared.sentences.equals(alone.sentences))\n"
    )
    result = subprocess.run(
        [sys.executable, "script.py"], cwd=tmp_path, capture_output=True, text=True, check=True
    )
    assert result.stdout == "True True\n"


def test_each_distilled_model_reflects_far_more_than_its_counterpart(shared_data):
    study = analyzer.analyze(sorted(shared_data.glob("traces/mixed100__*")))
    rates = study.overall.set_index("model")["reflection_rate"]
    assert len(study.pairs) == 5
    assert (rates[study.pairs["model"]].to_numpy() > 20 * rates[study.pairs["baseline"]].to_numpy()).all()
