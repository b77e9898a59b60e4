"""The paper's claims about an aha model and its no-aha counterpart, as conditions on the data."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from analyzer.stats.aggregates import Metric
from analyzer.stats.evidence import Evidence
from analyzer.stats.intervals import Interval
from analyzer.stats.rasm import FloatArray
from analyzer.stats.samples import BoolArray

N_CLAIMS = 18
LAST_EASY_LEVEL = 5  # where §3.3 has the two models' language repetition change places

ABOVE_ZERO, BELOW_ZERO = 1, -1
CHANGE = "aha minus no-aha"
# About half of an instruct model's sentences start with markup, where RASM is a ratio of tails.
RASM_SCOPES = {"rasm": "", "rasm_word": ", on sentences that start with a word"}


@dataclass(frozen=True)
class Condition:
    effect: str
    found: Interval
    side: int


@dataclass(frozen=True)
class Claim:
    section: str
    text: str
    needs: str
    conditions: Sequence[Condition]  # all must hold
    contrast: Interval  # aha minus no-aha, in the quantity that the claim is about
    needs_equal_sampling: bool = False  # the temperature alone moves probabilities, mixing and loops


def paper_claims(
    pair: Evidence, metrics: Mapping[str, Metric], depth: tuple[Interval, Interval]
) -> list[Claim]:
    """`depth` holds the no-aha and the aha model's trend in silhouette."""
    openers = pair.change(metrics["aha_opener_rate"])
    more_openers = Condition(f"share of sentences, {CHANGE}", openers, ABOVE_ZERO)
    return [
        Claim("3.1", "More anthropomorphic openers", "sentences", [more_openers], openers),
        *_uncertainty(pair, metrics),
        *_collapse(pair, metrics),
        *_rasm_mean(pair, metrics),
        *_rasm_shape(pair, metrics),
        _blurring(*depth),
    ]


def _comparison(section: str, text: str, needs: str, effect: str, change: Interval, side: int) -> Claim:
    conditions = [Condition(f"{effect}, {CHANGE}", change, side)]
    return Claim(section, text, needs, conditions, change, needs_equal_sampling=True)


def _uncertainty(pair: Evidence, metrics: Mapping[str, Metric]) -> Iterator[Claim]:
    change = pair.change(metrics["prob"])
    yield _comparison("3.2", "Lower sentence probability", "token scores", "probability", change, BELOW_ZERO)

    no_aha, aha = pair.values(metrics["reflective_gap"])
    yield Claim(
        "3.2",
        "Reflective sentences are less probable than others",
        "token scores and reflective sentences",
        [Condition("probability, reflective minus other sentences", pair.mean(aha), BELOW_ZERO)],
        pair.mean(aha - no_aha),
    )

    no_aha, aha = pair.values(metrics["prob"])
    for task, name, verb, side in (
        ("kk", "K&K", "rises", ABOVE_ZERO),
        ("countdown", "Countdown", "falls", BELOW_ZERO),
    ):
        yield Claim(
            "3.2",
            f"Probability {verb} with n on {name}",
            f"token scores on {name} at two levels",
            [Condition("probability per level", pair.slope(aha, pair.task == task), side)],
            pair.slope(aha - no_aha, pair.task == task),
        )

    no_aha, aha = pair.values(metrics["prob_drift"])
    countdown = pair.task == "countdown"
    yield Claim(
        "3.2",
        "Probability rises within a Countdown response",
        "token scores on Countdown",
        [Condition("probability, a response's end minus its start", pair.mean(aha, countdown), ABOVE_ZERO)],
        pair.mean(aha - no_aha, countdown),
    )


def _collapse(pair: Evidence, metrics: Mapping[str, Metric]) -> Iterator[Claim]:
    no_aha, aha = pair.values(metrics["collapse"])
    yield Claim(
        "3.3",
        "Collapse rises with n in both models",
        "two levels",
        [
            Condition("collapse rate per level, aha model", pair.slope(aha, span=1), ABOVE_ZERO),
            Condition("collapse rate per level, no-aha model", pair.slope(no_aha, span=1), ABOVE_ZERO),
        ],
        pair.slope(aha - no_aha, span=2),
    )
    for name in ("language_mixing", "path_repetition"):
        text = f"Less {name.replace('_', ' ')}"
        yield _comparison("3.3", text, "whole responses", "rate", pair.change(metrics[name]), BELOW_ZERO)
    for amount, where, among, side in (
        ("More", "up to", pair.level <= LAST_EASY_LEVEL, ABOVE_ZERO),
        ("Less", "above", pair.level > LAST_EASY_LEVEL, BELOW_ZERO),
    ):
        levels = f"{where} n = {LAST_EASY_LEVEL}"
        change = pair.change(metrics["language_repetition"], among)
        yield _comparison(
            "3.3", f"{amount} language repetition {levels}", f"levels {levels}", "rate", change, side
        )


