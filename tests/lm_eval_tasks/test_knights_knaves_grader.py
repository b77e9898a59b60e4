import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lm_eval_tasks import knights_knaves

DOC = {"names": ["Ella", "Max", "Zoe"], "solution": [True, True, False]}
RIGHT = "Ella is a knight, Max is a knight, and Zoe is a knave."
WRONG = "Ella is a knight, Max is a knave, and Zoe is a knave."
LINES = "Ella: knight\nMax: knight\nZoe: knave"

# Each form takes the roles of Ella, Max and Zoe.
FORMS = [
    "Ella is a {0}, Max is a {1}, and Zoe is a {2}.",
    "Zoe is a {2}. Ella is a {0}. Max is a {1}.",
    "ELLA IS A {0}; max is a {1}; Zoe is {2}",
    "Answer:\nElla: {0}\nMax: {1}\nZoe: {2}",
    "Answer: Ella: {0} Max: {1} Zoe: {2}",
    "Answer:\r\nElla: {0}\r\nMax: {1}\r\nZoe: {2}\r\n",
    "Answer:  \nName: role\nElla: {0}\n\nMax: {1}\n\nZoe: {2}",
    "Name: Ella, Role: {0}\nName: Max, Role: {1}\nName: Zoe, Role: {2}",
    "Name: Ella\nRole: {0}\n\nName: Max\nRole: {1}\n\nName: Zoe\nRole: {2}",
    "- **Ella** is a **{0}**\n- **Max** is a *{1}*\n- __Zoe__ is a `{2}`",
    "### Final Answer\n\n1. **Ella:** {0}\n2. **Max:** {1}\n3. **Zoe:** {2}",
    "(1) Ella is a {0}\n(2) Max is a {1}\n(3) Zoe is a {2}",
    "Ella - {0}\nMax – {1}\nZoe — {2}",
    "Ella = {0}, Max -> {1}, Zoe → {2}",
    "Ella ({0}), Max ({1}), Zoe ({2})",
    "Ella {0}, Max {1}, Zoe {2}",
    "Ella：{0}，Max：{1}，Zoe：{2}",
    "**Ella**:\n{0}\n**Max**:\n{1}\n**Zoe**:\n{2}",
    "{0}: Ella\n{1}: Max\n{2}: Zoe",
    "Ella's a {0}, Max’s role is {1}, and Zoe must be a {2}.",
    "Ella is the {0}, while Max is indeed a {1} and Zoe has to be a {2}.",
    "Ella is a {0}, Max a {1}, and Zoe a {2}.",
    "E is a {0}, M is a {1} and Z is a {2}.",
    'The answer is "Ella is a {0}, Max is a {1}, and Zoe is a {2}".',
    '"Ella is a {0}, Max is a {1}, and Zoe is a {2}."',
    '"Ella: {0}"\n"Max: {1}"\n"Zoe: {2}"',
    '```json\n{{"Ella": "{0}", "Max": "{1}", "Zoe": "{2}"}}\n```',
    '[{{"name": "Ella", "role": "{0}"}}, {{"name": "Max", "role": "{1}"}}, {{"name": "Zoe", "role": "{2}"}}]',
    'Ella: "{0}"\nMax: "{1}"\nZoe: "{2}"',
    "| Person | Role |\n|:--|--:|\n| Ella | {0} |\n| **Max** | {1} |\n| Zoe | {2} |",
    "| Role | Person |\n|---|---|\n| {0} | Ella |\n| {1} | Max |\n| {2} | Zoe |",
    "| Ella | Max | Zoe |\n|---|---|---|\n| {0} | {1} | {2} |",
    '| Name | Says | Role |\n|-|-|-|\n| Ella | "Zoe is a knight" | {0} |\n| Max | Ella is a knave | {1} |\n'
    "| Zoe | Max lies | {2} |",
    "| Name | Role | Why |\n|-|-|-|\n| Ella | {0} | fits |\n| Max | {1} | fits |\n| Zoe | {2} | fits |",
    "(Ella, Max, Zoe) = ({0}, {1}, {2})",
    "Ella, Max and Zoe are a {0}, a {1} and a {2}, respectively.",
    r"\boxed{{\text{{Ella is a {0}, Max is a {1}, and Zoe is a {2}}}}}",
    r"Ella: \boxed{{{0}}}, Max: \boxed{{\text{{{1}}}}}, Zoe: $\boxed{{{2}}}$",
    r"\boxed{{\text{{Ella: {0}}}}} \quad \boxed{{\text{{Max: {1}}}}} \quad \boxed{{\text{{Zoe: {2}}}}}",
    r"\[\boxed{{\begin{{array}}{{ll}} \text{{Ella}} & \text{{{0}}} \\ \text{{Max}} &: \text{{{1}}} \\ "
    r"\text{{Zoe}} &= \text{{{2}}} \end{{array}}}}\]",
    "<answer>Ella is a {0}, Max is a {1}, and Zoe is a {2}</answer><|im_end|>",
    "<ul><li><b>Ella</b>: {0}</li><li>Max: {1}</li><li>Zoe: {2}</li></ul>",
    "Ella: {0} ✅\nMax: {1} ✅\nZoe: {2} ❌",
    "Ella: {0} (her statement fits)\nMax: {1} (he says Ella is a knave)\nZoe: {2} (likewise)",
    "Ella is a {0} because she must be. Her words settle the rest, so Max is a {1}.\n\nThat leaves Zoe, "
    "who is a {2}.",
    "From their claims, the only consistent scenario is that Ella is a {0}, Max is a {1} and Zoe is a {2}.",
    "The only way this works is if Ella is a {0}, Max is a {1} and Zoe is a {2}.",
    "Only one possibility: Ella is a {0}, Max is a {1} and Zoe is a {2}.",
    "Suppose Zoe is a knight. Then Ella is a knave, a contradiction.\nAnswer:\nElla: {0}\nMax: {1}\nZoe: {2}",
    "Ella, a {0}; Max, a {1}; Zoe, a {2}",
    "Ella is in fact a {0}, Max turns out to be a {1}, and Zoe, however, is a {2}.",
    "No contradiction: Ella is a {0}, Max is a {1} and Zoe is a {2}. No contradictions.",
    "They are consistent only if Ella is a {0}, Max is a {1} and Zoe is a {2}.",
    "Assume Zoe is a knight. That fails. Ella is a {0}, Max is a {1} and Zoe is a {2}.",
    "Let me try again.\nElla: {0}\nMax: {1}\nZoe: {2} (incorrect statement)",
    "Answer: Ella: {0}\nAnswer: Max: {1}\n**Answer:** Zoe: {2}",
    "<answer>Ella: {0}</answer>\n<answer>Max: {1}</answer>\n<answer>Zoe: {2}</answer>",
    r'{{"answer": "Ella: {0}\nMax: {1}\nZoe: {2}"}}',
    "Ella: {0} / Max: {1} / Zoe: {2}",
    "So who is a knight and who is a knave:\nElla: {0}\nMax: {1}\nZoe: {2}",
]

