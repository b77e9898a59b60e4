"""What grading returns, and the steps that every family's grader shares."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from lm_eval_tasks.cues import last_announcement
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
    answer: Hashable  # equal for two candidates that come to the same
    only_tried: bool  # the text does not put it forward as the answer


def grade_final_answer(
    judge: Callable[[str], Grade], response: str, *, thinking_open: bool, cut_off: bool, tags: ThinkTags
) -> Grade:
    """Judge the text after thinking. An unfinished response holds drafts only, which earn nothing."""
    if cut_off:
        return Grade("missing", "the response was cut off")
    answer = final_answer(response, thinking_open=thinking_open, tags=tags)
    if answer is None:
        return Grade("missing", "thinking never closed")
    # A complete answer after the last announcement needs nothing before it, which is most of the text.
    if (start := last_announcement(answer)) and (last := judge(answer[start:])).verdict in (
        "correct",
        "wrong",
    ):
        return last
    return judge(answer)
