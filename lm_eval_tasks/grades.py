"""What grading returns, and the steps that every family's grader shares."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from lm_eval_tasks.thinking import ThinkTags, final_answer

Doc = Mapping[str, Any]
Verdict = Literal["correct", "wrong", "invalid", "missing"]


@dataclass(frozen=True)
class Grade:
    """A verdict and its reason. "invalid" is an answer that breaks the puzzle's rules."""

    verdict: Verdict
    reason: str

    @property
    def correct(self) -> bool:
        return self.verdict == "correct"


class Candidate(NamedTuple):
    """A complete answer somewhere in a trace, by character offsets."""

    start: int
    end: int
    correct: bool
    known_miss: bool = False  # the text itself works it out to something other than the target


def grade_final_answer(
    judge: Callable[[str], Grade], response: str, *, thinking_open: bool, cut_off: bool, tags: ThinkTags
) -> Grade:
    """Judge the text after thinking. An unfinished response holds drafts only, which earn nothing."""
    if cut_off:
        return Grade("missing", "the response was cut off")
    answer = final_answer(response, thinking_open=thinking_open, tags=tags)
    if answer is None:
        return Grade("missing", "thinking never closed")
    return judge(answer)
