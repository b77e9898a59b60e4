"""Logs in the harness's own layout, small enough to check by eye."""

import json

from analyzer.logs import open_logs

STAMP = "2025-01-02T03-04-05.000006"
LATER = "2025-01-03T03-04-05.000006"
CHAT = [json.dumps([{"role": "user", "content": "Why?"}])]


def sample(doc_id=0, responses=("Yes.",), *, prompt="Why?", generation=None, recording=None, **columns):
    arguments = {"arg_0": prompt, "arg_1": generation or {"until": [], "do_sample": False}}
    if recording:
        arguments["arg_2"] = recording.to_json()
    return {
        "doc_id": doc_id,
        "doc": {"question": f"Question {doc_id}"},
        "arguments": {"gen_args_0": arguments},
        "resps": [list(responses)],
        "filtered_resps": ["not the response"],
        "filter": "none",
        "exact_match": 1.0,
    } | columns


def write_rows(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
    return path


def write_run(
    folder,
    rows=None,
    *,
    task="gsm8k",
    stamp=STAMP,
    model_args="pretrained=org/m",
    backend="hf",
    **task_config,
):
    """Write one task's samples and, unless `model_args` is None, the results. Returns the samples file."""
    samples = write_rows(folder / f"samples_{task}_{stamp}.jsonl", rows or [sample()])
    if model_args is not None:
        results = {
            "config": {"model": backend, "model_args": model_args},
            "configs": {task: task_config},
            "model_source": backend,
            "lm_eval_version": "0.4.13",
        }
        (folder / f"results_{stamp}.json").write_text(json.dumps(results))
    return samples


def read(*paths, **fields):
    logs = open_logs(paths, fields=fields)
    return logs, list(logs.traces())


def column(traces, name):
    return [getattr(trace, name) for trace in traces]


def noticed(logs, text):
    return any(text in notice for notice in logs.notices)
