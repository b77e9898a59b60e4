"""Everything that is measured on a single response. The harness's results table comes from here too."""

import sys
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from analyzer.text.answers import trace_answers
from analyzer.text.collapse import Collapse
from analyzer.text.measure import measure_text
from analyzer.text.word_lists import WordLists
from analyzer.trace import Trace
from analyzer.uncertainty import sentence_scores
from lm_eval_tasks.thinking import ThinkTags

# What a trace passes on to its row as it is.
GIVEN = (
    *("model", "task", "level", "id", "repeat", "puzzle", "correct", "verdict", "cut_off"),
    *("reasoning_stripped", "budget", "sampling", "graded_by"),
)


@dataclass(frozen=True)
class Measurement:
    """A row of `traces` and columns of `sentences`. What could not be measured is None or left out."""

    row: dict[str, Any]
    sentences: dict[str, NDArray[Any]]


def measure(trace: Trace, words: WordLists, tags: ThinkTags) -> Measurement:
    text = measure_text(
        trace.response,
        prompt=trace.prompt or "\n".join(message["content"] for message in trace.messages or ()) or None,
        thinking_open=trace.thinking_open,
        cut_off=trace.cut_off,
        words=words,
        tags=tags,
    )
    loop = text.collapse.loop
    sentences: dict[str, NDArray[Any]] = {
        "start": text.starts,
        "end": text.ends,
        "opener": np.array([opener and sys.intern(opener) for opener in text.openers], dtype=object),
        "starts_with_word": text.starts_with_word,
        "thinking": text.thinking,
        "before_loop": text.starts < (loop.onset if loop else len(trace.response)),
        "aha_opener": text.aha_opener,
        "reflection": text.reflection,
        "forced": np.zeros(len(text.starts), bool),
    }
    if trace.scores is not None:
        sentences |= sentence_scores(trace.response, text, trace.scores)
        if trace.word_lists != words.fingerprint:
            del sentences["p_aha"], sentences["p_reasoning"], sentences["rasm"]

    row = {name: getattr(trace, name) for name in GIVEN} | {
        "no_answer": None if trace.verdict is None else trace.verdict == "missing",
        "n_chars": len(trace.response),
        "n_tokens": None if trace.scores is None else len(trace.scores.ids),
        "score_source": None if trace.scores is None else trace.score_source,
        "n_sentences": len(text.starts),
    }
    if not trace.reasoning_stripped:
        own = ~sentences["forced"]
        means = {
            "aha_opener_rate": "aha_opener",
            "reflection_rate": "reflection",
            "prob": "prob",
            "rasm": "rasm",
        }
        row |= {name: _mean(sentences[column][own]) for name, column in means.items() if column in sentences}
        row |= _collapse_columns(text.collapse)
        if trace.doc is not None:
            # A forced "Wait" is a reflection like any other in what it does to the answer.
            reflections = text.starts[text.reflection].tolist()
            row |= vars(trace_answers(trace.task, trace.doc, trace.response, reflections))
    return Measurement(row, sentences)


def _mean(values: NDArray[Any]) -> float | None:
    known = values[~np.isnan(values)]
    return float(known.mean(dtype=np.float64)) if len(known) else None


def _collapse_columns(collapse: Collapse) -> dict[str, Any]:
    mixing, loop = collapse.mixing, collapse.loop
    return {
        "language_mixing": mixing is not None,
        "language_repetition": collapse.repetition is not None,
        "path_repetition": collapse.path is not None,
        "mixing_onset": mixing and mixing.onset,
        "mixing_characters": mixing.characters if mixing else 0,
        "loop_onset": loop and loop.onset,
        "loop_period": loop and loop.period,
        "loop_repeats": loop and loop.repeats,
        "wasted_share": loop.wasted_share if loop else 0.0,
    }
