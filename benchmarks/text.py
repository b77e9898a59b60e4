"""All text metrics against pysbd's sentence splitting alone, and on very long responses."""

import random
from collections.abc import Iterator

from analyzer.text.measure import measure_text
from benchmarks.timing import Row, seconds

MEGABYTE = 1_000_000
# pysbd's time grows faster than the text, so long responses would flatter us.
RESPONSE_LENGTH = 8_000
RESPONSES = 20

# Text this formulaic is our slowest case: it goes through the full test for path repetition.
_NAMES = ["Ella", "Max", "Sofia", "Oliver", "Grace", "Samuel"]
_STEPS = [
    "Wait, if {a} is a knight, then what {b} says about {c} cannot be true, e.g. in case {x}. ",
    '{a} says, "{b} is a knave or {c} is a knight." ',
    "Hmm, {x} times {y} is about {z}.5, which is too large for {a}'s share of {y}.\n\n",
    "So we get \\( {x} + {y} \\neq {z} \\), and {b} has to be checked again against {c}. ",
    "\n\\[\n\\frac{{{x}}}{{{y}}} = {z}\n\\]\n",
    "\n{x}. **Assume {a} lies.** Is {b} then honest?\n",
]


def reasoning(length: int, seed: int) -> str:
    rng = random.Random(seed)
    steps = []
    for step in rng.choices(_STEPS, k=length // 20):
        (a, b, c), (x, y, z) = rng.sample(_NAMES, 3), rng.sample(range(1, 100), 3)
        steps.append(step.format(a=a, b=b, c=c, x=x, y=y, z=z))
    return "".join(steps)[:length]


def _countdown_search(length: int) -> str:
    rng = random.Random(0)
    attempts = []
    for _ in range(length // 40):
        first, *others = rng.sample([3, 17, 25, 48, 61, 92], 6)
        expression = str(first) + "".join(f" {rng.choice('+-*/')} {number}" for number in others)
        attempts.append(f"Let me try {expression} = {rng.randint(1, 999)}, which is not 500.\n")
    return "".join(attempts)[:length]


def _time_ours(responses: list[str]) -> tuple[float, str]:
    # A cut-off response takes every detector.
    taken = seconds(lambda: [measure_text(response, cut_off=True) for response in responses], repeats=3)
    return taken, f"{sum(map(len, responses)) / MEGABYTE / taken:.1f} MB/s"


def measure() -> Iterator[Row]:
    import pysbd

    responses = [reasoning(RESPONSE_LENGTH, seed) for seed in range(RESPONSES)]
    segmenter = pysbd.Segmenter(language="en", clean=False)
    ours, rate = _time_ours(responses)
    yield Row(
        "All text metrics",
        f"{RESPONSES} responses of {RESPONSE_LENGTH // 1000} kB",
        ours,
        baseline=seconds(lambda: [segmenter.segment(response) for response in responses]),
        baseline_name="pysbd, splitting alone",
        target=10,
        note=rate,
    )

    long_responses = {
        "Countdown search": _countdown_search(MEGABYTE),
        "text without a full stop": reasoning(MEGABYTE, 0).translate(str.maketrans(".?\n", ",, ")),
        "white space": " \n" * (MEGABYTE // 2),
        "unclosed formulas": reasoning(MEGABYTE, 0).replace("\\]", "\\[").replace("\\)", "\\("),
    }
    for name, response in long_responses.items():
        ours, rate = _time_ours([response])
        yield Row("All text metrics", f"1 MB of {name}", ours, note=rate)
