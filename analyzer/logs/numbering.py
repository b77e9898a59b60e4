"""Making (model, task, level, id, repeat) unique across all files."""

from collections import Counter
from dataclasses import dataclass, field, replace
from pathlib import Path

from analyzer.logs.values import digest
from analyzer.trace import Trace


@dataclass
class _Answered:
    """What one model has said under one id."""

    question: str
    first_file: Path
    files: dict[int, Path] = field(default_factory=dict)  # by the hash of the response
    count: int = 0


class Numbering:
    def __init__(self) -> None:
        self._answered: dict[tuple[str, str, int | None, str], _Answered] = {}
        self._without_id: Counter[tuple[str, str]] = Counter()
        self.duplicates: Counter[Path] = Counter()  # responses that an earlier file gave already
        self.pooled: Counter[Path] = Counter()  # further responses to an earlier file's questions

    def number(self, trace: Trace, path: Path) -> Trace | None:
        """The trace with its id and repeat, or None if another file has given it."""
        if not trace.id:
            trace = replace(trace, id=str(self._without_id[trace.model, trace.task]))
            self._without_id[trace.model, trace.task] += 1
        question = digest(trace.prompt or trace.messages)
        key = (trace.model, trace.task, trace.level, trace.id)
        answered = self._answered.setdefault(key, _Answered(question, path))
        # Within one file, equal responses are repeats that came out the same.
        if answered.files.setdefault(hash((question, trace.response)), path) != path:
            self.duplicates[path] += 1
            return None
        if answered.first_file != path:
            self.pooled[path] += 1
        puzzle = trace.puzzle or digest(key)
        if question != answered.question:  # shards that each count from 0
            puzzle = digest([puzzle, question])
        answered.count += 1
        return replace(trace, repeat=answered.count - 1, puzzle=puzzle)
