"""A Knights & Knaves puzzle in English."""

from collections.abc import Sequence

from lm_eval_tasks.knights_knaves.logic import Claim, Statement
from lm_eval_tasks.splits import Draws

# No name contains another or is also an ordinary word.
NAMES = (
    "Aisha", "Alice", "Amelia", "Arjun", "Benjamin", "Bruno", "Carlos", "Chloe", "Clara", "Daniel",
    "David", "Diego", "Elena", "Emily", "Emma", "Ethan", "Fatima", "Felix", "Fiona", "George",
    "Hannah", "Henry", "Hugo", "Ingrid", "Isaac", "Jacob", "James", "Julia", "Kevin", "Laura",
    "Liam", "Lucas", "Maya", "Michael", "Nadia", "Noah", "Nora", "Oliver", "Omar", "Oscar",
    "Peter", "Priya", "Rachel", "Samuel", "Sofia", "Thomas", "Victor", "Zoe",
)  # fmt: skip

RULES = (
    "On an island, everyone is either a knight, who always tells the truth, or a knave, who always lies. "
    '"Or" means that at least one part is true, and "if A, then B" is false only when A is true and B is '
    'false. Work out who is a knight and who is a knave. Reason step by step, and end with "Answer:" and '
    'then one line per person, in the form "Name: role".'
)

INTRODUCTIONS = (
    "You meet {count} islanders: {names}.",
    "You talk to {count} islanders: {names}.",
    "There are {count} islanders here: {names}.",
    "These {count} islanders each make one statement: {names}.",
)
REPORTS = (
    '{name} says, "{statement}."',
    '{name} states, "{statement}."',
    '{name} claims, "{statement}."',
    '{name} tells you, "{statement}."',
    '"{statement}," says {name}.',
)
# A negation covers one claim and is never part of a longer statement, so its scope is never in doubt.
PHRASINGS = {
    "plain": ("{first}",),
    "not": ("{first_denied}", "it is false that {first}", "it is not the case that {first}"),
    "and": ("{first} and {last}", "{first}, and also {last}"),
    "or": ("{first} or {last}", "{first} or {last}, or both"),
    "implies": ("if {first}, then {last}", "if {first}, {last}"),
    "iff": ("{first} if and only if {last}",),
}


def role(knight: bool) -> str:
    return "knight" if knight else "knave"


def question(names: Sequence[str], statements: Sequence[Statement], draws: Draws) -> str:
    """The rules, which all puzzles share, and then one line for each speaker."""
    listed = f"{', '.join(names[:-1])} and {names[-1]}"
    lines = [RULES, "", draws.choice(INTRODUCTIONS).format(count=len(names), names=listed)]
    for speaker, (form, claims) in enumerate(statements):
        words = draws.choice(PHRASINGS[form]).format(
            first=_claim(claims[0], speaker, names),
            first_denied=_claim(claims[0], speaker, names, article="not a"),
            last=_claim(claims[-1], speaker, names),
        )
        lines.append(
            draws.choice(REPORTS).format(name=names[speaker], statement=words[0].upper() + words[1:])
        )
    return "\n".join(lines)


def _claim(claim: Claim, speaker: int, names: Sequence[str], article: str = "a") -> str:
    subject = "I am" if claim.person == speaker else f"{names[claim.person]} is"
    return f"{subject} {article} {role(claim.knight)}"
