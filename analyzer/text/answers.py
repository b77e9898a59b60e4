"""Does reflection help? The candidate answers inside a trace, and what changed between them."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress, pairwise

from lm_eval_tasks import FAMILIES
from lm_eval_tasks.grades import Doc


@dataclass(frozen=True)
class Answers:
    """When a trace first held the right answer, and what its reflections did."""

    n_candidates: int
    first_correct_at: int | None
    share_after_first_correct: float | None
    reflections_fixed: int
    reflections_broke: int
    reflections_unchanged: int


def trace_answers(family: str, doc: Doc, response: str, reflection_starts: Sequence[int]) -> Answers:
    """Check every complete answer that a response writes down, in its thinking too. Not in the paper.

    `first_correct_at` is the offset where the first right candidate ends, and
    share_after_first_correct = 1 - first_correct_at / len(response) (overthinking, arXiv 2412.21187).
    Two candidates in a row count once if a reflective sentence starts after the first and no later
    than the second: as fixed (wrong to right), broke (right to wrong) or unchanged. A model that has the
    answer and only tries another still has the answer.
    """
    found = FAMILIES[family].candidates(doc, response)
    starts = sorted(map(int, reflection_starts))
    reflects = [
        bisect_left(starts, before.end) < bisect_left(starts, after.start + 1)
        for before, after in pairwise(found)
    ]
    # Where one answer is written several times in a row, the last time shows what became of it.
    tried = [candidate.only_tried for candidate in found]
    for at in reversed(range(len(reflects))):
        if not reflects[at] and found[at].answer == found[at + 1].answer:
            tried[at] = tried[at + 1]
    right = False
    holds_right = [
        right := new.correct or (right and is_try) for new, is_try in zip(found, tried, strict=True)
    ]
    changes = Counter(compress(pairwise(holds_right), reflects))
    first_correct_at = next((candidate.end for candidate in found if candidate.correct), None)
    return Answers(
        n_candidates=len(found),
        first_correct_at=first_correct_at,
        share_after_first_correct=None if first_correct_at is None else 1 - first_correct_at / len(response),
        reflections_fixed=changes[False, True],
        reflections_broke=changes[True, False],
        reflections_unchanged=changes[True, True] + changes[False, False],
    )
