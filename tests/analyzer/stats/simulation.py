"""Simulated studies whose truth is known: sentences share their response's and their puzzle's luck."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from analyzer.stats.latent import empty_tables
from analyzer.stats.tables import compute_tables

SENTENCE = 10  # characters


@dataclass(frozen=True)
class Behaviour:
    """Each `*_trend` is the change from the easiest level to the hardest."""

    accuracy: float = 0.6
    aha_rate: float = 0.2
    prob: float = 0.75
    prob_trend_kk: float = 0.0
    prob_trend_countdown: float = 0.0
    prob_drift: float = 0.0  # from the start of a response to its end
    reflection_dip: float = 0.0
    rasm: float = -1.0
    rasm_trend: float = 0.0
    rasm_gap: float = 0.0  # between two modes
    upper_mode: tuple[float, float] = (0.5, 0.5)  # its share at the easiest and the hardest level
    markup_rasm_trend: float = 0.0  # in the sentences that do not start with a word
    mixing: float = 0.05
    path: float = 0.05
    collapse_trend: float = 0.0
    repetition: tuple[float, float] = (0.05, 0.05)  # up to level 5, and above


def simulate(
    behaviours, *, seed=0, puzzles=10, levels=(3, 5, 7, 10), tasks=("kk", "countdown"), repeats=1, length=20
):
    """The keyword arguments of `compute_tables`, for a mapping of model names to behaviours."""
    rng = np.random.default_rng(seed)
    keys = pd.MultiIndex.from_product([tasks, levels, range(puzzles)], names=["task", "level", "id"])
    cells = keys.to_frame(index=False).astype({"level": "Int64", "id": str})
    cells["puzzle"] = cells["level"].astype(str).fillna("") + "/" + cells["id"]
    cells["luck"] = rng.standard_normal(len(cells))
    cells = pd.concat([cells.assign(repeat=repeat) for repeat in range(repeats)], ignore_index=True)
    parts = [_respond(rng, cells.assign(model=name), how, length) for name, how in behaviours.items()]
    for index, (_, sentences) in enumerate(parts):
        sentences["trace"] += index * len(cells)
    traces, sentences = (pd.concat(frames, ignore_index=True) for frames in zip(*parts, strict=True))
    texts = [
        "".join(f"{t % 1000:03}-{i:04}. " for i in range(n)) for t, n in enumerate(traces["n_sentences"])
    ]
    _, projections = empty_tables()
    return {
        "models": models_table(list(behaviours)),
        "traces": traces,
        "responses": pd.DataFrame({"prompt": None, "response": texts}),
        "sentences": sentences,
        "projections": projections,
    }


def models_table(names, **columns):
    defaults = {
        "pretrained": None,
        "revision": None,
        "subfolder": None,
        "peft": None,
        "thinking": None,
        "forbid_reflection": False,
        "force_wait": 0,
    }
    return pd.DataFrame({"model": names, **defaults, **columns}).astype({"thinking": "boolean"})


def tables_of(study, pairs=()):
    return compute_tables(**study, pairs=pairs)


def _respond(rng, traces, how, length):
    n = len(traces)
    level = traces["level"].to_numpy(float, na_value=3)
    hardness = (level - 3) / 7
    luck = (traces.pop("luck").to_numpy() + rng.standard_normal(n)) / np.sqrt(2)
    counts = 4 + rng.poisson(length * rng.gamma(3, 1 / 3, n))

    def flags(chance):
        return pd.array(rng.random(n) < chance, dtype="boolean")

    unknown = pd.array([None] * n, dtype="Int64")
    traces = traces.assign(
        correct=flags(how.accuracy + 0.3 * np.tanh(luck)),
        cut_off=flags(0.1),
        no_answer=flags(0.1),
        reasoning_stripped=False,
        budget=pd.array([1024] * n, dtype="Int64"),
        sampling="temperature=0.6",
        graded_by=None,
        n_chars=counts * SENTENCE,
        n_tokens=pd.array(counts * 3, dtype="Int64"),
        n_sentences=counts,
        language_mixing=flags(how.mixing),
        language_repetition=flags(np.where(level <= 5, *how.repetition)),
        path_repetition=flags(how.path + how.collapse_trend * hardness),
        wasted_share=0.0,
        n_candidates=unknown,
        first_correct_at=unknown,
        reflections_fixed=unknown,
        reflections_broke=unknown,
        reflections_unchanged=unknown,
        share_after_first_correct=np.nan,
    )

    trace = np.repeat(np.arange(n, dtype=np.int32), counts)
    size = len(trace)
    index = np.arange(size) - np.repeat(counts.cumsum() - counts, counts)
    hard, lucky = hardness[trace], luck[trace]
    aha = rng.random(size) < how.aha_rate * (1 + 0.8 * np.tanh(lucky))
    reflection = aha & (rng.random(size) < 0.5)
    on_word = aha | (rng.random(size) < 0.6)
    prob_trend = np.where(traces["task"] == "kk", how.prob_trend_kk, how.prob_trend_countdown)[trace]
    prob = how.prob + 0.04 * np.tanh(lucky) + rng.uniform(-0.1, 0.1, size) + prob_trend * hard
    prob += how.prob_drift * ((index + 0.5) / counts[trace] - 0.5) - how.reflection_dip * reflection
    upper = np.interp(hard, (0, 1), how.upper_mode)
    rasm = how.rasm + 0.7 * lucky + rng.standard_normal(size) + how.rasm_trend * hard
    rasm += how.rasm_gap * ((rng.random(size) < upper) - upper) + how.markup_rasm_trend * hard * ~on_word
    opener = pd.Categorical.from_codes(
        np.select([reflection, aha, on_word], [0, 1, 2], -1), ["Wait", "Let", "So"]
    )
    scores = {"prob": prob, "logprob": prob - 1, "entropy": 1 - prob, "rasm": rasm}
    scores |= {"p_aha": np.full(size, 0.1), "p_reasoning": prob / 4}
    sentences = pd.DataFrame(
        {
            "trace": trace,
            "start": (index * SENTENCE).astype(np.int32),
            "end": ((index + 1) * SENTENCE).astype(np.int32),
            "head_end": (index * SENTENCE + 8).astype(np.int32),
            "opener": opener,
            "first_token": opener,
            "starts_with_word": on_word,
            "before_loop": True,
            "aha_opener": aha,
            "reflection": reflection,
            "forced": False,
            **{name: values.astype(np.float32) for name, values in scores.items()},
        }
    )
    return traces, sentences


def hidden_states(seed, strengths, *, per_level=25, levels=(3, 5, 7, 10), rival=0.0, width=24):
    """The arguments of `analyze_states` after the name.

    The task is on one axis, and the level on a second with the given strength at each layer. `rival` is
    the spread along a third that has nothing to do with either.
    """
    rng = np.random.default_rng(seed)
    tasks = np.repeat(["countdown", "kk"], per_level * len(levels))
    level = np.tile(np.repeat(levels, per_level), 2)
    n = len(level)
    states = 0.1 * rng.standard_normal((n, len(strengths) + 1, width))
    states[:, 1:, 0] += 20 * (tasks == "kk")[:, None]
    states[:, 1:, 1] += np.outer((level - level.mean()) / level.std(), strengths) + rng.standard_normal(
        (n, 1)
    )
    states[:, 1:, 2] += rival * rng.standard_normal((n, len(strengths)))
    states[:, 0] = 0.3
    return states.astype(np.float32), tasks, level, 10 * level + rng.integers(10, size=n)
