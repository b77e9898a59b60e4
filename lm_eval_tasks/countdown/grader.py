"""Judging Countdown answers."""

import re
from collections.abc import Mapping, Sequence
from functools import partial

from lm_eval_tasks.countdown.arithmetic import InvalidExpression, evaluate
from lm_eval_tasks.countdown.attempts import Attempt, attempts, value_of
from lm_eval_tasks.cues import CORRECTION, Announcements, is_rejected, is_withdrawn
from lm_eval_tasks.grades import Candidate, Doc, Grade, grade_final_answer
from lm_eval_tasks.thinking import THINK_TAGS, ThinkTags

_ENDS_LINE = re.compile(r"[^\w\n]{0,12}+(?:\n|$|/answer>)")
_CROSSED_OUT = re.compile(
    r"[^\w\n]{0,8}?(?:≠|!=|\\neq?\b|[✗✘❌]|no(?:pe)?[^\w\n]{0,4}+(?:\n|$)|not \d)", re.IGNORECASE
)
_OR = re.compile(r"\W{0,12}+or\W{0,12}+", re.IGNORECASE)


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
    found = []
    for attempt in attempts(text, doc["numbers"]):
        if attempt.complete and (value := value_of(attempt.expression)) is not None:
            found.append(Candidate(attempt.start, attempt.end, value == doc["target"]))
    return found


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
    answer = _last_answer(numbers, target, text)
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


def _last_answer(numbers: Sequence[int], target: int, text: str) -> Attempt | None:
    """Read the attempts in order, keeping the one that stands as the answer."""
    cues = Announcements(text)
    restarts = [cue.start for cue in cues.between(0, len(text))]
    answer: Attempt | None = None
    announced = sealed = False
    position = 0
    for attempt in attempts(text, numbers, restarts):
        is_announced = cues.announce(position, attempt.start)
        if len(attempt.operands) < 2:
            if is_announced and _is_number_for_answer(attempt, target, text, cues, position):
                answer, announced, sealed, position = attempt, True, True, attempt.end
            if is_announced and _ENDS_LINE.match(text, attempt.end):
                position = attempt.end
            continue
        gap, position = (position, attempt.start), attempt.end
        sealed = sealed or (announced and cues.tag_closes(*gap))
        if CORRECTION.search(text, *gap):
            announced = sealed = False
        if _CROSSED_OUT.match(text, attempt.end) or is_rejected(text, attempt.end):
            if is_announced or (answer and attempt.expression == answer.expression):
                answer, announced, sealed = None, False, False
        elif is_announced:
            answer, announced, sealed = attempt, True, attempt.complete
        elif answer and _OR.fullmatch(text, answer.end, attempt.start):
            # Offering a choice is right only if every option is.
            answer = attempt if answer.complete and value_of(answer.expression) == target else answer
        elif _replaces(attempt, answer, sealed, numbers, target, text):
            answer, sealed = attempt, announced and attempt.complete
    return None if answer is None or is_withdrawn(text[answer.end :]) else answer


def _is_number_for_answer(
    attempt: Attempt, target: int, text: str, cues: Announcements, position: int
) -> bool:
    """Whether a lone number is given as the answer. "The answer is 20" only restates the target."""
    if not _ENDS_LINE.match(text, attempt.end):
        return False
    in_tag = any(cue.kind == "tag" for cue in cues.between(position, attempt.start))
    return attempt.operands != [str(target)] or (in_tag and cues.tag_closes(attempt.end, attempt.end + 4))


def _replaces(
    attempt: Attempt, answer: Attempt | None, sealed: bool, numbers: Sequence[int], target: int, text: str
) -> bool:
    """Whether an expression that nothing announces is a new answer, rather than a check of the last one."""
    claims_target = attempt.stated is not None and value_of(attempt.stated) == target
    if sealed:
        return attempt.complete and not attempt.in_steps and (claims_target or attempt.stated is None)
    if attempt.complete:
        # Working that follows a whole expression checks it, unless it arrives somewhere else.
        return not (attempt.in_steps and answer and answer.complete and not answer.in_steps) or (
            answer.stated is not None and value_of(answer.stated) != target
        )
    if not (claims_target or (attempt.stated is None and _ENDS_LINE.match(text, attempt.end))):
        return False
    if answer is None or not answer.complete:
        return True
    uses_results = not set(attempt.operands) <= set(map(str, numbers))
    if uses_results and value_of(attempt.expression) == target and len(attempt.operands) < len(numbers):
        return False
    return attempt.expression.replace(" ", "") not in answer.expression.replace(" ", "")
