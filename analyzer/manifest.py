"""How a study was made, as `manifest.json` records it."""

import platform
from importlib import metadata
from typing import Any

from analyzer.logs import Logs
from analyzer.text.word_lists import WordLists

FORMAT_KEY = "format_version"
FORMAT_VERSION = 2
PACKAGES = {
    *("aha-eval", "accelerate", "lm-eval", "matplotlib", "numpy", "pandas", "pyarrow", "rapidfuzz", "regex"),
    *("scipy", "tokenizers", "torch", "transformers"),
}


def make_manifest(
    logs: Logs, words: WordLists, *, settings: dict[str, Any], passes: dict[str, Any], notices: list[str]
) -> dict[str, Any]:
    """`passes` describes the model passes of each run that had any."""
    models = {
        run.name: {"checkpoint": run.checkpoint and vars(run.checkpoint), "settings": run.settings}
        | ({"passes": passes[run.name]} if run.name in passes else {})
        for run in logs.runs.values()
    }
    return {
        FORMAT_KEY: FORMAT_VERSION,
        "versions": {"python": platform.python_version()}
        | {name: _version(name) for name in sorted(PACKAGES)},
        "inputs": logs.inputs,
        "models": models,
        "settings": settings,
        "word_lists": {name: list(listed) for name, listed in vars(words).items()},
        "skipped": logs.skipped,
        "notices": notices,
    }


def _version(package: str) -> str | None:
    return next((found.version for found in metadata.distributions(name=package)), None)
