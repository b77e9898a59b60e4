"""Generating puzzles beside reasoning-gym, grading them, and finding candidate answers."""

from collections.abc import Iterator
from functools import partial
from importlib.util import find_spec

from benchmarks.timing import Row, seconds
from lm_eval_tasks import FAMILIES, LEVELS, PUZZLES_PER_LEVEL
from lm_eval_tasks.splits import SPLITS

N = 10
TARGETS = {"kk": 50, "countdown": 20}
# reasoning-gym's generators, set to our sizes and ranges.
BASELINES = {
    "kk": ("knights_knaves", {"n_people": N, "depth_constraint": 2, "width_constraint": 2}),
    "countdown": (
        "countdown",
        {
            "min_numbers": N,
            "max_numbers": N,
            "min_value": 1,
            "max_value": 100,
            "min_target": 10,
            "max_target": 999,
        },
    ),
}
# The baseline is too slow for a whole level, so its time is scaled up from this many.
BASELINE_PUZZLES = 40
RESPONSE_SIZES = {"20 kB": 20_000, "1 MB": 1_000_000}


def measure() -> Iterator[Row]:
    for name, family in FAMILIES.items():
        baseline = _reasoning_gym_seconds(name) if find_spec("reasoning_gym") else None
        yield Row(
            f"Generate {name} puzzles",
            f"{PUZZLES_PER_LEVEL} at n = {N}",
            seconds(partial(family.generate, N), repeats=3),
            baseline,
            "reasoning-gym",
            TARGETS[name],
            f"baseline scaled from {BASELINE_PUZZLES} puzzles"
            if baseline
            else "reasoning-gym is not installed",
        )
    total = len(FAMILIES) * len(LEVELS) * len(SPLITS) * PUZZLES_PER_LEVEL
    yield Row("Generate every test and train puzzle", f"{total:,}", seconds(_generate_everything))
    for name, family in FAMILIES.items():
        [doc] = family.generate(N, count=1)
        paragraph = f"{doc['question']}\nWait, let me check that again.\n{family.reference_answer(doc)}\n\n"
        for size, characters in RESPONSE_SIZES.items():
            response = paragraph * (characters // len(paragraph))
            yield Row(f"Grade a {name} response", size, seconds(partial(family.grade, doc, response)))
            yield Row(f"Find {name} candidates", size, seconds(partial(family.candidates, doc, response)))
        # Without the word, the grader cannot start from the last answer, and reads everything.
        unannounced = partial(family.grade, doc, response.replace("Answer:", ""))
        yield Row(f"Grade a {name} response", f"{size}, no announced answer", seconds(unannounced))


def _generate_everything() -> None:
    for family in FAMILIES.values():
        for split in SPLITS:
            for n in LEVELS:
                family.generate(n, split=split)


def _reasoning_gym_seconds(family: str) -> float:
    import reasoning_gym

    name, settings = BASELINES[family]
    dataset = reasoning_gym.create_dataset(name, size=BASELINE_PUZZLES, seed=0, **settings)
    return seconds(lambda: list(dataset)) * PUZZLES_PER_LEVEL / BASELINE_PUZZLES