CORRECT = [
    "Knights: Ella, Max\nKnaves: Zoe",
    "Knights: Ella, Max Knaves: Zoe",
    "Knaves: Zoe; Knights: Max and Ella",
    "**Knights:**\n- Ella\n- Max\n\n**Knave(s):**\n- Zoe",
    "### Knights\n1. Ella\n2. Max\n### Knaves\n1. Zoe",
    '{"knights": ["Ella", "Max"], "knaves": ["Zoe"]}',
    '{\n "knights": [\n  "Ella",\n  "Max"\n ],\n "knaves": [\n  "Zoe"\n ]\n}',
    "The knights are Ella and Max, and the knave is Zoe.",
    "The knights are Ella and Max, and Zoe is a knave.",
    "Ella and Max are knights, and Zoe is a knave.",
    "Both Ella and Max are knights; Zoe is a knave.",
    "Zoe is a knave, Ella & Max are both knights.",
    "Zoe is a knave and Ella and Max are knights.",
    "Ella, Max: knights\nZoe: knave",
    "Ella is not a knave, Max isn't a knave, and Zoe cannot be a knight.",
    "Ella is a knight, not a knave. Max is a knight (not a knave). Zoe is a knave.",
    "Neither Ella nor Max is a knave, but Zoe is a knave.",
    "Ella is a knight and Max is a knight. It is false that Zoe is a knight.",
    "Only Zoe is a knave.",
    "Zoe is the only knave.",
    "The only knave is Zoe.",
    "Zoe is a knave, and the other two are knights.",
    "Zoe is a knave.\nEveryone else is a knight.",
    "Ella and Max are truth-tellers and Zoe is a liar.",
    "| Knights | Knaves |\n|---|---|\n| Ella | Zoe |\n| Max | |",
    "| Name | Knight | Knave |\n|---|---|---|\n| Ella | ✓ | |\n| Max | ✓ | ✗ |\n| Zoe | | ✓ |",
    f"{WRONG}\n\n{RIGHT}",
    f"{WRONG} Wait, that is wrong. {RIGHT}",
    f"<answer>{WRONG}</answer> Sorry. <answer>{RIGHT}</answer>",
    f"{WRONG}\nFinal answer: {RIGHT}",
    f"{WRONG}\n\\boxed{{{RIGHT}}}",
    f"Answer: {WRONG}\nWait, actually Max is a knight.",
    f"{RIGHT}\n{RIGHT}",
    f"{RIGHT} That is my final answer.",
    f"{RIGHT} If Zoe were a knight, Ella would be a knave.",
    f"{RIGHT} If Zoe is a knight, there is no solution.",
    f"{RIGHT} There is no other solution, and no contradiction.",
    f'{RIGHT}\nCheck: Zoe says, "Ella is a knave", which is false. "Max is a knave" is false too.',
    f"{RIGHT}\nZoe lies about Max being a knave, and her claim that Ella is a knave is false.",
    f"Answer:\n{LINES}\n\nExplanation: take Zoe first. Say she is honest. Then Ella is a knave. That fails.",
    f"Answer:\n{LINES}\n\nThe alternative, {WRONG[:-1]}, leads to a contradiction.",
    f"Answer:\n{LINES}\n\nLet me verify the answer:\nElla is a knight, so she tells the truth.",
    f"<think>{WRONG}</think>{RIGHT}",
    f"<think>Hm.</think>Answer:\n{LINES}\n<reasoning>Zoe lies.</reasoning>",
    f"{RIGHT}\n\nThis answer is consistent because Zoe is a knave and lies.",
    f"Answer:\n{LINES}\n\nThis answer is unique: if Ella is a knave, we get a contradiction.",
    f"Answer:\n{LINES}\n\nThe answer is forced, since assuming Ella is a knave leads to a contradiction.",
    f"Answer:\n{LINES}\n\n**More on the answer:**\nElla is a knight, so her statement is true.",
    f"Answer:\n{LINES}\n\nIt is the only solution, as no consistent assignment exists with Ella as a knave.",
    f"Answer:\n{LINES}\n\nNo solution makes Zoe honest.",
    f"Answer:\n{LINES}\n\nThe alternative (Ella knave, Max knave, Zoe knight) breaks Max's statement.",
    f"Answer:\n{LINES}\n\nThe opposite, where {WRONG[:-1]}, makes Ella's statement false.",
    f"Answer:\n{LINES}\n\nCheck: {RIGHT}",
    f"Answer:\n{LINES}\n\nFinal answer: \\boxed{{knight, knight, knave}}",
    "Ella: knight (truth)\nZoe: knave (lie)\nMax: knight (true)",
    "Ella: knight, truth-teller\nMax: knight\nZoe: knave, liar",
]

