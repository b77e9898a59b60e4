import json

import pytest

from analyzer.text.measure import measure_text

KINDS = {"language_mixing": "mixing", "language_repetition": "repetition", "path_repetition": "path"}


def rows(path):
    with path.open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


@pytest.fixture(scope="module")
def labelled(shared_data):
    return [
        (row, measure_text(row["response"]).collapse) for row in rows(shared_data / "collapse_labels.jsonl")
    ]


@pytest.mark.parametrize(("label", "kind"), KINDS.items())
def test_detectors_agree_with_the_labels(labelled, label, kind):
    expected = [row["id"] for row, _ in labelled if row[label]]
    assert expected
    assert [row["id"] for row, collapse in labelled if getattr(collapse, kind)] == expected


def test_exact_loops_have_the_labelled_period_and_count(labelled):
    loops = [(row["why"], collapse.repetition) for row, collapse in labelled if row["language_repetition"]]
    for why, loop in loops:
        assert f"{loop.period}-character block repeats verbatim {int(loop.repeats)} times" in why


def test_correct_responses_do_not_look_like_loops_when_cut_short(shared_data):
    correct = [
        row for path in sorted((shared_data / "traces").iterdir()) for row in rows(path) if row["correct"]
    ]
    assert len(correct) > 100
    flagged = [
        row["id"]
        for row in correct
        if measure_text(row["response"][: len(row["response"]) * 3 // 4], cut_off=True).collapse.loop
    ]
    assert flagged == []


def test_distilled_models_reflect_and_instruct_models_do_not(shared_data):
    paths = sorted((shared_data / "traces").glob("mixed100__*"))
    assert len(paths) == 10
    for path in paths:
        reflects = [bool({"Wait", "Hmm"} & set(measure_text(row["response"]).openers)) for row in rows(path)]
        share = sum(reflects) / len(reflects)
        assert share >= 0.7 if "distill" in path.name else share <= 0.02, path.name
