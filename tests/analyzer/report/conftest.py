import json
from dataclasses import replace

import numpy as np
import pytest

import analyzer
from analyzer.report.files import render_files
from tests.analyzer.report.studies import AHA, NO_AHA, simulated_parts, study_of, written_rows


@pytest.fixture(scope="session")
def analyze_rows(tmp_path_factory):
    def analyze(rows, **options):
        path = tmp_path_factory.mktemp("logs") / "rows.jsonl"
        path.write_text("".join(json.dumps(row) + "\n" for row in rows))
        return analyzer.analyze([path], **options)

    return analyze


@pytest.fixture(scope="session")
def written(analyze_rows):
    """The analysis of `written_rows`, in which the first response alone has scores."""
    study = analyze_rows(written_rows())
    sentences = study.sentences.copy()
    sentences.loc[sentences["trace"] == 0, "prob"] = np.float32([1.0, 0.4, 0.8, 0.9])
    sentences.loc[sentences["trace"] == 0, "rasm"] = np.float32([-8, 8, np.nan, 0])
    notes = {
        "notices": ["Mind <b>this</b>\x1b[2J"],
        "skipped": [{"path": "a[red].jsonl", "reason": "no text"}],
    }
    return replace(study, sentences=sentences, manifest=study.manifest | notes)


@pytest.fixture(scope="session")
def forced(written):
    """The same, with the "Wait" of the first response forced."""
    sentences = written.sentences
    return replace(written, sentences=sentences.assign(forced=sentences["opener"] == "Wait"))


@pytest.fixture(scope="session")
def uneven(analyze_rows):
    """Two models with other budgets. "a" lacks level 2, and "b" has responses without a level."""
    rows = [
        {
            "model": model,
            "level": level,
            "id": f"{level}/{i}",
            "correct": level is not None,
            "response": "So.",
        }
        for model, levels in {"a": (1, 3), "b": (1, 2, 3, None)}.items()
        for level in levels
        for i in range(2)
    ]
    study = analyze_rows(rows, pairs=[("a", "b")])
    return replace(study, differences=study.differences.assign(not_comparable="budget 9 (baseline: 8)"))


@pytest.fixture(scope="session")
def written_files(written):
    return render_files(written)


@pytest.fixture(scope="session")
def complete():
    """A study with every table filled: a pair of checkpoints, and an intervention."""
    names = ["org/m [step1000]", "org/m [step2000]", "org/m [step2000, force wait 2]"]
    behaviours = dict(zip(names, [NO_AHA, AHA, AHA], strict=True))
    parts = simulated_parts(behaviours, puzzles=6, levels=(3, 7), tasks=("kk",), layers=2, length=8)
    parts["models"] = parts["models"].assign(
        pretrained="org/m", revision=["step1000", "step2000", "step2000"], force_wait=[0, 0, 2]
    )
    return study_of(parts, pairs=[(names[0], names[1])])
