"""The tables of models, responses and sentences, from which every statistic is computed."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from analyzer.measurement import Measurement
from analyzer.trace import Run, Trace

MODEL_TYPES = {
    **dict.fromkeys(("model", "pretrained", "revision", "subfolder", "peft", "backend"), "string"),
    "thinking": "boolean",
    "forbid_reflection": "bool",
    "force_wait": "int64",
}
TRACE_TYPES = {
    "model": "str",
    "task": "str",
    "level": "Int64",
    "id": "str",
    "repeat": "int64",
    "puzzle": "str",
    "correct": "boolean",
    "verdict": "string",
    "cut_off": "boolean",
    "no_answer": "boolean",
    "reasoning_stripped": "bool",
    "budget": "Int64",
    "sampling": "string",
    "graded_by": "string",
    "n_chars": "int64",
    "n_tokens": "Int64",
    "n_sentences": "int64",
    **dict.fromkeys(("aha_opener_rate", "reflection_rate", "prob", "rasm"), "float64"),
    "score_source": "string",
    **dict.fromkeys(("language_mixing", "language_repetition", "path_repetition"), "boolean"),
    **dict.fromkeys(("mixing_onset", "mixing_characters", "loop_onset", "loop_period"), "Int64"),
    **dict.fromkeys(("loop_repeats", "wasted_share"), "float64"),
    "n_candidates": "Int64",
    "first_correct_at": "Int64",
    "share_after_first_correct": "float64",
    **dict.fromkeys(("reflections_fixed", "reflections_broke", "reflections_unchanged"), "Int64"),
}
# Each column's type, and its value in a response that lacks it.
SENTENCE_COLUMNS: dict[str, tuple[type, object]] = {
    **dict.fromkeys(("start", "end", "head_end"), (np.int32, -1)),
    **dict.fromkeys(("opener", "first_token"), (object, None)),
    **dict.fromkeys(("prob", "logprob", "entropy", "p_aha", "p_reasoning", "rasm"), (np.float32, np.nan)),
    **dict.fromkeys(("starts_with_word", "aha_opener", "reflection"), (bool, False)),
    **dict.fromkeys(("thinking", "before_loop", "forced"), (bool, False)),
}


def model_frame(runs: Iterable[Run]) -> pd.DataFrame:
    rows = [
        {"forbid_reflection": False, "force_wait": 0}
        | run.settings
        | (vars(run.checkpoint) if run.checkpoint else {})
        | {"model": run.name}
        for run in runs
    ]
    return _typed(rows, MODEL_TYPES)


def trace_frame(measurements: Sequence[Measurement]) -> pd.DataFrame:
    return _typed([measurement.row for measurement in measurements], TRACE_TYPES)


def response_frame(traces: Sequence[Trace]) -> pd.DataFrame:
    def prompt(trace: Trace) -> str | None:
        chat = "\n\n".join(f"{message['role']}: {message['content']}" for message in trace.messages or ())
        return trace.prompt or chat or None

    # As Python objects, the texts are shared with the traces and not copied.
    columns = {"prompt": list(map(prompt, traces)), "response": [trace.response for trace in traces]}
    return pd.DataFrame(columns, dtype=object)


def sentence_frame(traces: pd.DataFrame, measurements: Sequence[Measurement]) -> pd.DataFrame:
    """Empties the measurements column by column, so that a large study is never in memory twice."""
    counts = traces["n_sentences"].to_numpy()
    owner = np.repeat(np.arange(len(traces), dtype=np.int32), counts)
    columns: dict[str, Any] = {"trace": owner}
    labels = {"model": "category", "task": "category", "level": "Int64", "id": "category", "repeat": "int32"}
    columns |= {name: traces[name].astype(kind).array.take(owner) for name, kind in labels.items()}
    for name, (kind, blank) in SENTENCE_COLUMNS.items():
        values: np.ndarray = np.full(len(owner), blank, dtype=kind)
        for measurement, end, count in zip(measurements, counts.cumsum(), counts, strict=True):
            if name in measurement.sentences:
                values[end - count : end] = measurement.sentences.pop(name)
        if kind is object:
            codes, words = pd.factorize(values)
            columns[name] = pd.Categorical.from_codes(codes, pd.Index(words, dtype="str"))
        else:
            columns[name] = values
    return pd.DataFrame(columns, copy=False)


def _typed(rows: list[dict[str, Any]], types: dict[str, str]) -> pd.DataFrame:
    return pd.DataFrame(
        {name: pd.Series([row.get(name) for row in rows], dtype=kind) for name, kind in types.items()}
    )
