"""Running the real harness inside a test."""

import json

import lm_eval
from lm_eval.api.instance import Instance
from lm_eval.loggers import EvaluationTracker
from lm_eval.tasks import TaskManager

from aha_plugin.hook import TASK_FOLDER, register_backend
from analyzer.recording import Recording


def evaluate(backend, model_args, tasks="aha_kk_n3", *, metadata=None, logs=None, limit=2, **options):
    """As the `lm_eval` command does it, less the seconds spent indexing its built-in tasks."""
    register_backend()
    manager = TaskManager(
        include_path=TASK_FOLDER, include_defaults=False, metadata=model_args | (metadata or {})
    )
    tracker = EvaluationTracker(output_path=logs and str(logs))
    results = lm_eval.simple_evaluate(
        model=backend,
        model_args=model_args,
        tasks=[tasks] if isinstance(tasks, str) else tasks,
        task_manager=manager,
        evaluation_tracker=tracker,
        limit=limit,
        **{"device": "cpu"} | options,
    )
    if logs:
        samples = results.pop("samples")
        tracker.save_results_aggregated(results, samples)
        for task, rows in samples.items():
            tracker.save_results_samples(task, [dict(row) for row in rows])
        results["samples"] = samples
    return results


def requests(prompts, **gen_kwargs):
    return [
        Instance("generate_until", {}, (p, dict(gen_kwargs)), 0, ("t", i, None))
        for i, p in enumerate(prompts)
    ]


def records(request):
    return Recording.from_json(request.args[2]).records


def ordinary_task(folder):
    """The YAML of a small task that is not ours."""
    rows = [{"question": f"What is {n} + {n}?", "answer": str(2 * n)} for n in range(3)]
    data = folder / "sums.jsonl"
    data.write_text("".join(json.dumps(row) + "\n" for row in rows))
    config = {
        "task": "sums",
        "dataset_path": "json",
        "dataset_kwargs": {"data_files": {"test": str(data)}, "cache_dir": str(folder / "datasets")},
        "test_split": "test",
        "output_type": "generate_until",
        "doc_to_text": "Q: {{question}}\nA:",
        "doc_to_target": "answer",
        "generation_kwargs": {"until": ["\n"], "do_sample": False, "max_gen_toks": 12},
        "metric_list": [{"metric": "exact_match", "aggregation": "mean", "higher_is_better": True}],
    }
    (folder / "sums.yaml").write_text(json.dumps(config))
    return str(folder / "sums.yaml")
