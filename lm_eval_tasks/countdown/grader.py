"""Judging Countdown answers."""

from collections.abc import Mapping, Sequence
from functools import partial

from lm_eval_tasks.countdown.arithmetic import InvalidExpression, evaluate
from lm_eval_tasks.countdown.attempts import attempts
from lm_eval_tasks.countdown.choice import is_only_tried, last_answer
from lm_eval_tasks.grades import Candidate, Doc, Grade, grade_final_answer
from lm_eval_tasks.thinking import THINK_TAGS, ThinkTags


def grade(
    doc: Doc,
    response: str,
    *,
    thinking_open: bool = False,
    cut_off: bool = False,
    tags: ThinkTags = THINK_TAGS,
) -> Grade:
    """Judge the last answer after the response's thinking. Needs `numbers` and `target`."""
    judge = partial(_judge, doc["numbers"], doc["target"])
    return grade_final_answer(judge, response, thinking_open=thinking_open, cut_off=cut_off, tags=tags)


def candidates(doc: Doc, text: str) -> list[Candidate]:
    """Every legal way tried of using all the numbers, in one expression or in steps."""
    target = doc["target"]
    return [
        Candidate(
            attempt.start,
            attempt.end,
            attempt.value == target,
            attempt.value,
            is_only_tried(attempt, target, text),
        )
        for attempt in attempts(text, doc["numbers"])
        if attempt.value is not None
    ]


def reference_answer(doc: Doc) -> str:
    """The stored solution, in the format that the question asks for."""
    return f"Answer: {doc['solution']}"


def is_doc(doc: object) -> bool:
    """Whether this has a `target` and two or more `numbers`, all whole and none negative."""
    if not isinstance(doc, Mapping) or not isinstance(numbers := doc.get("numbers"), list | tuple):
        return False
    return len(numbers) > 1 and all(
        type(number) is int and number >= 0 for number in (*numbers, doc.get("target"))
    )


def _judge(numbers: Sequence[int], target: int, text: str) -> Grade:
    answer = last_answer(numbers, target, text)
    if answer is None:
        return Grade("missing", "no expression is given as the answer")
    if not answer.complete:
        return Grade("invalid", "it does not use each given number exactly once, and no other")
    try:
        value = evaluate(answer.expression)
    except InvalidExpression as error:
        return Grade("invalid", str(error))
    if value != target:
        return Grade("wrong", f"it equals {value}, not {target}")
    return Grade("correct", f"it equals {target}")
