import json
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lm_eval_tasks import countdown
from lm_eval_tasks.countdown.arithmetic import evaluate

DOC = {"numbers": [2, 3, 7, 8], "target": 40}
RIGHT = "(3 + 7) * 8 / 2"
WRONG = "(3 + 7) * 8 - 2"

NOTATIONS = [
    RIGHT,
    "(3+7)*8/2",
    "(3 + 7) × 8 ÷ 2",
    "(3 + 7) · 8 ∕ 2",
    "(3 + 7) x 8 / 2",
    "(3+7)x8/2",
    "（３＋７）＊８／２",
    "(3\u202f+\u00a07) ✖️ 8 ➗ 2",
    "[3 + 7] * {8 / 2}",
    "(3 + 7)(8 / 2)",
    "8(3 + 7) / 2",
    "8 (3 + 7) / 2",
    "(((3 + 7)) * (8) / (2))",
    "(−3 − 7) * 8 / (–2)",
    "-(-3 - 7) * 8 / 2",
    "8 / (2 / (3 + 7))",
    r"(3 + 7) \times 8 \div 2",
    r"\left(3 + 7\right) \cdot \frac{8}{2}",
    r"\dfrac{\left[3+7\right]\times8}{2}",
    r"\frac{8}{\frac{2}{3 + 7}}",
    r"\frac{3 + 7}{2} \, \times \; 8",
    r"(3+7) \times \frac82",
    r"{(3 + 7) \cdot 8 \over 2}",
    r"\bigl( 3 + 7 \bigr) \\times 8 / 2",
    r"(3 + 7) \* 8 / 2",
    "(**3** + **7**) * **8** / **2**",
    "(3 plus 7) times 8 divided by 2",
    "(3 + 7) *\n8 / 2",
    r"\Biggl( (3 + 7) \times 8 \Biggr) / 2",
    r"(3 + 7) \, \text{×} \, 8 \text{ / } 2",
    r"(3 + 7) \quad \times \quad \textcolor{red}{8} / 2",
    r"\underbrace{\underbrace{(3 + 7)}_{10} \times 8}_{\text{so } 80} / 2",
]

FRAMES = [
    "{}",
    "{}.",
    "Answer: {}",
    "Answer:\r\n{}\r\n",
    "Answer: <{}>",
    "Answer - {}",
    "**Answer:** {} = 40",
    "**Answer: {} = 40**",
    "Answer: **{}**",
    "Answer: *{}*",
    "*Answer: {}*",
    "Answer: `{}`",
    'Answer: "{}"',
    "Answer: 40 = {}",
    "Answer: {} = 80 / 2 = 40!",
    "Answer: {} (which is 40)",
    "Answer: {} (= 40)",
    "Answer: {} (10 * 4 = 40)",
    "Answer: {} - this uses each number once",
    "Answer: with 2, 3, 7 and 8, we get 40 from {}.",
    "Answer: 40\nExpression: {}",
    "### Final Answer\n\n```python\n{}\n```",
    "<answer>{}</answer><|im_end|>",
    "<answer>\n{} = 40\n</answer>",
    "<answer>{}",
    "<answer>{}</answer>\nI put it in <answer> tags.",
    "Why not {}?",
    r"\boxed{{{}}}",
    r"$$\boxed{{{} = 40}}$$",
    "\\[\n\\boxed{{\n{}\n}}\n\\]",
    r"\boxed{{\text{{Answer: }} {}}}",
    r"\( {} = \boxed{{40}} \)",
    r"To get 40 \boxed{{{}}}",
    "The expression is {}.\nThe final answer is $\\boxed{{40}}$.",
    "- {}",
    "* {}",
    "1. {}",
    "2) {}",
    "One way (namely {}) works.",
    "So ({} = 40) it is.",
    "{}\n= 10 * 4\n= 40",
    "{}\n---\nDone in 3 steps.",
    "{}\nCheck:\n3 + 7 = 10\n10 * 8 = 80\n80 / 2 = 40",
    "Answer: {}\n\nLet me verify the answer:\n- 3 + 7 = 10\n- 8 / 2 = 4\n- 10 * 4 = 40 ✓",
    "Answer: {}\nIt uses 2, 3, 7, 8 and the signs +, -, *, /.",
    "Answer: {}\nBy contrast, 2 + 3 + 7 + 8 = 20.",
    "{} works, while 2 + 3 + 7 + 8 does not work.",
    "2 + 3 + 7 + 8 = 20, too low. Next, {} = 40. Yes!",
    "<answer>2 + 3 + 7 + 8</answer> Oops. <answer>{}</answer>",
    "Answer: 2 + 3 + 7 + 8\nWait, it should be {}",
    "<think>2 + 3 + 7 + 8</think>{}",
    "Answer: {}\n\nThis answer is correct: 10 * 8 = 80 and 80 / 2 = 40.",
    "{}\n\nThis answer is valid: 80 / 2 = 40.",
    "Answer: {}\n\nFinal result: 80 / 2 = 40",
    "Answer: {}\n\nThe answer is made of 2, 3, 7, 8.",
    "Answer: {}\n\nNote: there is no solution using only addition and subtraction.",
    "Answer: {}\n\nI couldn't find a shorter one.",
    "Answer: {}\n\nNo number is repeated and no expression uses fractions.",
    "Answer: {}\n\nThe parentheses matter, since 3 + 7 * 8 / 2 would give 31.",
    "Answer: {}\n\nWithout them, 3 + 7 * 8 / 2 has a different value.",
    "Answer: 2 + 3 + 7 + 8\nThat is 20. We need {} = 40.",
    "Answer: 2 + 3 + 7 + 8\nLet me try once more. {} = 40.",
    "Answer: {}\nFinal answer: 40",
]

