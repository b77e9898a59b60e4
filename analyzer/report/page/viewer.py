"""The traces that the page holds, and the data that its viewer reads."""

from __future__ import annotations

import json
import random
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from analyzer.report.colours import REFLECTION_COLOUR, SCALES
from analyzer.report.examples import collapse_examples, reflection_examples
from analyzer.report.metrics import METRICS
from analyzer.report.responses import Response, Responses

if TYPE_CHECKING:
    from analyzer.study import Study


@dataclass(frozen=True)
class Viewer:
    data: str  # JSON that is safe inside a script element
    statement: str  # which traces it holds


def viewer(study: Study, budget: int) -> Viewer:
    """The viewer's data, with at most `budget` bytes of traces."""
    responses = Responses(study)
    puzzles = study.traces.groupby(["task", "puzzle"], observed=True).ngroup().to_numpy()
    words = study.manifest["word_lists"]["reflection"]
    encoded: dict[int, str] = {}

    def size(number: int) -> int:
        encoded[number] = _script_json(_trace(responses[number], int(puzzles[number]), words))
        return len(encoded[number].encode(errors="replace"))

    examples = [*reflection_examples(study), *collapse_examples(study).values()]
    chosen = select_traces(study.traces, examples, size, budget)
    settings = {
        "total": len(study.traces),
        "scales": {name: asdict(scale) | {"label": METRICS[name].label} for name, scale in SCALES.items()},
        "reflectionColour": REFLECTION_COLOUR,
    }
    traces = ",".join(encoded[number] for number in chosen)
    data = f'{{"settings":{_script_json(settings)},"traces":[{traces}]}}'
    if len(chosen) == len(study.traces):
        return Viewer(data, "This page holds every response of the study.")
    return Viewer(
        data,
        f"This page holds {len(chosen):,} of the study's {len(study.traces):,} responses: puzzles drawn at "
        "random from each task and level in turn, each with every model's response to it, and the puzzles "
        "of the examples above. Tables and figures use all responses.",
    )


def select_traces(
    traces: pd.DataFrame, examples: Iterable[int], size: Callable[[int], int], budget: int
) -> list[int]:
    """As many traces as fit the budget, drawn without regard to what they say.

    All models' responses to a puzzle come together or not at all. Tasks and levels take turns, and so do
    the sets of models that answered, so that a model run on puzzles of its own is not left out.
    """
    units = traces.groupby(["task", "puzzle", "repeat"], observed=True).indices
    models, levels = traces["model"].to_numpy(), traces["level"].astype(str).to_numpy()
    generator = random.Random(0)
    strata = defaultdict(list)
    # Every puzzle comes once before any repeat does.
    for (task, _, _), unit in sorted(units.items(), key=lambda item: (item[0][2], generator.random())):
        strata[task, str(levels[unit[0]]), frozenset(models[unit])].append(unit.tolist())

    chosen: set[int] = set()

    def take(unit: list[int]) -> bool:
        nonlocal budget
        needed = sum(size(number) for number in unit if number not in chosen)
        if needed > budget:
            return False
        budget -= needed
        chosen.update(unit)
        return True

    for example in examples:
        take(units[tuple(traces.loc[example, ["task", "puzzle", "repeat"]])].tolist())
    # A stratum stops at its first puzzle that does not fit. Going on would favour short responses.
    queues = [iter(stratum) for stratum in strata.values()]
    while queues:
        queues = [queue for queue in queues if (unit := next(queue, None)) and take(unit)]
    return sorted(chosen)


def _trace(response: Response, puzzle: int, reflection_words: Sequence[str]) -> dict[str, Any]:
    row, sentences = response.row, response.sentences
    reflections = np.flatnonzero(response.reflections).tolist()
    return {
        "number": response.number,
        "puzzle": puzzle,
        **{name: row[name] for name in ("model", "task", "level", "repeat")},
        "place": response.place,
        "outcome": response.outcome,
        "collapse": response.collapse,
        "facts": response.facts,
        "prompt": response.prompt,
        "text": response.text,
        "landmarks": [asdict(landmark) for landmark in response.landmarks],
        "loop": None
        if row["loop_onset"] is None
        else {"onset": row["loop_onset"], "period": row["loop_period"]},
        "starts": sentences["start"].tolist(),
        "ends": sentences["end"].tolist(),
        "reflections": reflections,
        "openers": [response.opener(sentence, reflection_words) for sentence in reflections],
        "prob": _rounded(sentences["prob"], METRICS["prob"].digits),
        "rasm": _rounded(sentences["rasm"], METRICS["rasm"].digits),
    }


def _rounded(values: np.ndarray, digits: int) -> list[float | None] | None:
    known = np.isfinite(values)
    if not known.any():
        return None
    return np.where(known, values.astype(float).round(digits), np.array(None)).tolist()


def _script_json(value: object) -> str:
    """Without a literal "<", no text can end the script element or open a comment in it."""
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"), allow_nan=False).replace(
        "<", r"\u003c"
    )
