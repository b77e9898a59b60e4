"""Whole commands and calls, as users run them, on a small input and on a full study."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import psutil

from benchmarks.text import reasoning
from benchmarks.timing import MODELS, Row, seconds

# Models, responses of each, and characters in a response.
STUDIES = {"small": (2, 100, 5_000), "a tenth of a study": (8, 320, 20_000), "full study": (8, 3_200, 20_000)}
DISTINCT_RESPONSES = 500
AHA_EVAL = ("-m", "aha_plugin")


def measure() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        yield from _start_up(folder)
        yield from _with_a_model(folder)
        for study, size in STUDIES.items():
            _write_responses(folder / "rows.jsonl", *size)
            described = f"{study}: {size[0]} × {size[1]:,} responses of {size[2] // 1000} kB"
            taken, peak = _run(folder, *AHA_EVAL, "analyze", "rows.jsonl", "-o", "out")
            page = (folder / "out" / "report.html").stat().st_size / 1e6
            yield Row("`aha-eval analyze`", described, taken, note=f"peak {peak:.1f} GB; page {page:.1f} MB")
            if study != "full study":
                taken, peak = _run(folder, "-c", "import analyzer; analyzer.analyze('rows.jsonl')")
                yield Row("`analyzer.analyze`", described, taken, note=f"peak {peak:.1f} GB")


def _start_up(folder: Path) -> Iterator[Row]:
    def python(*arguments: str) -> str:
        return subprocess.run([sys.executable, *arguments], cwd=folder, capture_output=True, text=True).stderr

    def hook_seconds() -> float:
        (line,) = (
            line for line in python("-X", "importtime", "-c", "").splitlines() if "aha_plugin.hook" in line
        )
        return int(line.split("|")[1]) / 1e6

    yield Row("The hook, at Python's start", "", min(hook_seconds() for _ in range(10)))
    yield Row("`aha-eval --help`", "", seconds(lambda: python(*AHA_EVAL, "--help"), repeats=5))
    yield Row("`aha-eval export aha`", "3,200 puzzles", _run(folder, *AHA_EVAL, "export", "aha")[0])


def _with_a_model(folder: Path) -> Iterator[Row]:
    def harness(backend: str, *more: str) -> float:
        arguments = ["--model", backend, "--model_args", f"pretrained={MODELS['135M']},dtype=float32"]
        arguments += ["--tasks", "aha_kk_n3,aha_kk_n5", "--limit", "4", "--gen_kwargs", "max_gen_toks=128"]
        return _run(folder, "-m", "lm_eval", *arguments, "--log_samples", "--output_path", backend, *more)[0]

    size = "8 puzzles, budget 128, 135M"
    stock = harness("hf", "--batch_size", "8", "--device", "cpu")
    yield Row(
        "`lm_eval --model aha`", size, harness("aha", "--device", "cpu"), stock, "hf", note="with start-up"
    )
    command = (*AHA_EVAL, "analyze", "hf", "-o", "scored", "--load-models", "--latent-count", "20")
    first, second = (_run(folder, *command)[0] for _ in range(2))
    yield Row("A second `analyze --load-models`", size, second, first, "the first", note="loads no model")


def _write_responses(path: Path, models: int, count: int, length: int) -> None:
    texts = [reasoning(length, seed) for seed in range(DISTINCT_RESPONSES)]
    with path.open("w") as file:
        for number in range(models * count):
            model, puzzle = divmod(number, count)
            row = {"model": f"model {model}", "task": f"task {puzzle % 2}", "level": 3 + puzzle // 2 % 8}
            row |= {
                "id": puzzle,
                "correct": number % 3 == 0,
                "finish_reason": "stop" if number % 4 else "length",
            }
            file.write(json.dumps(row | {"response": texts[number % len(texts)]}) + "\n")


def _run(folder: Path, *arguments: str) -> tuple[float, float]:
    """Seconds, and the peak memory in GB of Python and its workers together."""
    environment = os.environ | {"AHA_EVAL_CACHE": str(folder / "cache")}
    start, peak = time.perf_counter(), 0
    with (folder / "printed.txt").open("w") as printed:
        process = psutil.Popen(
            [sys.executable, *arguments], cwd=folder, env=environment, stdout=printed, stderr=printed
        )
        while process.poll() is None:
            try:
                peak = max(
                    peak, sum(p.memory_info().rss for p in (process, *process.children(recursive=True)))
                )
            except psutil.NoSuchProcess:
                continue
            time.sleep(0.05)
    if process.returncode:
        raise RuntimeError((folder / "printed.txt").read_text())
    return time.perf_counter() - start, peak / 1e9
