"""Checkpoints of one model, in the order of their training steps."""

import re

import pandas as pd

from analyzer.stats.aggregates import aggregate_columns
from analyzer.stats.typed import table

METRICS = ("accuracy", "reflection_rate", "rasm", "collapse")

STEP_WORD = r"(?:global[-_]?step|steps?|checkpoint|ckpt|iter(?:ation)?)"
NUMBER = r"(?P<number>\d{1,12})(?P<thousands>k)?"
NOT_A_VERSION = r"(?![a-z\d]|\.\d)"
TOKENS_SEEN = r"(?:[-_]tokens[\d.]+[kmbt]?)?"  # OLMo's step1000-tokens4B changes with the step
STEP = re.compile(rf"(?<![a-z]){STEP_WORD}[-_=]?{NUMBER}{NOT_A_VERSION}{TOKENS_SEEN}", re.IGNORECASE)
SEPARATORS = "-_/\\ "


def checkpoint_table(models: pd.DataFrame, overall: pd.DataFrame) -> pd.DataFrame:
    """The rows of `overall` for every series that has two steps or more."""
    rows = _steps(models).merge(overall[["model", "task", *aggregate_columns(METRICS)]], on="model")
    return rows.sort_values(["series", "step", "model", "task"], ignore_index=True)


def in_training_order(models: pd.DataFrame) -> pd.DataFrame:
    """Each series by step, in the rows that it holds. Folders list checkpoint-1000 before checkpoint-200."""
    names = models["model"].tolist()
    for _, series in _steps(models).groupby("series"):
        places = [names.index(name) for name in series["model"]]
        for place, name in zip(places, series.sort_values("step", kind="stable")["model"], strict=True):
            names[place] = name
    return models.set_index("model").loc[names].reset_index().astype(models.dtypes)


def _steps(models: pd.DataFrame) -> pd.DataFrame:
    found = []
    for name, revision, path in models[["model", "revision", "pretrained"]].itertuples(index=False):
        steps = [_last_step(text) for text in (name, revision, path) if isinstance(text, str)]
        step = next(filter(None, steps), None)
        if step:
            found.append((_series(name), int(step["number"]) * (1000 if step["thousands"] else 1), name))
    series = table(found, ["series", "step", "model"])
    return series[series.groupby("series")["step"].transform("nunique") > 1]


def _last_step(text: str) -> re.Match[str] | None:
    return next(reversed(list(STEP.finditer(text))), None)


def _series(name: str) -> str:
    """The name without its step. Other settings stay, so that each makes a series of its own."""
    step = _last_step(name)
    if step is None:
        return name
    before, after = name[: step.start()], name[step.end() :]
    if before.endswith("["):
        return (before + after.lstrip(", ")).replace("[]", "").strip()
    return (before.rstrip(SEPARATORS + ",") + after).rstrip(SEPARATORS) or "checkpoints"