NOT_CORRECT = {
    "wrong": [
        "3 + 7 * 8 / 2 = 40",
        r"\frac{8}{2 \cdot (3 + 7)}",
        f"{RIGHT}\n{WRONG}",
        f"{RIGHT} = 40\nAnswer: {WRONG} = 40",
        f"Answer: {RIGHT}\nWait, no: {WRONG} = 78",
        f"\\boxed{{{RIGHT}}} so the answer is {WRONG}",
        f"Answer: {WRONG} or {RIGHT}",
        f"Answer: {WRONG}, {RIGHT}",
        f"Answer: {RIGHT} or {WRONG}",
        f"Answer: {WRONG}\nCheck: 3 + 7 = 10, 10 * 8 = 80, 80 / 2 = 40",
        f"<answer>{WRONG}</answer> I think {RIGHT} is wrong.",
        f"Answer: -{RIGHT}",
        f"Answer: y - {RIGHT}",
        f"<think>{RIGHT}</think>{WRONG}",
        f"Answer: {WRONG}\n\nCheck: {RIGHT} = 40",
        f"Answer: {WRONG}\n\nThis answer is correct, as {RIGHT} = 40.",
        f"Answer: {RIGHT}\n\nAn alternative is {WRONG}.",
        f"Answer: {RIGHT}\n\nThe answer is {WRONG}.",
    ],
    "invalid": [
        "Answer: (3 + 7) * 8 // 2",
        "Answer: (3 + 7) * 8 % 2",
        "Answer: 7 ** 2 - 8 - 3",
        "Answer: 7^2 - 8 - 3",
        "Answer: 2**3 + 7 + 8",
        f"Answer: {RIGHT}²",
        f"Answer: {RIGHT}%",
        f"Answer: {RIGHT} squared",
        f"Answer: {RIGHT} plus one",
        f"Answer: {RIGHT}e1",
        f"Answer: {RIGHT}^{{1}}",
        f"Answer: sqrt({RIGHT})",
        f"Answer: round({RIGHT})",
        rf"Answer: \sqrt{{{RIGHT}}}",
        rf"Answer: \lfloor {RIGHT} \rfloor",
        "Answer: (3! + 7) * 8 / 2",
        "Answer: 78 - 32",
        "Answer: 32 + 8",
        "Answer: (7 - 2) * 8",
        "Answer: (3 + 2) * 8 * 7 / 7",
        "Answer: (3 + 7) * 8 / 2.5",
        "Answer: (3 + 7) * 8 / 2,000",
        "Answer: (.3 + 7) * 8 / 2",
        f"Answer: {RIGHT} + 0",
        f"Answer: {RIGHT} + y",
        f"Answer: y + {RIGHT}",
        f"Answer: {RIGHT} *",
        f"Answer: ({RIGHT}",
        f"Answer: {RIGHT})",
        "Answer: 3 + 7) * (8 / 2",
        "Answer: 3 + 7 = 10\nAnswer: 10 * 8 / 2",
        f"{RIGHT}\nAnswer: (7 - 2) * 8",
        f"{RIGHT}\nOr more simply\n(7 - 2) * 8",
        f"{RIGHT}\nWe can drop the 3: (7 - 2) * 8 = 40.",
        f"{RIGHT}\nAnswer: 41",
        f"{RIGHT}\n<answer>40</answer>",
        "Answer: 3 + 7 = 11, 11 * 8 = 80, 80 / 2 = 40",
        "Answer: 3 + 7 = 11 * 8 = 80 / 2 = 40",
        "Answer: 3 + 7 = 10 * 8 = 80 / 2 = 40 + 1 = 41",
        f"Answer: {RIGHT}\nFinal answer: 80 / 2",
        f"Answer: {RIGHT}\nThe answer is (7 - 2) * 8 = 40.",
        f"Answer: {RIGHT}\nThe answer is 41.",
        f"Answer: 80 / 2\n\nsince {RIGHT} = 40",
        rf"Answer: {RIGHT} \quad + 1",
        rf"Answer: {RIGHT} \unknown + 1",
        rf"Answer: {RIGHT} \pm 1",
        r"Answer: (3 + 7) * 8 \unknown / 2",
        f"Answer: ({RIGHT})!",
        f"Answer: ${RIGHT}!$",
    ],
    "missing": [
        "",
        "The answer is 40.",
        "__import__('os').system('true')",
        f"<think>{RIGHT}",
        f"<think>{RIGHT}</think>",
        f"{RIGHT} = 41, which is too big.",
        f"{RIGHT} ≠ 40",
        f"It is not {RIGHT}",
        f"{RIGHT}\nHmm. There is no solution.",
        f"{RIGHT}\n<answer>none</answer>",
        f"Answer: {RIGHT}\nThere is no solution with these numbers.",
        f"Answer: {RIGHT}\nSorry, I couldn't find one that holds up.",
    ],
}


