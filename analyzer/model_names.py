"""The ways in which a user may name a model of the logs."""

import re
from collections.abc import Callable, Sequence

from analyzer.errors import AhaError
from analyzer.trace import Run

SETTINGS_SUFFIX = re.compile(r" \[([^\[\]]*)\]$")
HUB_SNAPSHOT = re.compile(r"[/\\]snapshots[/\\][0-9a-f]+$")
# Folder names spell org/name as org__name (the harness) or models--org--name (the hub's cache).
ORGANISATION_END = re.compile(r"[/\\]|__|--")


def short_name(name: str) -> str:
    """Without case and organisation."""
    return ORGANISATION_END.split(HUB_SNAPSHOT.sub("", name.rstrip("/\\")))[-1].casefold()


def bare_name(name: str) -> str:
    """Without its settings too."""
    return short_name(SETTINGS_SUFFIX.sub("", name))


def resolve_pairs(given: Sequence[tuple[str, str]], runs: Sequence[Run]) -> list[tuple[str, str]]:
    return [(_resolve(baseline, runs), _resolve(model, runs)) for baseline, model in given]


def _resolve(wanted: str, runs: Sequence[Run]) -> str:
    """The one model that a name means, by the strictest reading that matches any."""
    short = short_name(wanted)
    readings: list[Callable[[Run], object]] = [
        lambda run: run.name == wanted,
        lambda run: run.name.casefold() == wanted.casefold(),
        lambda run: short_name(run.name) == short,
        lambda run: bare_name(run.name) == short,
        lambda run: run.checkpoint and f"{bare_name(run.name)}@{run.checkpoint.revision}".casefold() == short,
    ]
    for matches in readings:
        names = [run.name for run in runs if matches(run)]
        if len(names) == 1:
            return names[0]
        if names:
            raise AhaError(f"--pair: {wanted!r} fits several models. Give one of {_listed(names)} in full.")
    raise AhaError(f"--pair: no model is called {wanted!r}. The logs have {_listed([r.name for r in runs])}.")


def _listed(names: Sequence[str]) -> str:
    return ", ".join(map(repr, names))
