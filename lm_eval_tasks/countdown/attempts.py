"""The expressions that a text tries, and which of them use all of a puzzle's numbers."""

from collections import deque
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from lm_eval_tasks.countdown.arithmetic import NUMBER, InvalidExpression, Value, evaluate
from lm_eval_tasks.countdown.notation import Equation, equations

# A solution in steps needs n - 1 of them, and a few asides may come in between.
SPARE_STEPS = 2
# Ways to trace an expression's numbers back to the given ones. Real text has one or two.
MAX_READINGS = 8


class Attempt(NamedTuple):
    """An expression, or a lone number, with the result that the text states for it."""

    start: int
    end: int
    expression: str
    operands: list[str]
    stated: str | None
    # It uses each given number once, by itself or together with the steps before it.
    complete: bool
    in_steps: bool


def attempts(text: str, numbers: Sequence[int], restarts: Collection[int] = ()) -> Iterator[Attempt]:
    """Each equation's expression, in order. No solution in steps reaches back across a restart offset."""
    given = sorted(map(str, numbers))
    steps = _Steps(given)
    upcoming = deque(sorted(restarts))
    for equation in equations(text):
        while upcoming and upcoming[0] <= equation.start:
            upcoming.popleft()
            steps.forget()
        yield _attempt(equation, given, steps)


def value_of(expression: str) -> Value | None:
    """The expression's value, or None if it has none under the rules."""
    try:
        return evaluate(expression)
    except InvalidExpression:
        return None


def _attempt(equation: Equation, given: list[str], steps: "_Steps") -> Attempt:
    sides = [(side, NUMBER.findall(side)) for side in equation.sides]
    stated = next((side for side, operands in reversed(sides) if len(operands) == 1), None)
    whole = next((side for side in sides if len(side[1]) == len(given) and sorted(side[1]) == given), None)
    expression, operands = whole or next((side for side in sides if len(side[1]) > 1), sides[0])
    if whole or len(operands) < 2:
        return Attempt(equation.start, equation.end, expression, operands, stated, bool(whole), False)
    complete = steps.add(expression, operands, stated)
    return Attempt(equation.start, equation.end, expression, operands, stated, complete, complete)


class _Steps:
    """The latest true equations, each as its result and the given numbers behind it, one bit for each."""

    def __init__(self, given: list[str]) -> None:
        self._all = (1 << len(given)) - 1
        self._given: dict[str, list[int]] = {}
        for position, number in enumerate(given):
            self._given.setdefault(number, []).append(1 << position)
        self._results: deque[tuple[str, list[int]]] = deque(maxlen=len(given) - 1 + SPARE_STEPS)

    def forget(self) -> None:
        self._results.clear()

    def add(self, expression: str, operands: list[str], stated: str | None) -> bool:
        """Take note of a step, and say whether it uses up the given numbers."""
        readings = [0]
        for operand in operands:
            sources = [used for result, ways in reversed(self._results) if result == operand for used in ways]
            sources += self._given.get(operand, ())
            joined = {used | source for used in readings for source in sources if not used & source}
            readings = sorted(joined, key=int.bit_count, reverse=True)[:MAX_READINGS]
            if not readings:
                return False
        if readings[0] == self._all:
            return True
        if stated and (value := value_of(expression)) is not None and str(abs(value)) == stated.lstrip("-"):
            self._results.append((str(abs(value)), readings))
        return False