@pytest.mark.parametrize("expression", NOTATIONS)
def test_every_notation_in_every_frame(expression):
    other_target = DOC | {"target": 41}
    for frame in FRAMES:
        response = frame.format(expression)
        assert countdown.grade(DOC, response).verdict == "correct", response
        assert not countdown.grade(other_target, response).correct, response


@pytest.mark.parametrize(
    "response",
    [
        "Answer: 3 + 7 = 10, 10 * 8 = 80, 80 / 2 = 40",
        "Answer:\n1. 8 / 2 = 4\n2. 3 + 7 = 10\n3. 4 × 10 = 40",
        "First (3 + 7) * 8 = 80. Then 80 / 2 = 40.",
        "3 + 7 is 10. 10 * 8 is 80. 80 / 2 is 40.",
        "Answer: 3 + 7 = 10 * 8 = 80 / 2 = 40",
    ],
)
def test_an_answer_in_steps(response):
    assert countdown.grade(DOC, response).correct


@pytest.mark.parametrize(
    ("verdict", "response"), [(verdict, text) for verdict, texts in NOT_CORRECT.items() for text in texts]
)
def test_other_answers(verdict, response):
    grade = countdown.grade(DOC, response)
    assert (grade.verdict, grade.correct) == (verdict, False)


@pytest.mark.parametrize(
    ("numbers", "target", "response", "verdict"),
    [
        # In floating point this is 23.99999999999999.
        ([3, 3, 8, 8], 24, "8 / (3 - 8 / 3)", "correct"),
        ([3, 8, 8, 8], 24, "8 / (3 - 8 / 3)", "invalid"),
        ([1, 20, 98, 99, 100], 20, "20 + 1 / 98 / 99 / 100", "wrong"),
        ([5, 5, 20], 20, "20 / (5 - 5)", "invalid"),
        ([2, 3, 12], 20, "2**3 + 12", "invalid"),
        ([2, 3, 12], 18, "2**3 + 12", "invalid"),
        ([2, 3, 12], 18, "**2 ** 3 + 12**", "invalid"),
        ([1, 8, 12], 20, "12 + 8 * 1\nSimply put:\n12 + 8", "invalid"),
        ([1, 8, 12], 20, "12 + 8 * 1\nCheck: 8 * 1 = 8, 12 + 8 = 20", "correct"),
        ([1, 2, 8], 20, "12 + 8", "invalid"),
        ([1, 2, 8], 20, "Answer: 1 2 + 8", "invalid"),
        ([3, 4, 8], 20, "Answer: 3 4 + 8", "invalid"),
        ([8, 12], 20, "Answer: 1 12 + 8", "invalid"),
    ],
)
def test_arithmetic_is_exact_and_keeps_the_rules(numbers, target, response, verdict):
    assert countdown.grade({"numbers": numbers, "target": target}, response).verdict == verdict


