import re

import pytest

from analyzer.text.answers import Answers, trace_answers
from lm_eval_tasks import FAMILIES

DOCS = {
    "kk": {"names": ["Ella", "Max", "Zoe"], "solution": [True, True, False]},
    "countdown": {"numbers": [2, 3, 7, 8], "target": 40},
}
RIGHT = {"kk": "Ella and Max are knights, and Zoe is a knave", "countdown": "(3 + 7) × 8 ÷ 2"}
WRONG = {"kk": "Ella is a knight, and Max and Zoe are knaves", "countdown": "2 + 3 + 7 + 8"}


def answers(family, text):
    return trace_answers(family, DOCS[family], text, [found.start() for found in re.finditer("Wait", text)])


@pytest.mark.parametrize("family", FAMILIES)
def test_a_trace_worked_on_paper(family):
    right, wrong = RIGHT[family], WRONG[family]
    until_right = f"<think>Wait. I get {wrong}. Wait, I get {wrong}. Wait. Wait, I get {right}"
    rest = f". Wait, I get {right}. Wait, the answer is {wrong}. Now {right}.</think>Answer: {right}\nWait."
    assert answers(family, until_right + rest) == Answers(
        n_candidates=7,
        first_correct_at=len(until_right),
        share_after_first_correct=pytest.approx(len(rest) / len(until_right + rest)),
        reflections_fixed=1,
        reflections_broke=1,
        reflections_unchanged=2,
    )


@pytest.mark.parametrize("family", FAMILIES)
def test_without_a_right_candidate_its_position_is_empty(family):
    assert answers(family, "") == Answers(0, None, None, 0, 0, 0)
    assert answers(family, WRONG[family]) == Answers(1, None, None, 0, 0, 0)


@pytest.mark.parametrize(("stated", "fixed_and_broke"), [(20, 0), (40, 1)])
def test_a_try_that_is_seen_to_fail_does_not_break_a_right_answer(stated, fixed_and_broke):
    right, wrong = RIGHT["countdown"], WRONG["countdown"]
    found = answers("countdown", f"{right} = 40. Wait, what of {wrong} = {stated}? Wait, it is {right}.")
    assert (found.reflections_fixed, found.reflections_broke) == (fixed_and_broke, fixed_and_broke)


@pytest.mark.parametrize(
    ("family", "check"),
    [
        *(
            ("countdown", check)
            for check in (
                "{} is 20, no.",
                "{} → 20.",
                "{} ≈ 20.0.",
                "{}? That's 20.",
                "{} = 5 + 15, too small.",
                "another idea: {}. Let me see.",
                "{}. So 2 + 3 is 5, plus 7 is 12, plus 8 is 20.",
            )
        ),
        ("kk", "suppose {}. That is a contradiction."),
        ("kk", "{}. But that is a contradiction."),
    ],
)
def test_checking_another_case_changes_nothing(family, check):
    found = answers(family, f"{RIGHT[family]}. Wait, {check.format(WRONG[family])} Wait, {RIGHT[family]}.")
    assert (found.reflections_fixed, found.reflections_broke, found.reflections_unchanged) == (0, 0, 2)


@pytest.mark.parametrize("family", FAMILIES)
def test_a_try_that_is_then_adopted_breaks_a_right_answer(family):
    found = answers(
        family, f"{RIGHT[family]}. Wait, suppose {WRONG[family]}. Good.\n\nAnswer: {WRONG[family]}"
    )
    assert found.reflections_broke == 1


# Guillemets mark the candidates, each followed by + if it is right.
MARKED = [
    ("countdown", "3 + 7 = 10, 10 * 8 = 80, «80 / 2 = 40»+."),
    ("countdown", "8 / 2 = 4. 3 - 7 = -4. Hmm, 7 - 3 = 4, so «4 * 4 = 16»."),
    ("countdown", r"We have $\frac«{3 + 7}{2} \times 8»+$ and **«2*3 + 7*8 = 62»** (too big)."),
    ("countdown", "3 + 7 is 10. 10 * 8? That's 80. «80 / 2»+ gives me 40."),
    ("countdown", "«3 + 7 = 10 * 8 = 80 / 2 = 40»+"),
    ("countdown", "3 + 7 = 10, times 8 is 80, divided by «2»+ is 40."),
    ("countdown", "3 + 7 is 11, times 8 is 88, divided by 2 is 44."),
    ("countdown", "3 + 7 = 11, 11 * 8 = 88, 88 / 2 = 44 rests on a slip."),
    ("countdown", "(7 - 2) * 8 = 40 leaves out 3, 2 ** 3 + 7 + 8 is a power, and 2, 3, 7, 8 is a list."),
    ("kk", "Case 1: «Ella is a knave, Max is a knave, Zoe is a knight». That fails."),
    ("kk", "Suppose «Ella is a knight. Then Max is a knight and Zoe is a knave»+."),
    ("kk", "1. «E: knave, M: knave, Z: knave»\n2. «E: knight, M: knight, Z: knave»+"),
    ("kk", "- «Ella is a knight, so she is honest.\n- Max is a knight. He agrees.\n- Zoe is a knave»+."),
    ("kk", "So «Zoe is a knave.\nElla is a knight, Max is a knight, and Zoe is a knave»+."),
    ("kk", "If Ella is a knight, then Max is a knight and Zoe is a knave."),
    ("kk", "Let us see whether Ella, Max and Zoe are knights."),
    ("kk", 'Max says, "Ella is a knight, Max is a knight and Zoe is a knave." Ella is a knight.'),
]


@pytest.mark.parametrize(("family", "marked"), MARKED)
def test_candidates_and_their_places(family, marked):
    text = re.sub(r"«|»\+?", "", marked)
    expected = [(words, bool(plus)) for words, plus in re.findall(r"«([^»]*)»(\+?)", marked)]
    found = FAMILIES[family].candidates(DOCS[family], text)
    assert [(text[one.start : one.end], one.correct) for one in found] == expected