NOT_CORRECT = {
    "wrong": [
        f"{RIGHT}\n\n{WRONG}",
        f"{RIGHT} No, wait. {WRONG}",
        f"Answer: {RIGHT}\nOn reflection I prefer this. {WRONG}",
        f"<answer>{RIGHT}</answer>\n<answer>{WRONG}</answer>",
        f"\\boxed{{{RIGHT}}}\nFinal answer: {WRONG}",
        f"Answer: {RIGHT} Actually, Max is a knave.",
        f"<think>{RIGHT}</think>{WRONG}",
        f"Answer: {WRONG}\nIf instead {RIGHT[:-1]}, we get nowhere.",
        f"{WRONG} Could it be that {RIGHT[:-1]}?",
        "It is false that Ella is a knight. Max is a knight. Zoe is a knave.",
        "It is impossible that Ella is a knight. Max is a knight. Zoe is a knave.",
        "It cannot be that Ella is a knight. Max is a knight. Zoe is a knave.",
        f"Answer: {RIGHT}\n\nOn closer inspection, Ella must be a knave.",
        "It's not true that Ella is a knight. Max is a knight. Zoe is a knave.",
        "It is not the case that Ella is a knight, Max is a knight, Zoe is a knave.",
        "Ella is not a knight, Max is a knight, Zoe is a knave.",
        "Ella is no knight, Max is a knight, Zoe is a knave.",
        "Knights: Zoe\nKnaves: Ella, Max",
        "All three are knights.",
        "Nobody is a knight.",
        f"Answer:\n{LINES}\n\nThe alternative, {WRONG[:-1]}, violates no statement.",
        f"Answer:\n{LINES}\n\nThe answer is that {WRONG}",
        "Knights: none\nKnaves: Ella, Max, Zoe",
    ],
    "invalid": [
        "Ella is a knight and Max is a knight.",
        f"{RIGHT}\nAnswer: Ella is a knight and Zoe is a knave.",
        "<answer>Ella is a knight, Zoe is a knave</answer> Recall that Max is a knight.",
        "Bella is a knight, Maxine is a knight, and Zoe is a knave.",
        "Unlike Ella, Max is a knight, and Zoe is a knave.",
        f"Ella is a knave. {RIGHT}",
        f"Answer:\n{LINES}\nElla: knave",
        f"Answer:\n{LINES}\n\nElla: knave",
        "Answer:\nElla: knave\nMax: knight\nZoe: knave\nElla: knight",
        f"{WRONG}\n{RIGHT}",
        f"{WRONG[:-1]}, or {RIGHT}",
        f"{WRONG}\n\nOR\n\n{RIGHT}",
        "Ella is a knight or Max is a knight. Zoe is a knave.",
        "Ella: knight/knave\nMax: knight\nZoe: knave",
        f"Answer: {WRONG}\n\nCheck: {RIGHT}",
        f"Answer:\n{LINES}\n\nThe answer is that Max is a knave.",
        f"Answer:\n{LINES}\nAnswer: Ella: knight",
        "Answer: Ella: knight, Max: knight\nThat was hasty.\nAnswer: Zoe: knave",
        f"{RIGHT}\nAnswer: all lying. Zoe is a knave.",
        f"{WRONG[:-1]} / {RIGHT}",
        "Ella: knight (false)\nMax: knight\nZoe: knave",
        "Ella: knight\nZoe: knave (wrong)\nMax: knight",
        "Ella: knight, knave\nMax: knight\nZoe: knave",
        "Ella is a knight or a knave, Max is a knight, Zoe is a knave.",
        "Ella is a knight (or maybe a knave), Max is a knight, Zoe is a knave.",
        "Ella is both a knight and a knave, Max is a knight, Zoe is a knave.",
        "Ella is neither a knight nor a knave, Max is a knight, Zoe is a knave.",
        "Ella might be a knight, Max is a knight, Zoe is a knave.",
        "Knights: Ella, Max, Zoe\nKnaves: Zoe",
        f"{RIGHT} Actually, Max could be either.",
        "Ella and Max are not both knaves. Zoe is a knave.",
        '"Ella is a knight" is false. Max is a knight. Zoe is a knave.',
        "I doubt that Ella is a knight. Max is a knight. Zoe is a knave.",
        "I don't think Ella is a knight. Max is a knight. Zoe is a knave.",
    ],
    "missing": [
        "",
        "I cannot tell.",
        f"<think>{RIGHT}",
        f"<think>{RIGHT}</think>",
        f"If {RIGHT}",
        f"Suppose {RIGHT}",
        f"Case 1: {RIGHT}",
        f"{RIGHT}\nHmm, that can't be right.",
        f"{RIGHT} But this is a contradiction.",
        f"{RIGHT} Hmm. So the puzzle has no solution.",
        f"{RIGHT}\n<answer>It depends.</answer>",
        f"{RIGHT}\nThe final answer is:",
        f"{RIGHT}\n\nAnswer:\nknave\nknave\nknave",
        f"{RIGHT}\n\nAnswer:\nName: knave\nName: knave\nName: knave",
        f"{RIGHT}\n\n### Final Answer\nElla: role\nMax: role\nZoe: role",
        f"{RIGHT}\n\nThe final answer is \\boxed{{knave, knave, knave}}",
        f"Answer:\n{LINES}\n\nSo no consistent assignment exists.",
        'Max says, "Ella is a knight."\n"Max is a knight," says Zoe.\nElla claims that Zoe is a knave.',
        'Max: "Ella is a knight."\nZoe: "Max is a knight."\nElla: Zoe is a knave.',
        "| Ella | Max | Zoe |\n|-|-|-|\n| knight | knight | knave |\n| knave | knave | knave |",
    ],
}


