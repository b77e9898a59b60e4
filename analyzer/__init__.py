"""Metrics of "Understanding Aha Moments" (arXiv 2504.02956) from logs of model responses.

>>> study = analyzer.analyze(["logs/"])  # doctest: +SKIP
>>> study.save("out/")  # doctest: +SKIP
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from analyzer.errors import AhaError
    from analyzer.pipeline import analyze
    from analyzer.study import Study, load

__all__ = ["AhaError", "Study", "analyze", "load"]

# Imported on first use: the harness and the worker processes need the text metrics without pandas.
_MODULES = {"AhaError": "errors", "Study": "study", "analyze": "pipeline", "load": "study"}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
