"""Which models are compared with which."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import pandas as pd

from analyzer.model_names import SETTINGS_SUFFIX, short_name
from analyzer.stats.typed import table

# Each aha model's no-aha counterparts: the paper's (Figure 2), then general models of the same size.
COUNTERPARTS = {
    "deepseek-r1-distill-qwen-1.5b": ("qwen2.5-math-1.5b-instruct", "qwen2.5-1.5b-instruct"),
    "deepseek-r1-distill-qwen-7b": ("qwen2.5-math-7b-instruct", "qwen2.5-7b-instruct"),
    "deepseek-r1-distill-llama-8b": ("llama-3.1-8b-instruct", "meta-llama-3.1-8b-instruct"),
    "deepseek-r1-distill-qwen-14b": ("qwen2.5-14b-instruct",),
    "deepseek-r1-distill-qwen-32b": ("qwen2.5-32b-instruct",),
    "deepseek-r1-distill-llama-70b": ("llama-3.3-70b-instruct",),
}


@dataclass(frozen=True)
class _Model:
    name: str
    path: str
    variant: tuple[str | None, ...]  # revision, subfolder and adapter
    adapted: bool
    thinking: bool | None
    intervened: bool
    tasks: frozenset[str]
    samplings: frozenset[str]
    budgets: frozenset[int]

    @property
    def settings(self) -> set[str]:
        suffix = SETTINGS_SUFFIX.search(self.name)
        return set(suffix[1].split(", ")) if suffix else set()


def find_pairs(models: pd.DataFrame, traces: pd.DataFrame, given: Sequence[tuple[str, str]]) -> pd.DataFrame:
    """The user's (no-aha, aha) pairs, then those found by name and settings that share a task."""
    known = list(_describe(models, traces))
    kinds = dict.fromkeys(given, "aha")
    for candidate in known:
        for name in _baselines(candidate, known):
            kinds.setdefault((name, candidate.name), "intervention" if candidate.intervened else "aha")
    return table([(*pair, kind) for pair, kind in kinds.items()], ["baseline", "model", "kind"])


def _describe(models: pd.DataFrame, traces: pd.DataFrame) -> Iterator[_Model]:
    by_model = traces.groupby("model", observed=True)
    tasks, samplings, budgets = (by_model[column].unique() for column in ("task", "sampling", "budget"))
    for row in models.astype(object).where(models.notna(), None).to_dict("records"):
        yield _Model(
            name=row["model"],
            path=row["pretrained"] or SETTINGS_SUFFIX.sub("", row["model"]),
            variant=(row["revision"], row["subfolder"], row["peft"]),
            adapted=bool(row["peft"]),
            thinking=None if row["thinking"] is None else bool(row["thinking"]),
            intervened=bool(row["forbid_reflection"] or row["force_wait"]),
            tasks=frozenset(tasks.get(row["model"], ())),
            samplings=frozenset(filter(pd.notna, samplings.get(row["model"], ()))),
            budgets=frozenset(filter(pd.notna, budgets.get(row["model"], ()))),
        )


def _baselines(model: _Model, known: Sequence[_Model]) -> Iterator[str]:
    plain = [other for other in known if not other.intervened and other.tasks & model.tasks]
    same_weights = [other for other in plain if (other.path, other.variant) == (model.path, model.variant)]
    if model.intervened:
        yield from _closest(model, [m for m in same_weights if {m.thinking, model.thinking} != {True, False}])
        return
    if model.thinking:
        yield from _closest(model, [other for other in same_weights if other.thinking is False])
    # An adapter makes another model of the one under it, and may be what teaches it to reflect.
    for counterpart in () if model.adapted else COUNTERPARTS.get(short_name(model.path), ()):
        yield from _closest(model, [m for m in plain if not m.adapted and short_name(m.path) == counterpart])


def _closest(model: _Model, candidates: Sequence[_Model]) -> list[str]:
    """Of several runs of a baseline, those whose settings differ least from the model's."""
    distances = {
        other.name: (
            len(other.samplings ^ model.samplings),
            len(other.budgets ^ model.budgets),
            len(other.settings ^ model.settings),
        )
        for other in candidates
    }
    return [name for name, distance in distances.items() if distance == min(distances.values())]