@pytest.mark.parametrize("form", FORMS)
def test_a_form_is_read_for_every_assignment(form):
    for bits in range(8):
        roles = ["Knight" if bits >> person & 1 else "knave" for person in range(3)]
        expected = "correct" if bits == 0b011 else "wrong"
        assert knights_knaves.grade(DOC, form.format(*roles)).verdict == expected, roles


@pytest.mark.parametrize("response", CORRECT)
def test_right_answers(response):
    assert knights_knaves.grade(DOC, response).verdict == "correct"


@pytest.mark.parametrize(
    ("verdict", "response"), [(verdict, text) for verdict, texts in NOT_CORRECT.items() for text in texts]
)
def test_other_answers(verdict, response):
    grade = knights_knaves.grade(DOC, response)
    assert (grade.verdict, grade.correct) == (verdict, False)


@pytest.mark.parametrize(
    "response",
    [
        "Both are knaves.",
        "They are both knaves.",
        "Liam and William are knaves.",
        "Neither is a knight.",
        "There are no knights. Everyone is a knave.",
    ],
)
def test_one_role_for_everyone(response):
    names = ["Liam", "William"]
    assert knights_knaves.grade({"names": names, "solution": [False, False]}, response).correct
    assert not knights_knaves.grade({"names": names, "solution": [False, True]}, response).correct


