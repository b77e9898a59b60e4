"""The harness's file names, in which a time stamp ties samples to their results."""

import re
from pathlib import Path

from analyzer.logs.json_lines import is_json_lines, stem

_STAMP = r"(?P<stamp>\d{4}-\d\d-\d\dT\d\d[-:_]\d\d[-:_]\d\d(?:\.\d+)?)"
_SAMPLES = re.compile(rf"samples_(?P<task>.+)_{_STAMP}")  # searched, since a copy may be "… (1).jsonl"
_RESULTS = re.compile(rf"_{_STAMP}\.json(?:\.gz)?$")  # "results", or the name given in --output_path


def task_and_stamp(samples: Path) -> tuple[str, str | None]:
    name = stem(samples)
    match = _SAMPLES.search(name)
    return (match["task"], match["stamp"]) if match else (name.removeprefix("samples_"), None)


def is_samples_file(path: Path) -> bool:
    return path.name.startswith("samples_") and is_json_lines(path)


def is_results_file(path: Path) -> bool:
    return _RESULTS.search(path.name) is not None and not path.name.startswith(("samples_", "."))


def results_in(folder: Path, stamp: str) -> Path | None:
    return min(filter(is_results_file, folder.glob(f"*_{stamp}.json*")), default=None)


def samples_beside(results: Path) -> list[Path]:
    match = _RESULTS.search(results.name)
    return sorted(filter(is_json_lines, results.parent.glob(f"samples_*_{match['stamp']}*"))) if match else []
