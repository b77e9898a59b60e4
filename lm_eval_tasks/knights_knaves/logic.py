"""Statements about knights and knaves: their truth, a puzzle's solution and its identity."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

# The six forms of Xie et al. (arXiv 2410.23123), with the number of claims that each takes.
FORMS = {"plain": 1, "not": 1, "and": 2, "or": 2, "implies": 2, "iff": 2}
# Following references this far tells nearly all different puzzles apart.
IDENTITY_DEPTH = 3


class Claim(NamedTuple):
    """That a person is a knight, or that they are a knave."""

    person: int
    knight: bool

    def negated(self) -> "Claim":
        return Claim(self.person, not self.knight)


class Statement(NamedTuple):
    form: str
    claims: tuple[Claim, ...]


def only_solution(statements: Sequence[Statement]) -> list[bool] | None:
    """Who is a knight, if exactly one assignment is consistent. Person i makes statement i.

    Bit k of each integer is the truth under assignment k, so all 2^n are tried at once.
    """
    n = len(statements)
    everything = (1 << (1 << n)) - 1
    knights = _knight_tables(n)
    consistent = everything
    for speaker, statement in enumerate(statements):
        claims = [knights[person] if knight else ~knights[person] for person, knight in statement.claims]
        consistent &= ~(knights[speaker] ^ _truth(statement.form, claims[0], claims[-1]))
    if consistent.bit_count() != 1:
        return None
    assignment = consistent.bit_length() - 1
    return [bool(assignment >> person & 1) for person in range(n)]


def identity(statements: Sequence[Statement]) -> str:
    """A text that stays the same when people are renamed or reordered, or a statement is reworded.

    Each person is described by what they say and, round by round, by the description of those
    they speak about (colour refinement), so no name or position enters.
    """
    meanings = [_meaning(statement) for statement in statements]
    colours = [0] * len(statements)
    rounds = []
    for _ in range(IDENTITY_DEPTH):
        descriptions = [
            (form, *sorted((person == speaker, colours[person], knight) for person, knight in claims))
            for speaker, (form, claims) in enumerate(meanings)
        ]
        ordered = sorted(descriptions)
        colours = [ordered.index(description) for description in descriptions]
        rounds.append(ordered)
    return repr(rounds)


def _truth(form: str, first: int, last: int) -> int:
    match form:
        case "plain":
            return first
        case "not":
            return ~first
        case "and":
            return first & last
        case "or":
            return first | last
        case "implies":
            return ~first | last
        case _:
            return ~(first ^ last)


def _meaning(statement: Statement) -> Statement:
    """One spelling for all statements that are true under the same assignments."""
    first, last = statement.claims[0], statement.claims[-1]
    match statement.form:
        case "not":
            return Statement("plain", (first.negated(),))
        case "implies":
            return Statement("or", (first.negated(), last))
        case "iff":
            relation = "same" if first.knight == last.knight else "different"
            return Statement(relation, (Claim(first.person, True), Claim(last.person, True)))
        case _:
            return statement


@cache
def _knight_tables(n: int) -> tuple[int, ...]:
    """For each person, the assignments in which they are a knight."""
    runs = [1 << person for person in range(n)]
    return tuple(int(("1" * run + "0" * run) * ((1 << n) // (2 * run)), 2) for run in runs)
