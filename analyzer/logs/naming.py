"""Which runs are one model, and names that tell the others apart."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, count
from typing import Any

from analyzer.logs.log_file import Settings, Source
from analyzer.trace import Run

RunKey = tuple[str, tuple[str, ...]]

# Our tasks share their settings, and the model passes need them to build the same prompts.
OUR_TASKS = "aha"
_INTERVENTIONS = ("forbid_reflection", "force_wait")
# Where several settings differ, the first of these names the runs; any other comes after them.
_MOST_TELLING = ("revision", "subfolder", "thinking", *_INTERVENTIONS, "template", "temperature", "backend")


def run_key(source: Source) -> RunKey:
    return source.model, source.origin


def name_runs(sources: Iterable[Source]) -> dict[RunKey, Run]:
    """The `Run` of every source, in order of appearance."""
    runs: dict[RunKey, Source] = {}
    for source in sources:
        key = run_key(source)
        runs[key] = _joined(runs[key], source) if key in runs else source
    by_model = defaultdict(list)
    for run in runs.values():
        by_model[run.model].append(run)

    named: dict[RunKey, Run] = {}
    taken: set[str] = set()
    for namesakes in by_model.values():
        models, members = _merge(namesakes)
        for model, labels in _tell_apart(models, []):
            name = _unique(_name(model, labels), taken)
            taken.add(name)
            settings = model.task_settings.get(OUR_TASKS, {}) | model.settings
            named |= dict.fromkeys(members[run_key(model)], Run(name, model.checkpoint, settings))
    return {key: named[key] for key in runs}


def _joined(first: Source, second: Source) -> Source:
    task_settings = second.task_settings | first.task_settings
    return replace(first, tasks=first.tasks | second.tasks, task_settings=task_settings)


def _merge(runs: Sequence[Source]) -> tuple[list[Source], dict[RunKey, list[RunKey]]]:
    """Join runs that continue each other. Also gives the runs in each result."""
    models: list[Source] = []
    members: dict[RunKey, list[RunKey]] = {}
    for run in sorted(runs, key=lambda run: run.origin):
        # The latest, since an earlier run of the same tasks was most likely a trial.
        for index, model in reversed(list(enumerate(models))):
            if _continues(model, run):
                models[index] = _joined(model, run)
                members[run_key(model)].append(run_key(run))
                break
        else:
            models.append(run)
            members[run_key(run)] = [run_key(run)]
    return models, members


def _continues(model: Source, run: Source) -> bool:
    shared = model.task_settings.keys() & run.task_settings.keys()
    return (
        (model.checkpoint, model.settings) == (run.checkpoint, run.settings)
        and model.tasks.isdisjoint(run.tasks)
        and all(model.task_settings[task] == run.task_settings[task] for task in shared)
    )


def _tell_apart(models: Sequence[Source], labels: list[str]) -> Iterator[tuple[Source, list[str]]]:
    """Split by the most telling difference, then split each part, until every model stands alone."""
    for candidate in _differences(models):
        if len(set(candidate)) > 1:
            for label in dict.fromkeys(candidate):
                part = [model for model, own in zip(models, candidate, strict=True) if own == label]
                yield from _tell_apart(part, [*labels, label] if label else labels)
            return
    yield from ((model, labels) for model in models)


def _differences(models: Sequence[Source]) -> Iterator[list[str]]:
    """Ways to label the models, best first."""
    if len(models) == 1:
        return
    tasks = sorted({task for model in models for task in model.task_settings})
    by_task = [[model.task_settings.get(task) for model in models] for task in tasks]
    scopes: list[Sequence[Settings | None]] = [*by_task, [model.settings for model in models]]
    keys = sorted({key for scope in scopes for settings in scope for key in settings or ()})
    for key in dict.fromkeys((*_MOST_TELLING, *keys)):
        for scope in scopes:
            # A task that only one of them ran says nothing about how they differ.
            if len({settings.get(key) for settings in scope if settings is not None}) > 1:
                yield [_label(key, (settings or {}).get(key)) for settings in scope]
    for part in range(max(len(model.origin) for model in models)):
        yield ["".join(model.origin[part : part + 1]) for model in models]


def _label(key: str, value: Any) -> str:
    if value is None or isinstance(value, tuple):  # a list of words is too long for a name
        return ""
    if key in ("revision", "subfolder"):
        return str(value)
    if key == "forbid_reflection":
        return "forbid reflection"
    if key == "force_wait":
        return f"force wait {value}"
    if isinstance(value, bool):
        return f"{key.replace('_', ' ')} {'on' if value else 'off'}"
    return f"{key}={value}"


def _name(model: Source, labels: list[str]) -> str:
    interventions = [_label(key, model.settings[key]) for key in _INTERVENTIONS if key in model.settings]
    labels = [label for label in dict.fromkeys(labels) if label not in interventions] + interventions
    return f"{model.model} [{', '.join(labels)}]" if labels else model.model


def _unique(name: str, taken: set[str]) -> str:
    numbered = (f"{name} [{number}]" for number in count(2))
    return next(candidate for candidate in chain([name], numbered) if candidate not in taken)
