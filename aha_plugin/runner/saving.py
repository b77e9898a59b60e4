"""Saving a run's logs as the harness does, but whole or not at all, once, and without secrets."""

import filecmp
import tempfile
from pathlib import Path
from typing import Any

from lm_eval.loggers import EvaluationTracker

from analyzer.errors import AhaError
from analyzer.logs.harness.settings import MODEL_ARGUMENTS, public

# Secrets go by names that nobody can list, so of the texts in --model_args only these are logged.
PUBLIC_ARGUMENTS = {
    *MODEL_ARGUMENTS,
    *(
        "pretrained",
        "model",
        "peft",
        "delta",
        "lora_local_path",
        "tokenizer",
        "tokenizer_backend",
        "base_url",
    ),
    *("dtype", "device_map", "attn_implementation", "chat_template_args", "word_lists"),
}


def save_logs(results: dict[str, Any], backend: str, chat_template: str | None, logs: Path) -> list[Path]:
    samples = results.pop("samples")
    # The harness copies the arguments into each task's metadata.
    arguments = results["config"]["model_args"] = dict(results["config"]["model_args"])
    names = list(arguments)
    for copy in (arguments, *(config.get("metadata") or {} for config in results["configs"].values())):
        _drop_secrets(copy, names)
    results["config"]["model"] = backend
    try:
        logs.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".", dir=logs) as staging:
            tracker = EvaluationTracker(output_path=staging)
            tracker.general_config_tracker.log_experiment_args(
                backend, results["config"]["model_args"], None, chat_template, chat_template is not None
            )
            tracker.save_results_aggregated(results, samples)
            for task, rows in samples.items():
                tracker.save_results_samples(task, rows)
            written = sorted(Path(staging).glob("*/*.json*"))
            # The harness only warns when a file cannot be written.
            if len(written) != len(samples) + 1 or _lines(written[1:]) != sum(map(len, samples.values())):
                raise AhaError(
                    f"Cannot write the logs to {logs}. Free some space and run the same command again."
                )
            return _move_in(written, logs / written[0].parent.name, tracker.date_id)
    except OSError as error:
        raise AhaError(f"Cannot write the logs to {logs}: {error.strerror}.") from error


def _lines(files: list[Path]) -> int:
    def count(path: Path) -> int:
        with path.open("rb") as file:
            return sum(line.endswith(b"\n") for line in file)

    return sum(map(count, files))


def _move_in(written: list[Path], folder: Path, stamp: str) -> list[Path]:
    """A command that is run again logs the same responses again; then the earlier files stay, alone."""
    results, *samples = written
    for earlier in folder.glob("results_*.json"):
        its_stamp = earlier.stem.removeprefix("results_")
        twins = [folder / path.name.replace(stamp, its_stamp) for path in samples]
        if all(
            twin.exists() and filecmp.cmp(twin, path, shallow=False)
            for twin, path in zip(twins, samples, strict=True)
        ):
            return twins
    folder.mkdir(exist_ok=True)
    results.replace(folder / results.name)
    return [path.replace(folder / path.name) for path in samples]


def _drop_secrets(arguments: dict[str, Any], names: list[str]) -> None:
    for name in arguments.keys() & names:
        value = arguments[name]
        if name not in PUBLIC_ARGUMENTS and not isinstance(value, int | float):
            del arguments[name]
        elif isinstance(value, str):
            arguments[name] = public(value)
