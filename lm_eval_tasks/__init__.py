"""The puzzle families of arXiv 2504.02956 (§2.1): generating and grading them."""

from typing import Any, Protocol

from lm_eval_tasks import countdown, knights_knaves
from lm_eval_tasks.grades import Candidate, Doc, Grade
from lm_eval_tasks.splits import PUZZLES_PER_LEVEL
from lm_eval_tasks.thinking import ThinkTags

__all__ = ["FAMILIES", "LEVELS", "PUZZLES_PER_LEVEL", "Family", "parse_task_name"]


class Family(Protocol):
    """What a module offers in order to be a puzzle family."""

    def generate(self, n: int, count: int = ..., split: str = ..., seed: int = ...) -> list[dict[str, Any]]:
        """JSON-ready puzzles of size n, each with its `question`."""

    def grade(
        self,
        doc: Doc,
        response: str,
        *,
        thinking_open: bool = ...,
        cut_off: bool = ...,
        tags: ThinkTags = ...,
    ) -> Grade:
        """Judge the last answer that follows the response's thinking."""

    def reference_answer(self, doc: Doc) -> str:
        """The stored solution, in the format that the question asks for."""

    def is_doc(self, doc: object) -> bool:
        """Whether this has what grading needs."""

    def candidates(self, doc: Doc, text: str) -> list[Candidate]:
        """The complete answers anywhere in a trace, in order."""


FAMILIES: dict[str, Family] = {"kk": knights_knaves, "countdown": countdown}
LEVELS = range(3, 11)

_TASKS = {f"aha_{family}_n{n}": (family, n) for family in FAMILIES for n in LEVELS}


def parse_task_name(name: str) -> tuple[str, int] | None:
    """The family and level of one of our harness tasks, such as ("kk", 5); None for any other."""
    return _TASKS.get(name)
