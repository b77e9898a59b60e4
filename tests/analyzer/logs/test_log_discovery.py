import gzip
import shutil
import subprocess
import sys

import pytest

from analyzer.errors import AhaError
from tests.analyzer.logs.written_logs import STAMP, column, noticed, read, sample, write_rows, write_run

ROWS = [sample(0, ["a"]), sample(1, ["b"])]


def test_a_missing_path_is_named(tmp_path):
    with pytest.raises(AhaError, match="nowhere does not exist"):
        read(write_run(tmp_path), tmp_path / "nowhere")


def test_a_folder_without_samples_asks_for_log_samples(tmp_path):
    with pytest.raises(AhaError, match="--log_samples"):
        read(tmp_path)
    write_run(tmp_path).unlink()
    for path in (tmp_path, tmp_path / f"results_{STAMP}.json"):
        with pytest.raises(AhaError, match="--log_samples"):
            read(path)


def test_a_folder_gives_its_sample_logs_and_says_what_else_it_holds(tmp_path):
    write_run(tmp_path / "deep" / "er", ROWS)
    write_rows(tmp_path / "plain.jsonl", [{"response": "c"}])
    write_rows(tmp_path / "puzzles.jsonl", [{"question": "?"}])
    (tmp_path / "broken.jsonl").write_text("not JSON\n")
    write_run(tmp_path / ".ipynb_checkpoints", model_args="pretrained=hidden")
    logs, traces = read(tmp_path)
    assert column(traces, "response") == ["a", "b"]
    skipped = {entry["path"] for entry in logs.skipped}
    assert skipped == {str(tmp_path / f"{name}.jsonl") for name in ("plain", "puzzles", "broken")}

    logs, traces = read(tmp_path, tmp_path / "plain.jsonl")
    assert (len(traces), len(logs.skipped)) == (3, 2)


def test_a_samples_file_that_starts_with_damage_is_an_error(tmp_path):
    write_run(tmp_path)
    write_run(tmp_path, task="math").write_text("not JSON\n")
    with pytest.raises(AhaError, match=r"samples_math.*line 1"):
        read(tmp_path)


def test_a_file_reached_in_several_ways_is_read_once(tmp_path):
    samples = write_run(tmp_path / "logs", ROWS)
    (tmp_path / "logs" / "loop").symlink_to(tmp_path)
    (tmp_path / "link").symlink_to(tmp_path / "logs")
    logs, traces = read(tmp_path, samples, tmp_path / "logs" / ".." / "link", *samples.parent.glob("*.json"))
    assert column(traces, "response") == ["a", "b"]
    assert (len(logs.inputs), logs.skipped) == (1, [])


def test_copies_count_once(tmp_path):
    samples = write_run(tmp_path / "z", ROWS)
    data = samples.read_bytes()
    shutil.copytree(samples.parent, tmp_path / "zz")
    (tmp_path / samples.name).write_bytes(data.replace(b"\n", b"\r\n"))
    (tmp_path / "renamed.jsonl").write_bytes(data[:-9])
    samples.with_suffix(".jsonl.gz").write_bytes(gzip.compress(data))
    samples.with_stem(samples.stem + " (1)").write_bytes(data)
    logs, traces = read(tmp_path)
    assert column(traces, "model") == ["org/m", "org/m"]
    assert len(logs.skipped) == 5


def test_equal_responses_of_another_model_are_no_copy(tmp_path):
    for name in "ab":
        write_run(tmp_path / name, ROWS, model_args=f"pretrained={name}")
    assert column(read(tmp_path)[1], "model") == ["a", "a", "b", "b"]


def plain_rows(answers, key="id", **columns):
    return [{"model": "m", key: name, "response": text} | columns for name, text in answers.split()]


@pytest.mark.parametrize("key", ["id", "prompt"])
def test_work_that_is_in_two_plain_files_counts_once_with_its_grade(tmp_path, key):
    write_rows(tmp_path / "a.jsonl", plain_rows("1a 2b 3c", key))
    write_rows(tmp_path / "b.jsonl", plain_rows("2b 3c", key, correct=True))
    write_rows(tmp_path / "c.jsonl", plain_rows("1a 3c", key, note="saved again"))
    logs, traces = read(tmp_path)
    assert [(trace.response, trace.correct) for trace in traces] == [("a", None), ("b", True), ("c", True)]
    assert noticed(logs, "2 response(s) are in another file too")
    assert len(logs.skipped) == 1


@pytest.mark.parametrize("key", ["id", "prompt"])
def test_equal_failures_under_several_seeds_all_count(tmp_path, key):
    for seed in "abc":
        rows = plain_rows(f"1{seed}", key, correct=True) + plain_rows("2x", key, correct=False)
        write_rows(tmp_path / f"{seed}.jsonl", rows)
    logs, traces = read(tmp_path)
    assert column(traces, "correct") == [True, False] * 3
    assert len(set(column(traces, "puzzle"))) == 2
    assert noticed(logs, "count as repeats")


def test_a_graded_copy_without_the_prompts_counts_once(tmp_path):
    write_rows(tmp_path / "raw.jsonl", [row | {"prompt": row["id"]} for row in plain_rows("1a 2b")])
    write_rows(tmp_path / "graded.jsonl", plain_rows("1a 2b", correct=True))
    assert column(read(tmp_path)[1], "correct") == [True, True]


def test_our_output_folders_may_be_among_the_paths(tmp_path):
    for name in ("run", "analysis"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "manifest.json").write_text("{}")
        (tmp_path / name / "traces.csv").write_text("model\n")
    write_run(tmp_path / "run" / "logs", ROWS)
    logs, traces = read(tmp_path / "run", tmp_path / "analysis")
    assert (len(traces), len(logs.skipped)) == (2, 1)
    with pytest.raises(AhaError, match="earlier analysis"):
        read(tmp_path / "analysis")


def test_a_notice_about_many_files_is_given_once_however_often_they_are_read(tmp_path):
    for task in "abc":
        write_run(tmp_path, task=task, model_args=None)
    logs, traces = read(tmp_path)
    assert list(logs.traces()) == traces
    assert (len(logs.inputs), len(logs.notices)) == (3, 1)
    assert noticed(logs, "and 2 more: without a results file")


def test_reading_imports_nothing_heavy():
    heavy = {"torch", "lm_eval", "pandas", "scipy", "sklearn", "matplotlib"}
    code = f"import sys, analyzer.logs; print(sorted({heavy} & sys.modules.keys()))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "[]\n"


@pytest.mark.parametrize(
    ("folder", "responses", "correct", "stripped", "skipped"),
    [
        ("lm_eval_logs/AI-labs", 1, 1, 0, 0),
        ("lm_eval_logs/KT-lm-evaluation-harness", 95, 0, 0, 1),
        ("lm_eval_logs/NeuralNetZero", 15, 0, 15, 0),
        ("lm_eval_logs/olot", 3, 0, 0, 0),
        ("lm_eval_logs/pyFade", 12, 4, 0, 0),
        ("traces", 1040, 170, 0, 0),
    ],
)
def test_real_logs(shared_data, folder, responses, correct, stripped, skipped):
    logs, traces = read(shared_data / folder)
    assert (
        len({(trace.model, trace.task, trace.level, trace.id, trace.repeat) for trace in traces}) == responses
    )
    assert len(traces) == responses
    assert column(traces, "correct").count(True) == correct
    assert sum(column(traces, "reasoning_stripped")) == stripped
    assert len(logs.skipped) == skipped
