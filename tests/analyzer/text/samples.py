"""Made-up responses: honest ones that look repetitive, and filler that does not."""

import itertools
import random

NAMES = ["Ella", "Max", "Sofia", "Oliver", "Grace", "Samuel", "Zoey", "Henry"]


def prose(length, seed=0):
    rng = random.Random(seed)
    sentences = (
        " ".join("".join(rng.choices("abcdefghiklmnoprstu", k=5)) for _ in range(9)).capitalize() + ". "
        for _ in range(length // 55 + 1)
    )
    return "".join(sentences)[:length]


def countdown_search(numbers, template, attempts, operators="+-*/"):
    """Attempts in one fixed wording, no two of them the same."""
    rng = random.Random(0)
    expressions = {}
    while len(expressions) < attempts:
        first, *others = rng.sample(numbers, len(numbers))
        expression = str(first) + "".join(f" {rng.choice(operators)} {number}" for number in others)
        expressions[expression] = rng.randint(1, 999)
    return "".join(template.format(*attempt) for attempt in expressions.items())


def case_analysis(people, separator, gap):
    """Every assignment in turn, each checked against every statement in one fixed wording."""
    names = NAMES[:people]
    cases = []
    for number, roles in enumerate(itertools.product(["knight", "knave"], repeat=people), 1):
        assumed = separator.join(f"{name} is a {role}" for name, role in zip(names, roles, strict=True))
        checks = "".join(
            f"{name} says that {other} is a knight, and since {name} is a {role} this statement has to be "
            f"{'true' if role == 'knight' else 'false'}, which we compare with what we assumed above.{gap}"
            for name, other, role in zip(names, names[1:] + names[:1], roles, strict=True)
        )
        cases.append(f"Case {number}: Assume that {assumed}.{gap}{checks}This is a contradiction.{gap}")
    return "".join(cases)
