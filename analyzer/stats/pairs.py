"""Which models are compared with which."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import pandas as pd

from analyzer.errors import AhaError
from analyzer.stats.aggregates import table

# Each aha model's no-aha counterparts: the paper's (Figure 2), then general models of the same size.
COUNTERPARTS = {
    "deepseek-r1-distill-qwen-1.5b": ("qwen2.5-math-1.5b-instruct", "qwen2.5-1.5b-instruct"),
    "deepseek-r1-distill-qwen-7b": ("qwen2.5-math-7b-instruct", "qwen2.5-7b-instruct"),
    "deepseek-r1-distill-llama-8b": ("llama-3.1-8b-instruct", "meta-llama-3.1-8b-instruct"),
    "deepseek-r1-distill-qwen-14b": ("qwen2.5-14b-instruct",),
    "deepseek-r1-distill-qwen-32b": ("qwen2.5-32b-instruct",),
    "deepseek-r1-distill-llama-70b": ("llama-3.3-70b-instruct",),
}

SETTINGS_SUFFIX = re.compile(r" \[([^\[\]]*)\]$")
HUB_SNAPSHOT = re.compile(r"[/\\]snapshots[/\\][0-9a-f]+$")
# Folder names spell org/name as org__name (the harness) or models--org--name (the hub's cache).
ORGANISATION_END = re.compile(r"[/\\]|__|--")


@dataclass(frozen=True)
class _Model:
    name: str
    weights: tuple[str, str | None]  # path and revision
    thinking: bool | None
    intervened: bool
    tasks: frozenset[str]

    @property
    def settings(self) -> set[str]:
        suffix = SETTINGS_SUFFIX.search(self.name)
        return set(suffix[1].split(", ")) if suffix else set()


def find_pairs(models: pd.DataFrame, traces: pd.DataFrame, given: Sequence[tuple[str, str]]) -> pd.DataFrame:
    """The user's (no-aha, aha) pairs, then those found by name and settings that share a task."""
    known = list(_describe(models, traces))
    kinds = {}
    for baseline, model in given:
        kinds[_resolve(baseline, known), _resolve(model, known)] = "aha"
    for candidate in known:
        for name in _baselines(candidate, known):
            kinds.setdefault((name, candidate.name), "intervention" if candidate.intervened else "aha")
    return table([(*pair, kind) for pair, kind in kinds.items()], ["baseline", "model", "kind"])


def _describe(models: pd.DataFrame, traces: pd.DataFrame) -> Iterator[_Model]:
    tasks = traces.groupby("model", observed=True)["task"].unique()
    for row in models.astype(object).where(models.notna(), None).to_dict("records"):
        yield _Model(
            name=row["model"],
            weights=(row["pretrained"] or SETTINGS_SUFFIX.sub("", row["model"]), row["revision"]),
            thinking=None if row["thinking"] is None else bool(row["thinking"]),
            intervened=bool(row["forbid_reflection"] or row["force_wait"]),
            tasks=frozenset(tasks.get(row["model"], ())),
        )


def _baselines(model: _Model, known: Sequence[_Model]) -> Iterator[str]:
    plain = [other for other in known if not other.intervened and other.tasks & model.tasks]
    same_weights = [other for other in plain if other.weights == model.weights]
    if model.intervened:
        yield from _closest(model, [m for m in same_weights if {m.thinking, model.thinking} != {True, False}])
        return
    if model.thinking:
        yield from _closest(model, [other for other in same_weights if other.thinking is False])
    for counterpart in COUNTERPARTS.get(_short_name(model.weights[0]), ()):
        yield from _closest(model, [other for other in plain if _short_name(other.weights[0]) == counterpart])


def _closest(model: _Model, candidates: Sequence[_Model]) -> list[str]:
    """Of several runs of a baseline, those whose settings differ least from the model's."""
    distances = {other.name: len(other.settings ^ model.settings) for other in candidates}
    return [name for name, distance in distances.items() if distance == min(distances.values())]


def _short_name(name: str) -> str:
    """Without case and organisation."""
    return ORGANISATION_END.split(HUB_SNAPSHOT.sub("", name.rstrip("/\\")))[-1].casefold()


def _resolve(wanted: str, known: Sequence[_Model]) -> str:
    """The one model that a name means, by the strictest reading that matches any."""
    readings: list[Callable[[_Model], bool]] = [
        lambda model: model.name == wanted,
        lambda model: model.name.casefold() == wanted.casefold(),
        lambda model: _short_name(model.name) == _short_name(wanted),
        lambda model: _short_name(model.weights[0]) == _short_name(wanted),
    ]
    for matches in readings:
        names = [model.name for model in known if matches(model)]
        if len(names) == 1:
            return names[0]
        if names:
            raise AhaError(f"--pair: {wanted!r} fits several models. Give one of {_listed(names)} in full.")
    names = [model.name for model in known]
    raise AhaError(f"--pair: no model is called {wanted!r}. The logs have {_listed(names)}.")


def _listed(names: Sequence[str]) -> str:
    return ", ".join(map(repr, names))
