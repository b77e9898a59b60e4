"""The expressions that a text tries, and which of them use all of a puzzle's numbers."""

from collections import deque
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from lm_eval_tasks.countdown.arithmetic import NUMBER, Value, value_of
from lm_eval_tasks.countdown.notation import Equation
from lm_eval_tasks.countdown.working import running_steps, worked_equations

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
    # Worked out for complete attempts only; None also if it breaks a rule.
    value: Value | None


def attempts(text: str, numbers: Sequence[int], restarts: Collection[int] = ()) -> Iterator[Attempt]:
    """Each equation's expression, in order. No solution in steps reaches back across a restart offset."""
    given = sorted(map(str, numbers))
    steps = _Steps(given)
    upcoming = deque(sorted(restarts))
    for equation in worked_equations(text):
        while upcoming and upcoming[0] <= equation.start:
            upcoming.popleft()
            steps.forget()
        yield _attempt(equation, given, steps)


def _attempt(equation: Equation, given: list[str], steps: "_Steps") -> Attempt:
    """The first side that uses the given numbers, or else the first with an operation."""
    start, end, sides = equation
    expression, operands, stated, is_whole = sides[0], None, None, False
    for side in sides:
        numbers = NUMBER.findall(side)
        if len(numbers) == 1:
            stated = side
        elif not is_whole and len(numbers) == len(given) and sorted(numbers) == given:
            expression, operands, is_whole = side, numbers, True
        elif operands is None and numbers:
            expression, operands = side, numbers
    if operands is None:
        return Attempt(start, end, expression, NUMBER.findall(expression), stated, False, False, None)
    if not is_whole and len(sides) > 2 and (earlier := running_steps(sides)):
        for step, result in earlier:
            steps.add(step, NUMBER.findall(step), result)
        expression = sides[len(earlier)]
        operands = NUMBER.findall(expression)
    in_steps = not is_whole and steps.add(expression, operands, stated)
    complete = is_whole or in_steps
    value = value_of(expression) if complete else None
    return Attempt(start, end, expression, operands, stated, complete, in_steps, value)


class _Steps:
    """The latest true equations, each as its result and the given numbers behind it, one bit for each."""

    def __init__(self, given: list[str]) -> None:
        self._all = (1 << len(given)) - 1
        self._given: dict[str, list[int]] = {}
        for position, number in enumerate(given):
            self._given.setdefault(number, []).append(1 << position)
        self._results: deque[str] = deque(maxlen=len(given) - 1 + SPARE_STEPS)
        self._readings: deque[list[int]] = deque(maxlen=self._results.maxlen)

    def forget(self) -> None:
        self._results.clear()
        self._readings.clear()

    def add(self, expression: str, operands: list[str], stated: str | None) -> bool:
        """Take note of a step, and say whether it uses up the given numbers."""
        readings = [0]
        for operand in operands:
            sources = self._sources(operand)
            readings = [used | source for used in readings for source in sources if not used & source]
            if not readings:
                return False
            if len(readings) > MAX_READINGS:
                readings = sorted(set(readings), key=int.bit_count)[-MAX_READINGS:]
        if self._all in readings:
            return True
        if stated and (value := value_of(expression)) is not None and str(abs(value)) == stated.lstrip("-"):
            self._results.append(stated.lstrip("-"))
            self._readings.append(readings)
        return False

    def _sources(self, number: str) -> list[int]:
        sources = self._given.get(number, [])
        if number in self._results:
            for result, readings in zip(self._results, self._readings, strict=True):
                if result == number:
                    sources = sources + readings
        return sources
