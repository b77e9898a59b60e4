"""Exact evaluation of an ASCII expression, without recursion and without running it as code."""

import operator
import re
from fractions import Fraction

Value = int | Fraction

# Stands for every operation that the rules leave out: powers, remainders, roots, rounding.
FORBIDDEN = "^"
# The bar of \frac{a + b}{c}, a division that binds last.
FRACTION_BAR = "\N{BOX DRAWINGS HEAVY VERTICAL}"
NUMBER = re.compile(r"[0-9.,]+")
# No honest step has a longer number, and refusing them keeps the time linear.
MAX_DIGITS = 40

_NEGATE = "negate"
_BINDING = {"(": 0, FRACTION_BAR: 1, "+": 2, "-": 2, "*": 3, "/": 3, _NEGATE: 4}
_OPERATIONS = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": Fraction, FRACTION_BAR: Fraction}
_TWO_NUMBERS = re.compile("[0-9] ++[0-9]")
_TOKEN = re.compile(rf"{NUMBER.pattern}|[^ ]")


class InvalidExpression(ValueError):
    """Its message says which rule the expression breaks."""


def evaluate(expression: str) -> Value:
    """The exact value, by the shunting-yard algorithm. Juxtaposition, as in 2(3 + 4), multiplies."""
    if FORBIDDEN in expression:
        raise InvalidExpression("it uses an operation other than +, -, * and /")
    if _TWO_NUMBERS.search(expression):
        raise InvalidExpression("two numbers have no operation between them")
    values: list[Value] = []
    pending = ["("]
    after_operand = False
    for token in _TOKEN.findall(expression + ")"):
        if not pending:
            raise InvalidExpression("its brackets do not match")
        if token == "(" or token[0].isdigit():
            if after_operand:
                _apply(values, pending, _BINDING["*"])
                pending.append("*")
            after_operand = token != "("
            if after_operand:
                values.append(_whole_number(token))
            else:
                pending.append(token)
        elif after_operand and token == ")":
            _apply(values, pending, _BINDING[FRACTION_BAR])
            pending.pop()
        elif after_operand and token in _OPERATIONS:
            _apply(values, pending, _BINDING[token])
            pending.append(token)
            after_operand = False
        elif token == "-":
            pending.append(_NEGATE)
        else:
            raise InvalidExpression("it is not a complete expression")
    if pending:
        raise InvalidExpression("its brackets do not match")
    return values[0]


def value_of(expression: str) -> Value | None:
    """The expression's value, or None if it has none under the rules."""
    try:
        return evaluate(expression)
    except InvalidExpression:
        return None


def _whole_number(token: str) -> int:
    if len(token) > MAX_DIGITS or not (digits := token.replace(",", "")).isdigit():
        raise InvalidExpression("it uses a number that was not given")
    return int(digits)


def _apply(values: list[Value], pending: list[str], binding: int) -> None:
    """Carry out the pending operations that bind at least this tightly."""
    while _BINDING[pending[-1]] >= binding:
        sign, right = pending.pop(), values.pop()
        try:
            values.append(-right if sign == _NEGATE else _OPERATIONS[sign](values.pop(), right))
        except ZeroDivisionError:
            raise InvalidExpression("it divides by zero") from None
