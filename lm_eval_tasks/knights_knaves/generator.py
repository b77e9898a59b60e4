"""Random Knights & Knaves puzzles with exactly one solution."""

from typing import Any

from lm_eval_tasks.knights_knaves.logic import FORMS, Claim, Statement, identity, only_solution
from lm_eval_tasks.knights_knaves.wording import NAMES, question
from lm_eval_tasks.splits import PUZZLES_PER_LEVEL, Draws, distinct_puzzles

# Forms are kept while their claims are redrawn, or those that often give one solution would be
# favoured. The limit is for forms that never do: single claims alone cannot tell a solution from
# its opposite.
TRIES_PER_FORMS = 40


def generate(
    n: int, count: int = PUZZLES_PER_LEVEL, split: str = "test", seed: int = 0
) -> list[dict[str, Any]]:
    """Puzzles about n people, each with `n`, `question`, `names` and `solution` (true for a knight)."""
    docs = []
    puzzles = distinct_puzzles(lambda draws, _: _propose(n, draws), "kk", n, count, split, seed)
    for (statements, solution), draws in puzzles:
        names = draws.sample(NAMES, n)
        docs.append(
            {
                "n": len(names),
                "question": question(names, statements, draws),
                "names": names,
                "solution": solution,
            }
        )
    return docs


def _propose(n: int, draws: Draws) -> tuple[str, tuple[list[Statement], list[bool]]]:
    while True:
        forms = [draws.choice(tuple(FORMS)) for _ in range(n)]
        for _ in range(TRIES_PER_FORMS):
            statements = [_statement(form, speaker, n, draws) for speaker, form in enumerate(forms)]
            if solution := only_solution(statements):
                return identity(statements), (statements, solution)


def _statement(form: str, speaker: int, n: int, draws: Draws) -> Statement:
    people = list(range(n))
    if FORMS[form] == 1:
        # Anyone can say "I am a knight", and nobody can say "I am a knave".
        people.remove(speaker)
    return Statement(form, tuple(Claim(draws.take(people), bool(draws.below(2))) for _ in range(FORMS[form])))
