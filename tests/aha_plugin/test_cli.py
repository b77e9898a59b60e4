import json
import os
import shutil
import socket
import subprocess
import sys

import pandas as pd
import pytest
from lm_eval.tasks import TaskManager

import analyzer
from aha_plugin.cli import main
from aha_plugin.hook import TASK_FOLDER
from lm_eval_tasks import countdown
from tests.tiny import HYBRID, save_tiny

SMALL = [
    "--tasks",
    "aha_kk_n3,aha_kk_n4,aha_countdown_n3,aha_countdown_n4",
    "--limit",
    "3",
    "--max-tokens",
    "40",
]


def test_run_writes_every_table_and_figure_and_a_rerun_adds_no_logs(tmp_path, capsys):
    folder, out = save_tiny(tmp_path / "hybrid", HYBRID), tmp_path / "out"
    command = ["run", folder, "-o", str(out), *SMALL, "--thinking", "both", "--forbid-reflection"]
    command += ["--model-args", "token=hf_not_for_others"]
    assert main(command) == 0
    assert str(out / "report.html") in capsys.readouterr().out
    study = analyzer.load(out)
    assert len(study.traces) == 3 * 4 * 3
    assert set(study.pairs["kind"]) == {"aha", "intervention"}
    assert study.latent["n"].max() == 4 * 3  # --limit caps the prompts of the hidden-state pass
    assert len(study.claims) > 10
    for figure in range(3, 10):
        assert {path.suffix for path in out.glob(f"figures/fig{figure}_*")} == {".png", ".pdf"}
    assert not any(b"hf_not_for_others" in path.read_bytes() for path in out.rglob("*") if path.is_file())

    logs = sorted((out / "logs").rglob("*"))
    assert main(command) == 0
    assert sorted((out / "logs").rglob("*")) == logs
    copied = analyzer.analyze(shutil.copytree(out / "logs", tmp_path / "copy"), hidden_states=out)
    for table in ("latent", "projections"):
        assert getattr(copied, table).equals(getattr(study, table))
    assert sorted(copied.traces["rasm"].dropna()) == sorted(study.traces["rasm"].dropna())

    capsys.readouterr()
    assert main(["show", str(out), "5"]) == 0
    assert "thinking off" in capsys.readouterr().out


def test_two_processes_give_the_same_tables_as_one(tiny_folder, tmp_path):
    # Another word list than the recorded one makes the analysis replay, so all three passes are shared out.
    (tmp_path / "words.json").write_text('{"aha": ["Wait"]}')
    arguments = ["run", tiny_folder, *SMALL, "--repeats", "2", "--dtype", "float32", "--device", "cpu"]
    arguments += ["--word-lists", str(tmp_path / "words.json"), "--model-args", "word_lists="]
    assert main([*arguments, "-o", str(tmp_path / "one")]) == 0
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = str(free.getsockname()[1])
    launch = [
        "--multi_gpu",
        "--num_processes",
        "2",
        "--main_process_ip",
        "127.0.0.1",
        "--main_process_port",
        port,
    ]
    subprocess.run(
        [
            sys.executable,
            "-m",
            "accelerate.commands.launch",
            *launch,
            "-m",
            "aha_plugin",
            *arguments,
            "-o",
            "two",
        ],
        env=os.environ
        | {"AHA_EVAL_CACHE": str(tmp_path / "another cache"), "GLOO_SOCKET_IFNAME": socket.if_indextoname(1)},
        cwd=tmp_path,
        check=True,
    )
    one, two = analyzer.load(tmp_path / "one"), analyzer.load(tmp_path / "two")
    assert set(two.traces["score_source"]) == {"replayed"}
    for table in ("traces", "responses", "sentences", "summary", "latent"):
        pd.testing.assert_frame_equal(getattr(one, table), getattr(two, table), atol=1e-3)


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        (["analyze", "nowhere"], "nowhere"),
        (["analyze", "empty"], "--log_samples"),
        (["analyze", "rows.jsonl", "--load-models"], "Cannot load the model ./no/such/model"),
        (["analyze", "rows.jsonl", "--load-models", "--device", "abacus"], "abacus"),
        (["analyze", "rows.jsonl", "--pair", "a", "b"], "--pair"),
        (["run", "./no/such/model", "--tasks", "aha_kk_n3"], "Cannot load the model ./no/such/model"),
        (["run", "m", "--tasks", "aha_kk_n11"], "Unknown task 'aha_kk_n11'"),
        (["run", "m", "--backend", "hf", "--force-wait", "1"], "--backend aha"),
        (["run", "org/a", "org/b", "--pair", "a", "c"], "'c' is none of the models"),
        (["analyze", "rows.jsonl", "--hidden-states", "empty"], "empty holds no study"),
        (["run"], "at least one model"),
        (["export", "aha_kk_n99"], "aha_kk_n99"),
    ],
)
def test_bad_input_gives_one_line_and_writes_nothing(arguments, says, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "empty").mkdir()
    (tmp_path / "rows.jsonl").write_text('{"model": "./no/such/model", "prompt": "Why?", "response": "So."}')
    assert main([*arguments, "-o", "out"]) == 1
    message = capsys.readouterr().err.splitlines()[-1]
    assert message.startswith("aha-eval: ")
    assert says in message
    assert not (tmp_path / "out").exists()


