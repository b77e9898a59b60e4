"""Random Countdown puzzles, each built from its solution."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from lm_eval_tasks.splits import PUZZLES_PER_LEVEL, Draws, distinct_puzzles

NUMBERS = range(1, 101)
TARGETS = range(10, 1000)
# Every fourth puzzle falls to + and - alone, so that share is the same at each level under any limit.
ADDITIVE_EVERY = 4
# Numbers are kept while the expression is redrawn, or small ones, which multiply more easily, would
# be favoured. The limit is for numbers that reach no target of the wanted kind.
TRIES_PER_NUMBERS = 20

RULES = (
    "Combine the given numbers into an expression that equals the target. Use each number exactly once and "
    "no other numbers, with only +, -, *, / and parentheses. Fractions along the way are allowed. "
    'Reason step by step, and end with "Answer:" and then the expression.'
)
PHRASINGS = (
    "Numbers: {numbers}\nTarget: {target}",
    "The numbers are {numbers}. The target is {target}.",
    "Reach {target} with the numbers {numbers}.",
    "Using the numbers {numbers}, make {target}.",
    "Your target is {target}, and your numbers are {numbers}.",
)

SUM, PRODUCT, NUMBER = range(3)


class Term(NamedTuple):
    """An expression, its value and how tightly its outermost operation binds."""

    value: int
    text: str
    binding: int


def generate(
    n: int, count: int = PUZZLES_PER_LEVEL, split: str = "test", seed: int = 0
) -> list[dict[str, Any]]:
    """Puzzles of n numbers, each with `n`, `question`, `numbers`, `target`, `solution` and `additive`."""
    puzzles = distinct_puzzles(
        lambda draws, index: _propose(n, draws, index), "countdown", n, count, split, seed
    )
    docs = []
    for (numbers, solution), draws in puzzles:
        own_part = draws.choice(PHRASINGS).format(numbers=", ".join(map(str, numbers)), target=solution.value)
        docs.append(
            {
                "n": len(numbers),
                "question": f"{RULES}\n\n{own_part}",
                "numbers": numbers,
                "target": solution.value,
                "solution": solution.text,
                "additive": is_additive(numbers, solution.value),
            }
        )
    return docs


def is_additive(numbers: Sequence[int], target: int) -> bool:
    """Whether + and - alone reach a positive target: some of the numbers sum to (total - target) / 2."""
    subset_sums = 1
    for number in numbers:
        subset_sums |= subset_sums << number
    subtracted, odd = divmod(sum(numbers) - target, 2)
    return subtracted >= 0 and not odd and bool(subset_sums >> subtracted & 1)


def _propose(n: int, draws: Draws, index: int) -> tuple[str, tuple[list[int], Term]]:
    additive = index % ADDITIVE_EVERY == ADDITIVE_EVERY - 1
    while True:
        numbers = draws.sample(NUMBERS, n)
        for _ in range(TRIES_PER_NUMBERS):
            solution = _expression(numbers, additive, draws)
            if solution and solution.value in TARGETS and is_additive(numbers, solution.value) == additive:
                return f"{sorted(numbers)} {solution.value}", (numbers, solution)


def _expression(numbers: Sequence[int], additive: bool, draws: Draws) -> Term | None:
    """Join random pairs until one term is left. Every step is a whole number from 1 to 999."""
    terms = [Term(number, str(number), NUMBER) for number in numbers]
    while len(terms) > 1:
        small, large = sorted((draws.take(terms), draws.take(terms)))
        values = {"+": large.value + small.value, "-": large.value - small.value}
        if not additive:
            values["*"] = large.value * small.value
            if large.value % small.value == 0:
                values["/"] = large.value // small.value
        operators = [operator for operator, value in values.items() if 0 < value < TARGETS.stop]
        if not operators:
            return None
        operator = draws.choice(operators)
        terms.append(_join(large, operator, small, values[operator]))
    return terms[0]


def _join(left: Term, operator: str, right: Term, value: int) -> Term:
    binding = SUM if operator in "+-" else PRODUCT
    right_needs_brackets = right.binding < binding or (right.binding == binding and operator in "-/")
    left_text = f"({left.text})" if left.binding < binding else left.text
    right_text = f"({right.text})" if right_needs_brackets else right.text
    return Term(value, f"{left_text} {operator} {right_text}", binding)