def _rasm_mean(pair: Evidence, metrics: Mapping[str, Metric]) -> Iterator[Claim]:
    rising, negative, faster, crossing = [], [], [], []
    for name, scope in RASM_SCOPES.items():
        no_aha, aha = pair.values(metrics[name])
        rising += [
            Condition(f"RASM per level, aha model{scope}", pair.slope(aha), ABOVE_ZERO),
            Condition(f"RASM per level, no-aha model{scope}", pair.slope(no_aha), ABOVE_ZERO),
        ]
        negative += _below_zero_everywhere(pair, no_aha, f", no-aha model{scope}")
        faster += [
            Condition(f"RASM per level, {CHANGE}{scope}", pair.slope(aha - no_aha), ABOVE_ZERO),
            rising[-2],
        ]
        crossing += _crossing_zero(pair, aha, scope) or [Condition("", Interval(), ABOVE_ZERO)]
    needs = "token scores at two levels"
    steeper, higher = faster[0].found, pair.change(metrics["rasm"])
    yield Claim("4.1", "Mean RASM rises with n in both models", needs, rising, steeper)
    yield Claim("4.1", "The no-aha model's mean RASM stays below 0", "token scores", negative, higher)
    yield Claim("4.1", "Mean RASM rises faster than in the no-aha model", needs, faster, steeper)
    yield Claim("4.1", "Mean RASM crosses 0 as n rises", needs, crossing, higher)


def _below_zero_everywhere(pair: Evidence, rasm: FloatArray, whose: str) -> list[Condition]:
    """Task by task, since tasks lie far apart, and one's low values would hide another's high ones."""
    places: dict[str, BoolArray | bool] = {"": True}
    for task, levels in pair.cells(rasm).items():
        places[f" on {task}"] = pair.task == task
        places |= {f" on {task} at n = {level:g}": among for level, among in levels.items()}
    return [
        Condition(f"mean RASM{at}{whose}", pair.mean(rasm, among), BELOW_ZERO) for at, among in places.items()
    ]


def _crossing_zero(pair: Evidence, rasm: FloatArray, scope: str) -> list[Condition]:
    return [
        Condition(f"mean RASM on {task} at n = {level:g}{scope}", pair.mean(rasm, levels[level]), side)
        for task, levels in pair.cells(rasm).items()
        if len(levels) > 1
        for level, side in ((max(levels), ABOVE_ZERO), (min(levels), BELOW_ZERO))
    ]


def _rasm_shape(pair: Evidence, metrics: Mapping[str, Metric]) -> Iterator[Claim]:
    bimodal, symmetric, contrasts = [], [], []
    for name, scope in RASM_SCOPES.items():
        pooled = metrics[f"{name}_pooled"]
        bimodal.append(
            Condition(f"bimodality coefficient, {CHANGE}{scope}", pair.more_bimodal(pooled), ABOVE_ZERO)
        )
        change, contrast = pair.skewness_change(pooled)
        symmetric.append(
            Condition(f"size of the skewness, harder minus easier levels{scope}", change, BELOW_ZERO)
        )
        contrasts.append(contrast)
    yield Claim("4.1", "RASM's bimodality coefficient is higher", "token scores", bimodal, bimodal[0].found)
    yield Claim(
        "4.1",
        "RASM's skewness moves towards 0 as n rises",
        "token scores at two levels",
        symmetric,
        contrasts[0],
    )


def _blurring(no_aha: Interval, aha: Interval) -> Claim:
    effect = "fitted silhouette, last layer minus first"
    return Claim(
        "4.2",
        "Difficulty blurs with depth, while it sharpens in the no-aha model",
        "both models' hidden states at the same two levels or more",
        [
            Condition(f"{effect}, aha model", aha, BELOW_ZERO),
            Condition(f"{effect}, no-aha model", no_aha, ABOVE_ZERO),
        ],
        Interval(aha.value - no_aha.value, aha.low - no_aha.high, aha.high - no_aha.low),
    )