def test_a_dry_run_lists_the_papers_study_and_its_pairs_are_recognised(tmp_path, capsys):
    assert main(["run", "--paper", "--dry-run", "-o", str(tmp_path / "out")]) == 0
    printed = capsys.readouterr().out
    assert "3,200 a model and 25,600 in all" in printed
    assert not (tmp_path / "out").exists()
    models = [line.strip() for line in printed.splitlines() if line.startswith("  ")]
    (tmp_path / "rows.jsonl").write_text(
        "\n".join(json.dumps({"model": m, "response": "So."}) for m in models)
    )
    pairs = analyzer.analyze(tmp_path / "rows.jsonl").pairs
    assert pairs[["baseline", "model"]].values.ravel().tolist() == models
    assert len(models) == 8


def test_export_writes_the_train_split_and_overwrites_nothing(tmp_path):
    path = tmp_path / "train.jsonl"
    assert (
        main(["export", "aha_countdown_n12", "aha_kk", "--count", "2", "--seed", "3", "-o", str(path)]) == 0
    )
    rows = [json.loads(line) for line in path.read_text().splitlines()]
    assert len(rows) == 2 + 8 * 2
    assert countdown.generate(12, 2, "train", 3)[1].items() <= rows[1].items()
    assert countdown.grade(rows[1], rows[1]["answer"]).correct
    assert main(["export", "aha_kk_n3", "-o", str(path)]) == 1
    assert len(path.read_text().splitlines()) == len(rows)


def test_another_task_gets_room_to_reason_and_the_mode_of_its_run(tmp_path, monkeypatch):
    (tmp_path / "rows.jsonl").write_text('{"question": "Why?"}')
    task = {
        "task": "why",
        "dataset_path": "json",
        "dataset_kwargs": {"data_files": {"test": str(tmp_path / "rows.jsonl")}},
        "test_split": "test",
        "doc_to_text": "question",
        "doc_to_target": "question",
        "generation_kwargs": {"until": ["e"]},
        "metric_list": [{"metric": "exact_match"}],
    }
    tasks = shutil.copytree(TASK_FOLDER, tmp_path / "tasks")
    (tasks / "why.yaml").write_text(json.dumps(task))
    monkeypatch.setattr(
        "aha_plugin.runner.tasks._manager",
        lambda with_built_in, metadata: TaskManager(
            include_path=str(tasks), include_defaults=False, metadata=metadata
        ),
    )
    monkeypatch.setattr("analyzer.report.files.render_files", lambda _: {})
    command = ["run", save_tiny(tmp_path / "hybrid", HYBRID), "-o", str(tmp_path / "out"), "--tasks", "why"]
    assert main([*command, "--thinking", "both", "--model-args", "max_length=4596"]) == 0
    study = analyzer.load(tmp_path / "out")
    assert study.traces["budget"].tolist() == [500, 500]
    assert study.models["thinking"].tolist() == [False, True]
    assert len(study.pairs) == 1


def test_a_checkpoint_without_a_tokenizer_says_so(tiny_folder, tmp_path, capsys):
    bare = shutil.copytree(tiny_folder, tmp_path / "bare", ignore=shutil.ignore_patterns("token*", "chat*"))
    assert main(["run", str(bare), "-o", str(tmp_path / "out"), *SMALL]) == 1
    assert "--model-args tokenizer=NAME" in capsys.readouterr().err
