"""Simulated studies with readable responses, for the report to show."""

import numpy as np
import pandas as pd

from analyzer.stats.latent import analyze_states, empty_tables
from analyzer.stats.tables import compute_tables
from analyzer.study import Study
from analyzer.text.word_lists import PAPER_LISTS
from tests.analyzer.stats.simulation import SENTENCE, Behaviour, hidden_states, simulate

NO_AHA = Behaviour(accuracy=0.4, aha_rate=0.05, prob=0.84, rasm=-2.0, rasm_trend=0.5, collapse_trend=0.2)
AHA = Behaviour(
    aha_rate=0.3, prob_trend_kk=0.05, prob_drift=0.08, reflection_dip=0.2, rasm_trend=2.5, rasm_gap=6.0
)
PLAIN = ["So", "Therefore", "The", "If", "This", "First", "Then", "Since", "Thus", "Next", "Now", "We"]
ANTHROPOMORPHIC = ["Let", "Okay", "I", "Alright"]
REFLECTING = ["Wait", "Hmm", "Maybe", "Alternatively"]
FILLER = (
    "if Ella is a knight then Max lies and 25 × 4 − 17 makes 83 which is not the target we need here " * 3
)

MARKED_UP_NAME = '=_<img src=x onerror="alert(1)">$\\frac{$|[red]中🙂\x1b[2J'
MARKUP = "</script><script>alert(1)</script><!-- $\\frac{$ {{ 7*7 }} [bold]x[/] \x1b]0;title\x07 中文"
EMOJI = "<think>\nSmile 🙂🙂 first. Wait, that is 𝑥 again. So it holds.\n</think>\n\nThe answer is 4."
LEAD_IN, LOOP = "Let me count 🙂 them all first.\n", "I must check the sum once more. "


def simulated_parts(behaviours, *, width=60, layers=0, per_level=6, **design):
    """The arguments of `compute_tables` and `latent`, with sentences of `width` characters."""
    parts = simulate(behaviours, **design)
    traces, sentences = parts["traces"], parts["sentences"]
    rng = np.random.default_rng(0)
    for column in ("start", "end", "head_end"):
        sentences[column] = sentences[column] // SENTENCE * width
    sentences["head_end"] += 20

    words = [*REFLECTING, *ANTHROPOMORPHIC, *PLAIN]
    rank = rng.geometric(0.3, len(sentences))
    codes = np.select(
        [sentences["reflection"], sentences["aha_opener"]], [rank % 4, 4 + rank % 4], 8 + rank % 12
    )
    sentences["opener"] = sentences["first_token"] = pd.Categorical.from_codes(codes, words)
    count = traces["n_sentences"].to_numpy()
    sentences["thinking"] = sentences["start"] < (count[sentences["trace"]] - 2) * width
    lines = np.array(
        [
            [f"{word} {FILLER[3 * k :].strip()}"[: width - 2] + (". " if k % 4 else ".\n") for k in range(12)]
            for word in words
        ],
        dtype=object,
    )[codes, rng.integers(12, size=len(codes))]
    texts = ["".join(part) for part in np.split(lines, count.cumsum()[:-1])]
    parts["responses"] = pd.DataFrame(
        {"prompt": "Who is a knight? Puzzle " + traces["puzzle"], "response": texts}
    )

    looping = (traces["language_repetition"] | traces["path_repetition"]).to_numpy(bool)
    mixing = traces["language_mixing"].to_numpy(bool)
    means = sentences.groupby("trace")[["prob", "rasm", "reflection", "aha_opener"]].mean().astype(float)

    def where(known, values):
        return pd.Series(values, traces.index).where(known).astype("Int64")

    parts["traces"] = traces.assign(
        n_chars=count * width,
        verdict=None,
        prob=means["prob"],
        rasm=means["rasm"],
        reflection_rate=means["reflection"],
        aha_opener_rate=means["aha_opener"],
        mixing_onset=where(mixing, width),
        mixing_characters=where(mixing, 12),
        loop_onset=where(looping, count // 2 * width),
        loop_period=where(looping, width),
        loop_repeats=np.where(looping, count - count // 2, np.nan),
        wasted_share=np.where(looping, 0.4, 0.0),
        n_candidates=where(count > 0, 3),
        first_correct_at=where(traces["correct"], count // 3 * width),
        share_after_first_correct=np.where(traces["correct"], 1 - count // 3 / count, np.nan),
        **{
            f"reflections_{name}": where(count > 0, rng.poisson(1, len(count)))
            for name in ("fixed", "broke", "unchanged")
        },
    )
    parts["latent"], _ = empty_tables()
    if layers:
        levels = sorted(traces["level"].unique())
        found = [
            analyze_states(
                name,
                *hidden_states(seed, np.linspace(3, seed % 2, layers), per_level=per_level, levels=levels),
            )
            for seed, name in enumerate(behaviours)
        ]
        parts["latent"], parts["projections"] = (
            pd.concat(frames, ignore_index=True) for frames in zip(*found, strict=True)
        )
    return parts


def study_of(parts, pairs=(), notices=(), skipped=()):
    manifest = {"notices": list(notices), "skipped": list(skipped), "versions": {"aha-eval": "0.1.0"}}
    manifest["word_lists"] = vars(PAPER_LISTS)
    given = {name: part for name, part in parts.items() if name != "latent"}
    return Study(**parts, **compute_tables(**given, pairs=pairs), manifest=manifest)


def written_rows():
    """Traces 0 to 3 are the model "thinker", 4 to 6 are "plain", and 7 has the marked-up name."""
    answers = {
        "thinker": [
            (EMOJI, True),
            (LEAD_IN + LOOP * 200, False),
            ("Hmm. A needle (a+b).", True),
            ("Yes.", True),
        ],
        "plain": [("It is 5.", False), ("It is 7.", True), ("", False)],
        MARKED_UP_NAME: [(MARKUP, None)],
    }
    return [
        {
            "model": model,
            "task": "sums",
            "level": 3 + index // 2,
            "id": index,
            "prompt": f"Question <b>{index}</b>",
            "response": response,
            "correct": correct,
        }
        for model, pairs in answers.items()
        for index, (response, correct) in enumerate(pairs)
    ]