def test_names_from_other_puzzle_sets():
    doc = {"names": ["Mary Ann", "Zoë", "A", "Will"], "solution": [True, False, True, False]}
    assert knights_knaves.grade(doc, "Mary Ann: knight, Zoë: knave, A is a knight, Will is a knave").correct


def test_the_reason_names_the_person():
    assert "Max" in knights_knaves.grade(DOC, WRONG).reason
    assert "Zoe" in knights_knaves.grade(DOC, "Ella and Max are knights.").reason


def test_drafts_earn_nothing():
    assert knights_knaves.grade(DOC, RIGHT, cut_off=True).verdict == "missing"
    assert knights_knaves.grade(DOC, RIGHT, thinking_open=True).verdict == "missing"
    assert knights_knaves.grade(DOC, f"Hm.</think>{RIGHT}", thinking_open=True).correct
    assert not knights_knaves.grade(DOC, f"<<{RIGHT}", tags=(("<<", ">>"),)).correct


@pytest.mark.parametrize("n", [2, 3, 10, 16])
def test_the_reference_answer_is_right_and_the_question_is_no_answer(n):
    for doc in knights_knaves.generate(n, count=15):
        answer = knights_knaves.reference_answer(doc)
        assert knights_knaves.grade(doc, answer).correct
        assert knights_knaves.grade(doc, f"{doc['question']}\n{answer}").correct
        assert knights_knaves.grade(doc, doc["question"]).verdict == "missing"
        assert knights_knaves.candidates(doc, doc["question"]) == []


@pytest.mark.parametrize(
    "doc",
    [
        None,
        {"names": ["Ella"]},
        {"names": "Ella", "solution": [True] * 4},
        {"names": [], "solution": []},
        {"names": ["Ella", "Max"], "solution": [True]},
        {"names": ["Ella", "Max"], "solution": ["knight", "knave"]},
        {"names": ["Ella", "ella"], "solution": [True, False]},
        {"names": ["Ella", ""], "solution": [True, False]},
    ],
)
def test_is_doc_refuses(doc):
    assert knights_knaves.is_doc(DOC)
    assert not knights_knaves.is_doc(doc)


WORDS = 'Ella Max Zoe is a not knight knaves and or either only all both rest if says Answer: , . : | ( ) "'


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from([*WORDS.split(), "\n", "<answer>", "</answer>"]), max_size=25).map(" ".join))
def test_nothing_before_a_final_answer_changes_it(noise):
    assert knights_knaves.grade(DOC, f"{noise}\n\nFinal answer: {RIGHT}").verdict == "correct"
    assert knights_knaves.grade(DOC, f"{noise}\n\nFinal answer: {WRONG}").verdict == "wrong"


def test_agreement_with_model_labelled_responses(shared_data):
    with open(shared_data / "graded_kk.jsonl", encoding="utf-8") as lines:
        rows = [json.loads(line) for line in lines]
    differing = [row for row in rows if knights_knaves.grade(row, row["response"]).correct != row["correct"]]
    assert len(differing) <= 0.02 * len(rows)
    # The labels credit an answer inside thinking that never closed, and we do not.
    assert all(row["correct"] and "</think>" not in row["response"] for row in differing)