@pytest.mark.parametrize(
    "answer", [RIGHT, "8 / 2 * (3 + 7)", "(3 + 7) * (8 / 2)", f"${RIGHT}$", rf"\boxed{{{RIGHT}}}"]
)
def test_an_exclamation_mark_is_no_factorial(answer):
    assert countdown.grade(DOC, f"Answer: {answer}!").correct


def test_the_reason_gives_the_value():
    assert countdown.grade(DOC, "3 + 7 + 2 / 8").reason == "it equals 41/4, not 40"


def test_drafts_earn_nothing():
    assert countdown.grade(DOC, RIGHT, cut_off=True).verdict == "missing"
    assert countdown.grade(DOC, RIGHT, thinking_open=True).verdict == "missing"
    assert countdown.grade(DOC, f"Hm.</think>{RIGHT}", thinking_open=True).correct


@pytest.mark.parametrize("n", [2, 3, 10, 16])
def test_the_reference_answer_is_right_and_the_question_is_no_answer(n):
    for doc in countdown.generate(n, count=40):
        assert countdown.grade(doc, f"{doc['question']}\n{countdown.reference_answer(doc)}").correct
        assert countdown.grade(doc, doc["question"]).verdict == "missing"


@pytest.mark.parametrize(
    "doc",
    [
        None,
        {"numbers": [1, 2]},
        {"numbers": "12", "target": 3},
        {"numbers": [], "target": 3},
        {"numbers": [1, 2.5], "target": 3},
        {"numbers": [1, True], "target": 3},
        {"numbers": [1, 2], "target": "3"},
    ],
)
def test_is_doc_refuses(doc):
    assert countdown.is_doc(DOC)
    assert not countdown.is_doc(doc)


def combine(left, sign, right):
    (a_text, a_latex, a), (b_text, b_latex, b) = left, right
    if sign == "/" and b != 0:
        return f"({a_text} / {b_text})", rf"\frac{{{a_latex}}}{{{b_latex}}}", a / b
    if sign == "*":
        return f"({a_text} * {b_text})", rf"\left({a_latex} \times {b_latex}\right)", a * b
    if sign == "-":
        return f"({a_text} - {b_text})", f"[{a_latex} − {b_latex}]", a - b
    return f"({a_text} + {b_text})", f"({a_latex} + {b_latex})", a + b


LEAVES = st.integers(1, 100).map(lambda number: (str(number), str(number), Fraction(number)))
TREES = st.recursive(
    LEAVES, lambda tree: st.builds(combine, tree, st.sampled_from("+-*/"), tree), max_leaves=8
)


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.builds(combine, TREES, st.sampled_from("+-*/"), TREES))
def test_random_expressions_have_the_value_they_were_built_with(tree):
    text, latex, value = tree
    assert evaluate(text) == value
    numbers = [int(token) for token in text.replace("(", " ").replace(")", " ").split() if token.isdigit()]
    grade = countdown.grade({"numbers": numbers, "target": round(value)}, rf"\boxed{{{latex}}}")
    assert grade.verdict == ("correct" if value.denominator == 1 else "wrong")


@settings(derandomize=True, max_examples=300, deadline=None)
@given(
    st.lists(st.sampled_from([*"2378+-*/()=.,! \n{}x", "**", "40", r"\frac", "Answer:", "<answer>"])).map(
        "".join
    )
)
def test_nothing_before_a_final_answer_changes_it(noise):
    assert countdown.grade(DOC, f"{noise}\n\nFinal answer: {RIGHT}").verdict == "correct"
    assert countdown.grade(DOC, f"{noise}\n\nFinal answer: {WRONG}").verdict == "wrong"


def test_agreement_with_model_labelled_responses(shared_data):
    with open(shared_data / "graded_countdown.jsonl", encoding="utf-8") as lines:
        rows = [json.loads(line) for line in lines]
    assert [countdown.grade(row, row["response"]).correct for row in rows] == [row["correct"] for row in rows]
