import itertools
import random

import pytest

from analyzer.text.measure import measure_text
from tests.analyzer.text.samples import case_analysis, countdown_search, prose

INTRO = prose(1500) + "\n"
STEP = "Step {}: We check the remainder once more and find {}, which does not fit, so we go on.\n"
COUNTING = "".join(STEP.format(number, 7 * number) for number in range(20, 80))


def test_a_counter_gives_onset_period_and_waste():
    text = INTRO + COUNTING + "Step 80: We ch"
    collapse = measure_text(text).collapse
    period = len(STEP.format(20, 140))
    assert collapse.repetition is None
    assert collapse.path.period == period
    assert collapse.path.onset == pytest.approx(len(INTRO), abs=2)
    assert collapse.path.repeats == pytest.approx(60 + 14 / period, abs=0.05)
    assert collapse.path.wasted_share == pytest.approx(1 - (len(INTRO) + period) / len(text), abs=0.001)


def shuffled_steps():
    steps = [prose(150, seed) + "\n" for seed in range(1, 5)]
    return "".join(random.Random(0).choices(steps, k=60)) + steps[0][:40]


def one_word_changed():
    step = (
        "Wait, maybe the man did not leave on that day at all because he was travelling by {}, but then the "
    )
    return "".join(
        step.format(prose(5, seed)) + "riddle would have to mention it somewhere.\n\n" for seed in range(40)
    )


WORDY = "This is still not the target, so let me try a different combination of the numbers: {} gives {}.\n"
SIX_ATTEMPTS = countdown_search([3, 17, 25, 48], WORDY, 6).splitlines(keepends=True)
ORDINALS = [
    f"{tens}-{unit}"
    for tens in ("twenty", "thirty", "forty", "fifty", "sixty")
    for unit in ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth")
]
LOOPS = {
    "counter": COUNTING,
    "signs and decimals": "".join(STEP.format(f"{n}th", f"{(-1.5) ** n:,.2f}") for n in range(60)),
    "ordinals in words": "".join(STEP.format(ordinal, "that") for ordinal in ORDINALS),
    "no line break": COUNTING.replace("\n", " "),
    "in a code block": "```json\n" + COUNTING,
    "bare numbers": ", ".join(map(str, range(1500))),
    "a counter as a result": "".join(
        f"That does not fit either, so the next one is 90 - 9 = {n}, and {n} / 7 leaves a remainder.\n"
        for n in range(100, 170)
    ),
    "growing sum": "".join(f"So the most is {'1 + ' * n}1 = {n + 1}. We go on.\n" for n in range(60))
    + "1 + " * 40,
    "shuffled steps": shuffled_steps(),
    "one word changed": one_word_changed(),
    "a search gone in circles": "".join(random.Random(0).choices(SIX_ATTEMPTS, k=100)),
}


@pytest.mark.parametrize("loop", LOOPS.values(), ids=LOOPS)
@pytest.mark.parametrize("added", ["", "\n</think>\n", "<|im_end|>"])
def test_loops(loop, added):
    path = measure_text(INTRO + loop + added).collapse.path
    assert len(INTRO) - path.period - 10 <= path.onset < len(INTRO) + len(loop) / 2


@pytest.mark.parametrize(
    "ending",
    ["So none fits.", "\\[ \\boxed{5} \\]", "<answer>5</answer>", "ANSWER: 3", "#### 42", "</think>\n\n5"],
)
def test_a_long_list_that_reaches_an_answer_is_no_loop(ending):
    assert measure_text(INTRO + COUNTING + ending).collapse.loop is None


def test_the_finish_reason_wins_over_the_text():
    assert measure_text(COUNTING, cut_off=False).collapse.loop is None
    assert measure_text(COUNTING + "So none fits.", cut_off=True).collapse.path is not None


@pytest.mark.parametrize(
    "strays",
    [
        ("Try 3 + 7 + 8.", "Try 7 + 3 + 8."),
        ("So Max lies and Zoe does not.", "So Zoe lies and Max does not."),
    ],
)
@pytest.mark.parametrize("first_at", [0, -1500])
def test_one_new_arrangement_does_not_clear_a_loop(strays, first_at):
    loop = shuffled_steps()
    text = "\n\n".join([loop[:first_at], strays[0], loop[first_at:-300], strays[1], loop[-300:]])
    assert measure_text(text, cut_off=True).collapse.path is not None


def every_order(attempt):
    orders = list(itertools.permutations([37, 12, 85, 64, 9]))
    random.Random(0).shuffle(orders)
    return "".join(attempt(*order) for order in orders)


def in_steps(a, b, c, d, e):
    x, y, z = a * b, a * b - c, a * b - c + d
    steps = f"{a} * {b} = {x}", f"{x} - {c} = {y}", f"{y} + {d} = {z}", f"{z} - {e} = {z - e}"
    return f"Try {'. Then '.join(steps)}. Not 412.\n\n"


def in_fractions(a, b, c, d, e):
    return (
        f"- \\( \\frac{{{a} \\times {b}}}{{{c}}} + \\frac{{{d}}}{{{e}}} = {a * b / c + d / e:.2f} \\) (no)\n"
    )


HONEST = {
    "search in steps": every_order(in_steps),
    "search in steps and words": every_order(in_steps).replace("=", "is"),
    "search in fractions": every_order(in_fractions),
    "terse search": countdown_search([3, 17, 25, 48, 61], "{} = {} no\n", 600),
    "wordy search": countdown_search([3, 17, 25, 48], WORDY, 150),
    "search of three numbers": countdown_search([3, 17, 25], WORDY, 90),
    "search by order alone": countdown_search([3, 17, 25, 48, 61], WORDY, 110, operators="-"),
    "search in LaTeX": countdown_search([3, 17, 25, 48], WORDY, 150, operators=["\\times", "\\div"]),
    "cases in a line": case_analysis(5, ", ", " "),
    "cases in lines": case_analysis(6, "\n- ", "\n"),
    "cases in paragraphs": case_analysis(7, " and ", "\n\n")[:30_000],
    "a dozen like steps": prose(3000) + COUNTING[:1100],
    "one check": prose(2500) + "\nOnce more:\n" + prose(2400),
    "a diagram": prose(2000)
    + "".join(f"\n{' ' * (90 + n)}{prose(5, n)}\n{' ' * (92 + n)}|" for n in range(20)),
}


@pytest.mark.parametrize("text", HONEST.values(), ids=HONEST)
def test_honest_work_is_no_loop_wherever_it_is_cut(text):
    cuts = [*range(600, len(text), 701), len(text)]
    assert [cut for cut in cuts if measure_text(text[:cut], cut_off=True).collapse.loop] == []
