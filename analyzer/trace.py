"""The values that log readers hand to the metrics."""

from dataclasses import dataclass, field
from typing import Any

from analyzer.recording import TokenScores


@dataclass(frozen=True)
class Checkpoint:
    """Where a model's weights are, in the words of the harness's `--model_args`."""

    pretrained: str
    revision: str | None = None
    subfolder: str | None = None
    tokenizer: str | None = None
    peft: str | None = None


@dataclass(frozen=True)
class Run:
    """One model under one set of settings: a "model" in every table."""

    name: str  # unique in a study
    checkpoint: Checkpoint | None  # None if the log names no model that could be loaded
    # Never a secret. Holds those of `Recording.settings` that apply to the whole run, and `backend`.
    settings: dict[str, Any] = field(default_factory=dict)

    @property
    def intervened(self) -> bool:
        return bool(self.settings.get("forbid_reflection") or self.settings.get("force_wait"))


@dataclass(frozen=True)
class Trace:
    """One response, with what its log says of it."""

    model: str  # a `Run.name`
    task: str  # the family for our tasks, else the name given
    level: int | None
    id: str
    repeat: int
    puzzle: str  # equal for two traces of a task exactly when they answer the same question
    response: str
    prompt: str | None = None  # the exact text that the model saw
    messages: list[dict[str, str]] | None = None  # the chat, where the log has no such text
    doc: dict[str, Any] | None = None  # for our tasks only
    correct: bool | None = None
    graded_by: str | None = None  # the harness's metric and filter behind `correct`
    verdict: str | None = None  # for our tasks only: correct, wrong, invalid or missing
    cut_off: bool | None = None
    thinking_open: bool = False  # the response starts inside a think tag
    reasoning_stripped: bool = False
    budget: int | None = None  # the number of new tokens allowed
    sampling: str | None = None  # the same text for the same settings, such as "temperature=0.6 top_p=0.95"
    scores: TokenScores | None = None
    score_source: str = "recorded"  # or replayed, or re-tokenized
    word_lists: str | None = None  # the fingerprint of the lists behind `scores`
