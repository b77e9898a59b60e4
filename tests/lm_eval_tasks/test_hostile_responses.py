"""Grading takes time in proportion to the response, whatever the response holds."""

import time

import pytest

from lm_eval_tasks import FAMILIES

DOCS = {
    "kk": {"names": ["Ella", "Max", "Zoe"], "solution": [True, True, False]},
    "countdown": {"numbers": [2, 3, 7, 8], "target": 40},
}
EITHER_FAMILY = [
    " ",
    "\n",
    "(",
    "9",
    "*",
    "\\",
    "a",
    "<answer>",
    "<think></think>",
    "\\boxed{",
    "Answer: ",
    "no, ",
]
UNITS = {
    "kk": [
        *EITHER_FAMILY,
        "Ella, ",
        "Ella is a knight, ",
        "Ella is a knight (",
        "Knights: Ella\n",
        "Knights: Ella, ",
        "| Ella ",
        "| Knight | Knave |\n",
        'Ella says "',
        "if Max: knave ",
        "Answer: Ella: knight ",
        "the answer is knave, ",
    ],
    "countdown": [
        *EITHER_FAMILY,
        "9*",
        "2/3+",
        "2 ",
        "2 (",
        "-",
        "2=",
        "2+3=5\n",
        "\\frac{2}{",
        "Answer: 2 a ",
        "2*(3+",
        "2+3=5*",
        "2 is 2, plus ",
        "\\quad ",
        "}_{",
    ],
}
SMALL, LARGE = 4_000, 32_000


def cpu_seconds(family, text):
    start = time.process_time()
    grade = FAMILIES[family].grade(DOCS[family], text)
    FAMILIES[family].candidates(DOCS[family], text)
    assert not grade.correct
    return time.process_time() - start


@pytest.mark.parametrize(("family", "unit"), [(family, unit) for family in UNITS for unit in UNITS[family]])
def test_time_is_linear(family, unit):
    def time_for(size):
        return cpu_seconds(family, "Ella: knave, 2 + 3\n" + unit * (size // len(unit)) + "2")

    # Quadratic time would take 64 times as long. The constant absorbs the clock's noise.
    assert time_for(LARGE) < 24 * time_for(SMALL) + 0.05


@pytest.mark.parametrize("after", ["\n10 * 4 = 40", " or 2 + 3", "\n2 + 3"])
def test_a_long_answer_is_not_read_again_for_each_remark(after):
    def time_for(size):
        return cpu_seconds("countdown", "(" * size + "2 + 3 + 7 + 8" + ")" * size + after * (size // 20))

    assert time_for(LARGE) < 24 * time_for(SMALL) + 0.05


def test_deep_nesting_is_evaluated():
    response = "(" * 50_000 + "3 + 7" + ")" * 50_000 + " * 8 / 2"
    assert FAMILIES["countdown"].grade(DOCS["countdown"], response).correct


@pytest.mark.parametrize("response", ["Answer: {} + 3", "2 + 3 = {}", "Answer: 9 ** {}", "Answer: {}"])
def test_a_huge_number_is_never_converted(response):
    assert not FAMILIES["countdown"].grade(DOCS["countdown"], response.format("9" * 100_000)).correct
