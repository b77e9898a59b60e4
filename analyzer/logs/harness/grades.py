"""One grade a doc, from a log that has a row for each doc and filter."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from analyzer.logs.harness.results import TaskConfig
from analyzer.logs.json_lines import Row
from analyzer.logs.values import ABSENT, as_grade, as_text, is_blank, lookup

PREFERRED_FILTER = "flexible-extract"  # the others fail a right answer for its format
# Metrics that say whether an answer is right, best first.
_GRADING_METRICS = (
    "math_verify",  # exact_match fails a right answer for its format
    "exact_match",
    "acc",
    "accuracy",
    "em",
    "prompt_level_strict_acc",
    "pass@1",
    "pass_at_1",
    "correct",
)
_VOTE = re.compile(r"maj|vote", re.IGNORECASE)  # such a filter scores all repeats, not the first


@dataclass(frozen=True)
class _Scored:
    line: int
    fingerprint: str
    metrics: dict[str, Any]


@dataclass(frozen=True)
class Grades:
    by_line: dict[int, bool | None]  # the one line to read for each doc, and its first repeat's grade
    filter: str
    metric: str | None
    label: str | None  # equal for two logs that were graded alike
    notices: list[str]


class GradeBook:
    def __init__(self, config: TaskConfig, metric: str | None) -> None:
        self._config = config
        self._metrics = (metric, *_GRADING_METRICS) if metric else _GRADING_METRICS
        self._docs: dict[str, dict[str, _Scored]] = defaultdict(dict)

    def add(self, doc_id: str, row: Row, line: int, fingerprint: str) -> bool:
        """Note a row. True if it is its doc's first."""
        scored = self._docs[doc_id]
        is_first = not scored
        # Older logs name no filter, but write a doc's rows in the order of the task's filters.
        listed = self._config.filters[len(scored) : len(scored) + 1]
        name = as_text(row.get("filter"), "filter") or next(iter(listed), None)
        earlier = scored.get(name) if name else next(iter(scored.values()), None)
        if earlier and earlier.fingerprint != fingerprint:
            raise ValueError(
                f"doc {doc_id} has other responses on line {earlier.line}. "
                "If the file joins several runs, keep each in a file of its own"
            )
        metrics = {metric: value for metric in self._metrics if (value := lookup(row, metric)) is not ABSENT}
        scored.setdefault(name or f"unnamed #{len(scored) + 1}", _Scored(line, fingerprint, metrics))
        return is_first

    @cached_property
    def _filter(self) -> str:
        filters = [name for scored in self._docs.values() for name in scored]
        return PREFERRED_FILTER if PREFERRED_FILTER in filters else filters[0]

    @cached_property
    def _rows(self) -> list[_Scored]:
        return [scored[self._filter] for scored in self._docs.values() if self._filter in scored]

    def has(self, metric: str) -> bool:
        return any(metric in row.metrics for row in self._rows)

    def usable(self) -> list[str]:
        """Best first. Keeping the zeros and ones of a metric with partial credit would bias the mean."""
        return [metric for metric in self._metrics if self.has(metric) and _is_yes_or_no(metric, self._rows)]

    def grades(self, repeats: int, preferred: Sequence[str]) -> Grades:
        chosen, rows, usable = self._filter, self._rows, self.usable()
        metric = next((metric for metric in preferred if metric in usable), None)
        if repeats > 1 and _VOTE.search(chosen):
            metric = None
        by_line = {row.line: as_grade(row.metrics.get(metric or "")) for row in rows}
        # Another filter's grade would not be comparable, so these keep their response but get none.
        lacking = [next(iter(scored.values())) for scored in self._docs.values() if chosen not in scored]
        by_line |= {row.line: None for row in lacking}

        notices = []
        if metric is None:
            which = f"`{preferred[0]}` does not say" if len(preferred) == 1 else "no metric says"
            notices.append(f"{which} whether one response is right; name a metric with --field correct=NAME.")
        elif lacking:
            notices.append(f"{len(lacking)} doc(s) have no row for the filter {chosen}, and are ungraded.")
        is_plain = chosen == "none" or (chosen == "unnamed #1" and len(next(iter(self._docs.values()))) == 1)
        return Grades(
            by_line, chosen, metric, metric and (metric if is_plain else f"{metric} ({chosen})"), notices
        )


def preferred_metrics(books: Sequence[GradeBook], named: str | None) -> list[str]:
    """For all the logs of one task, so that its models are graded alike wherever they can be."""
    if named and any(book.has(named) for book in books):
        return [named]
    usable = [metrics for book in books if (metrics := book.usable())]
    return sorted(_GRADING_METRICS, key=lambda metric: not all(metric in metrics for metrics in usable))


def _is_yes_or_no(metric: str, rows: list[_Scored]) -> bool:
    values = (row.metrics.get(metric) for row in rows)
    return all(is_blank(value) or as_grade(value) is not None for value in values)
