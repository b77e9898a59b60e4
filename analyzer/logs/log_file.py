"""What a log format is asked, and what it answers.

Each file is read twice. A survey finds what only a whole file or run can tell (its filters, whether it is
a copy, which runs share a name), and broken lines, before the slow work starts. Then traces are streamed.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

from analyzer.logs.json_lines import JsonLines, Row
from analyzer.logs.values import is_blank
from analyzer.trace import Checkpoint, Trace
from lm_eval_tasks.thinking import ThinkTags

Settings = dict[str, Any]

EXAMPLE_LENGTH = 30  # enough to recognise a value in a notice


@dataclass(frozen=True)
class Options:
    fields: Mapping[str, str]  # our name for a field -> the user's
    tags: ThinkTags


@dataclass(frozen=True)
class Source:
    """The run behind some of a file's responses."""

    model: str  # as the log gives it
    checkpoint: Checkpoint | None
    # Equal for all files of one run. Its parts, shortest first, name runs that no setting tells apart.
    origin: tuple[str, ...]
    tasks: frozenset[str]  # two runs that share one of these are never one model
    settings: Settings = field(default_factory=dict)
    task_settings: dict[str, Settings] = field(default_factory=dict)  # those that a task sets for itself


@dataclass
class LogFile:
    """One surveyed file."""

    lines: JsonLines
    # Yields traces under `Source.model`. Repeats are numbered later, and so is an empty `id` or `puzzle`.
    read: Callable[[], Iterable[Trace]] = tuple
    sources: list[Source] = field(default_factory=list)
    fingerprints: list[str] = field(default_factory=list)  # one a row, the same in any copy of the file
    identity: tuple[str | None, ...] = ()  # what else a copy shares with it; None where that is not known
    why_empty: str = "it holds no complete row"
    details: dict[str, Any] = field(default_factory=dict)  # for the manifest
    takes_fields: bool = True  # false for our tasks, which need no option
    fields_found: set[str] = field(default_factory=set)  # of `Options.fields`
    notices: list[str] = field(default_factory=list)

    @property
    def path(self) -> Path:
        return self.lines.path


class Format(Protocol):
    """A module that reads one kind of log."""

    NAME: str

    def recognizes(self, row: Row, options: Options) -> bool: ...

    def survey(self, paths: Sequence[Path], options: Options) -> list[LogFile]: ...


class Unreadable:
    """Values that a file gives but that mean nothing to us, so that none goes missing in silence."""

    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()
        self._examples: dict[str, str] = {}

    def check(self, name: str, given: Any, understood: Any, line: int) -> None:
        if understood is None and not is_blank(given):
            self._counts[name] += 1
            self._examples.setdefault(name, f"{repr(given)[:EXAMPLE_LENGTH]} on line {line}")

    def report(self, file: LogFile) -> None:
        for name, count in self._counts.items():
            file.notices.append(
                f"`{name}` is not understood in {count} row(s), and left empty: {self._examples[name]}."
            )
