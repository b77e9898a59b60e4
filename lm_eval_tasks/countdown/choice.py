"""Which of the expressions in a text it stands by, and which is its last answer."""

import re
from collections.abc import Sequence

from lm_eval_tasks.countdown.arithmetic import value_of
from lm_eval_tasks.countdown.attempts import Attempt, attempts
from lm_eval_tasks.cues import CORRECTION, Announcements, is_counterexample, is_rejected, is_withdrawn

_ENDS_LINE = re.compile(r"[^\w\n]{0,12}?(?:\n|$|</answer>)")
_CROSSED_OUT = re.compile(
    r"[^\w\n]{0,8}?(?:≠|!=|\\neq?\b|[✗✘❌]|no(?:pe)?[^\w\n]{0,4}+(?:\n|$)|not \d)", re.IGNORECASE
)
_OR = re.compile(r"\W{0,12}+or\W{0,12}+", re.IGNORECASE)
_NOT = re.compile(r"(?:(?<!why )\bnot|n['’]t)\W{1,4}$", re.IGNORECASE)
_CLOSES_TAG = re.compile(r"\W{0,4}?</answer>")
_DOUBT = re.compile(r"n['’]t\b|\b(?:not?|but|however|hmm+|try\w*|again|wrong|incorrect)\b", re.IGNORECASE)
_CALLED_ANSWER = re.compile(r"(?:answer|solution|expression|boxed)[a-z ]{0,12}+\W*+$", re.IGNORECASE)


def last_answer(numbers: Sequence[int], target: int, text: str) -> Attempt | None:
    """Read the attempts in order, keeping the one that stands as the answer at the end.

    An announced answer is sealed once it is complete or its tag has closed: checks and counterexamples
    after it change nothing, and a right expression rescues a wrong answer only once the text doubts that.
    """
    cues = Announcements(text)
    answer: Attempt | None = None
    announced = sealed = doubted = False
    position = 0
    for attempt in attempts(text, numbers, restarts=[cue.start for cue in cues]):
        if len(attempt.operands) < 2 and not _ENDS_LINE.match(text, attempt.end):
            continue
        gap, position = (position, attempt.start), attempt.end
        kinds = cues.announce(*gap)
        sealed = sealed or (announced and cues.tag_closes(*gap))
        if CORRECTION.search(text, *gap):
            announced = sealed = False
        is_announced = bool(kinds) and not (
            sealed and kinds == {"words"} and _checks(attempt, answer, numbers)
        )
        is_whole = attempt.complete and not attempt.in_steps
        is_miss = attempt.complete and attempt.stated not in (None, str(target))
        doubted = is_miss or (sealed and not is_announced and (doubted or bool(_DOUBT.search(text, *gap))))
        if len(attempt.operands) < 2:
            # "The answer is 20" only restates the target.
            if is_announced and (attempt.operands != [str(target)] or _CLOSES_TAG.match(text, attempt.end)):
                answer, announced, sealed, doubted = attempt, True, True, True
        elif _is_dismissed(attempt, text):
            if is_announced or (answer and attempt.expression == answer.expression):
                answer, announced, sealed = None, False, False
        elif is_announced:
            answer, announced = attempt, True
            sealed = attempt.complete or (attempt.stated is None and value_of(attempt.expression) == target)
        elif answer and _is_option(attempt, answer, text[slice(*gap)]):
            # Offering a choice is right only if every option is.
            answer = attempt if answer.value == target else answer
        elif sealed and is_whole and is_counterexample(text, attempt.start, attempt.end):
            continue
        elif _is_put_forward(attempt, target, text):
            if sealed and not doubted and answer and answer.value != target:
                continue
            if is_whole or not (sealed or _checks(attempt, answer, numbers)):
                answer, sealed = attempt, announced and attempt.complete
        elif attempt.complete and not sealed and not _checks(attempt, answer, numbers):
            answer = attempt
    return None if answer is None or is_withdrawn(text[answer.end :], announced) else answer


def is_only_tried(attempt: Attempt, target: int, text: str) -> bool:
    """Whether the text neither says that it reaches the target nor calls it the answer."""
    if attempt.stated is None:
        is_claimed = bool(_CALLED_ANSWER.search(text, max(0, attempt.start - 40), attempt.start))
    else:
        is_claimed = attempt.stated == str(target)
    return not is_claimed or _is_dismissed(attempt, text)


def _is_dismissed(attempt: Attempt, text: str) -> bool:
    before = text[max(0, attempt.start - len("why not: ")) : attempt.start]
    return bool(_NOT.search(before) or _CROSSED_OUT.match(text, attempt.end)) or is_rejected(
        text, attempt.end
    )


def _is_option(attempt: Attempt, answer: Attempt, gap: str) -> bool:
    """Whether the text offers this beside the answer: "A or B", or "A, B" with neither worked out."""
    is_listed = gap in (", ", "; ") and attempt.complete and answer.stated is None and attempt.stated is None
    return is_listed or bool(_OR.fullmatch(gap))


def _is_put_forward(attempt: Attempt, target: int, text: str) -> bool:
    """Whether an expression is said to reach the target, or stands there without being worked out."""
    if attempt.stated is not None:
        return value_of(attempt.stated) == target
    return attempt.complete or bool(_ENDS_LINE.match(text, attempt.end))


def _checks(attempt: Attempt, answer: Attempt | None, numbers: Sequence[int]) -> bool:
    """Whether an attempt is a step in working out the answer: a part of it, or a way to its value."""
    if answer is None or not answer.complete or (attempt.complete and not attempt.in_steps):
        return False
    has_its_value = len(attempt.operands) < len(numbers) and value_of(attempt.expression) == answer.value
    if f" {' '.join(attempt.operands)} " in f" {' '.join(answer.operands)} ":
        # A bare part with the same value is a shorter answer.
        return attempt.stated is not None or not has_its_value
    uses_results = not set(attempt.operands) <= set(map(str, numbers))
    return uses_results and has_its_value
