"""Saving a run's logs as the harness does, but whole or not at all, once, and without secrets."""

import filecmp
import re
import tempfile
from pathlib import Path
from typing import Any

from lm_eval.loggers import EvaluationTracker

from analyzer.errors import AhaError

# The harness copies --model_args into its results in several places.
_SECRET_KEY = re.compile(r"(hf_|auth_|access_|use_auth_)?token|.*(api_?key|secret|password)|headers?", re.I)
_URL_SECRETS = re.compile(r"(?<=://)[^/@\s]*@|\?.*")


def save_logs(results: dict[str, Any], backend: str, chat_template: str | None, logs: Path) -> list[Path]:
    samples = results.pop("samples")
    results = _without_secrets(results)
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


def _without_secrets(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    kept = {key: item for key, item in value.items() if not _SECRET_KEY.fullmatch(str(key))}
    if isinstance(kept.get("base_url"), str):
        kept["base_url"] = _URL_SECRETS.sub("", kept["base_url"])
    return {key: _without_secrets(item) for key, item in kept.items()}
