"""Making (model, task, level, id, repeat) unique across all files."""

from collections import Counter
from dataclasses import replace

from analyzer.logs.values import digest
from analyzer.trace import Trace


class Numbering:
    def __init__(self) -> None:
        self._repeats: Counter[tuple[str, str, int | None, str]] = Counter()
        self._without_id: Counter[tuple[str, str]] = Counter()

    def number(self, trace: Trace) -> Trace:
        """The trace with its id and repeat. One that names no question is a puzzle of its own."""
        if not trace.id:
            trace = replace(trace, id=str(self._without_id[trace.model, trace.task]))
            self._without_id[trace.model, trace.task] += 1
        key = (trace.model, trace.task, trace.level, trace.id)
        self._repeats[key] += 1
        return replace(trace, repeat=self._repeats[key] - 1, puzzle=trace.puzzle or digest(key))
