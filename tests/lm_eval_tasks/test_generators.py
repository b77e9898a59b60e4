import ast
import hashlib
import json
import operator
from collections import Counter
from fractions import Fraction
from functools import cache
from itertools import permutations, product

import pytest

from lm_eval_tasks import FAMILIES, LEVELS, parse_task_name
from lm_eval_tasks.knights_knaves.wording import NAMES
from tests.lm_eval_tasks.english_solver import Reading

# A change to either set needs a new task version.
HASHES = {
    ("kk", "test"): "88c4901bd27cdd50",
    ("kk", "train"): "6c67106e3652a06c",
    ("countdown", "test"): "125d7a8d91a685ea",
    ("countdown", "train"): "c3b27dd4c212cadc",
}


@cache
def puzzles(family, n, split="test", seed=0):
    return FAMILIES[family].generate(n, split=split, seed=seed)


@pytest.mark.parametrize(("family", "split"), HASHES)
def test_the_sets_are_pinned(family, split):
    text = json.dumps([puzzles(family, n, split) for n in LEVELS], sort_keys=True)
    assert hashlib.sha256(text.encode()).hexdigest()[:16] == HASHES[family, split]


@pytest.mark.parametrize("family", FAMILIES)
def test_a_longer_list_extends_a_shorter_one(family):
    assert FAMILIES[family].generate(3, count=7) == puzzles(family, 3)[:7]
    assert FAMILIES[family].generate(3, count=0) == []


@pytest.mark.parametrize("family", FAMILIES)
def test_seeds_give_unrelated_sets(family):
    questions = [{doc["question"] for doc in puzzles(family, 5, seed=seed)} for seed in (0, 1, -1)]
    assert len(set.union(*questions)) == 600


@pytest.mark.parametrize("family", FAMILIES)
def test_questions_share_their_start_and_vary_after_it(family):
    parts = [doc["question"].split("\n\n") for n in (3, 10) for doc in puzzles(family, n)]
    assert len({rules for rules, _ in parts}) == 1
    assert len({own[:8] for _, own in parts}) >= 4


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"n": 1}, "from 2 to 16"),
        ({"n": 17}, "from 2 to 16"),
        ({"n": "5"}, "whole number"),
        ({"n": 5.0}, "whole number"),
        ({"n": 5, "count": -1}, "0 or more"),
        ({"n": 5, "split": "dev"}, "'test' or 'train'"),
        ({"n": 5, "seed": None}, "whole number"),
    ],
)
def test_a_bad_request_is_refused(family, arguments, message):
    with pytest.raises(ValueError, match=message):
        FAMILIES[family].generate(**arguments)


def test_task_names():
    assert parse_task_name("aha_kk_n5") == ("kk", 5)
    assert parse_task_name("aha_countdown_n10") == ("countdown", 10)
    assert not any(map(parse_task_name, ["aha_kk", "aha_kk_n05", "aha_kk_n5_v2", "aha_chess_n5", "gsm8k"]))


@pytest.mark.parametrize("n", LEVELS)
def test_the_english_has_exactly_the_stored_solution(n):
    docs = puzzles("kk", n)
    assert len(docs) == 200
    for doc in docs:
        reading = Reading(doc["question"])
        assert (doc["n"], len(reading.names), reading.names) == (n, n, doc["names"])
        assert reading.solutions() == [doc["solution"]]


@pytest.mark.parametrize(("n", "count"), [(2, 15), (13, 2), (16, 1)])
def test_the_smallest_and_largest_islands(n, count):
    for doc in FAMILIES["kk"].generate(n, count):
        assert Reading(doc["question"]).solutions() == [doc["solution"]]


def test_the_solver_on_cases_worked_on_paper():
    question = '\n\nYou meet 2 islanders: Al and Bo.\nAl says, "{}."\n"Al is a knight," says Bo.'
    assert Reading(question.format("I am a knave and Bo is a knight")).solutions() == [[False, False]]
    assert Reading(question.format("If I am a knight, then Bo is a knight")).solutions() == [[True, True]]
    assert Reading(question.format("Bo is a knight")).solutions() == [[True, True], [False, False]]
    assert Reading(question.format("Bo is not a knight")).solutions() == []


def test_the_six_forms_are_about_equally_common():
    forms = Counter(
        form for n in LEVELS for doc in puzzles("kk", n) for form in Reading(doc["question"]).forms
    )
    assert len(forms) == 6
    assert all(count / forms.total() == pytest.approx(1 / 6, abs=0.015) for count in forms.values())


def test_no_name_contains_another():
    assert not [(a, b) for a, b in permutations(NAMES, 2) if a.lower() in b.lower()]


def logic_of(doc):
    """The same for two puzzles exactly when some renaming gives them the same truth tables."""
    reading = Reading(doc["question"])
    return min(map(reading.truth_table, permutations(reading.names)))


@pytest.mark.parametrize("n", [3, 4])
def test_no_island_recurs_under_other_names_or_wording(n):
    test, train = ({logic_of(doc) for doc in puzzles("kk", n, split)} for split in ("test", "train"))
    assert len(test) == len(train) == 200
    assert not test & train


def test_splits_stay_apart_across_seeds_even_when_the_puzzles_run_out():
    with pytest.warns(UserWarning, match="too few different puzzles"):
        test, train = (
            FAMILIES["kk"].generate(2, 60, split, seed) for split, seed in (("test", 1), ("train", 2))
        )
    assert len({doc["question"] for doc in test}) == 60
    assert not set(map(logic_of, test)) & set(map(logic_of, train))


OPERATIONS = {ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul, ast.Div: operator.truediv}


def exact_value(node):
    if isinstance(node, ast.Constant):
        return Fraction(node.value)
    return OPERATIONS[type(node.op)](exact_value(node.left), exact_value(node.right))


@pytest.mark.parametrize("split", ["test", "train"])
@pytest.mark.parametrize("n", [2, *LEVELS, 16])
def test_every_countdown_solution_checks_exactly(n, split):
    for doc in puzzles("countdown", n, split):
        tree = ast.parse(doc["solution"], mode="eval").body
        used = [node.value for node in ast.walk(tree) if isinstance(node, ast.Constant)]
        assert sorted(used) == sorted(doc["numbers"]) and len(used) == doc["n"] == n
        assert exact_value(tree) == doc["target"]
        assert 10 <= doc["target"] <= 999 and all(1 <= number <= 100 for number in used)
        own_part = doc["question"].split("\n\n")[1]
        assert str(doc["numbers"])[1:-1] in own_part
        assert str(doc["target"]) in own_part.replace(str(doc["numbers"])[1:-1], "")


@pytest.mark.parametrize("n", [2, *LEVELS])
def test_additive_is_exact_and_a_quarter_of_every_level(n):
    docs = puzzles("countdown", n)
    for doc in docs:
        sums = map(sum, product(*((number, -number) for number in doc["numbers"])))
        assert doc["additive"] is (doc["target"] in sums)
    assert [doc["additive"] for doc in docs] == [False, False, False, True] * 50


@pytest.mark.parametrize("n", [2, 3])
def test_no_countdown_puzzle_recurs_in_another_order(n):
    def contents(split, seed):
        return {(frozenset(doc["numbers"]), doc["target"]) for doc in puzzles("countdown", n, split, seed)}

    assert len(contents("test", 0)) == 200
    assert not contents("test", 0) & (contents("train", 0) | contents("train", 1))
