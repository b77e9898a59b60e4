"""How a response ended and what it earned. The harness task and the log reader both ask here."""

from dataclasses import replace

from analyzer.text.measure import measure_text
from analyzer.trace import Trace
from lm_eval_tasks import FAMILIES
from lm_eval_tasks.thinking import ThinkTags, opens_thinking

# Encoding a response again gives fewer tokens than were sampled where the model chose an unusual split.
CUT_OFF_TOKENS = 4
CUT_OFF_SHARE = 0.005


def seems_cut_off(response: str, *, tokens: int, budget: int) -> bool:
    """For a response with no finish reason, from the number of tokens that it encodes to."""
    if tokens >= budget - min(CUT_OFF_TOKENS + CUT_OFF_SHARE * budget, budget / 4):
        return True
    # A loop such as "!!!!", sampled a character at a time, merges into far fewer tokens than it took.
    return len(response) >= budget and measure_text(response).collapse.repetition is not None


def graded(trace: Trace, tags: ThinkTags) -> Trace:
    """The trace, with whether it starts inside thinking and, for one of our puzzles, its grade."""
    thinking_open = not trace.reasoning_stripped and opens_thinking(trace.prompt or "", tags)
    if trace.doc is None:
        return replace(trace, thinking_open=thinking_open)
    grade = FAMILIES[trace.task].grade(
        trace.doc, trace.response, thinking_open=thinking_open, cut_off=bool(trace.cut_off), tags=tags
    )
    return replace(trace, thinking_open=thinking_open, correct=grade.correct, verdict=grade.verdict)
