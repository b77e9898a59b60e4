"""What we add to a harness sample log, and how it is stored there.

The harness logs a request's arguments as they stand when the run ends. Our back end and our tasks append
one more, so it appears as `arguments.gen_args_0.arg_2`, and the samples file is complete by itself.
"""

import base64
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

FORMAT_KEY = "aha_eval_record"
FORMAT_VERSION = 1


@dataclass(frozen=True)
class TokenScores:
    """One entry per token of a response, from the raw distribution that predicted the token."""

    ids: NDArray[np.int32]
    starts: NDArray[np.int32]  # offset of the token's first character in the response
    logprob: NDArray[np.float32]
    entropy: NDArray[np.float32]
    p_aha: NDArray[np.float32]
    p_reasoning: NDArray[np.float32]
    forced: NDArray[np.bool_]  # written by an intervention, not chosen by the model

    def to_bytes(self) -> bytes:
        return safetensors.numpy.save({name: np.ascontiguousarray(a) for name, a in vars(self).items()})

    @classmethod
    def from_bytes(cls, data: bytes) -> "TokenScores":
        arrays = safetensors.numpy.load(data)
        if len({array.shape for array in arrays.values()}) != 1:
            raise ValueError("its arrays differ in length")
        return cls(**{field.name: arrays[field.name] for field in fields(cls)})


@dataclass(frozen=True)
class Record:
    """What is known of one response beyond its logged text."""

    finish_reason: str | None = None  # "stop" or "length"
    text: str | None = None  # the whole response, where the logged one lost its reasoning or think tags
    reasoning_stripped: bool = False  # the model reasoned, and neither text holds that
    scores: TokenScores | None = None
    word_lists: str | None = None  # the fingerprint of the lists that P_A and P_R were summed over

    @property
    def cut_off(self) -> bool | None:
        return None if self.finish_reason is None else self.finish_reason == "length"

    def to_json(self) -> dict[str, Any]:
        scores = self.scores and base64.b64encode(self.scores.to_bytes()).decode()
        return {key: value for key, value in (vars(self) | {"scores": scores}).items() if value is not None}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Record":
        scores = TokenScores.from_bytes(base64.b64decode(stored["scores"])) if "scores" in stored else None
        return replace(cls(**stored), scores=scores)


@dataclass(frozen=True)
class Recording:
    """The records of one request, one per repeat, and the settings that only we know of.

    docs/method/tokens.md lists the settings. `max_tokens` is the budget before it was fitted to the window.
    """

    records: Sequence[Record]
    settings: dict[str, Any]

    def to_json(self) -> dict[str, Any]:
        records = [record.to_json() for record in self.records]
        return {FORMAT_KEY: FORMAT_VERSION, "settings": self.settings, "records": records}

    @classmethod
    def from_json(cls, stored: object) -> "Recording | None":
        """Read a request's third argument: None if it is not ours, ValueError if it is damaged."""
        if not isinstance(stored, dict) or FORMAT_KEY not in stored:
            return None
        if stored[FORMAT_KEY] != FORMAT_VERSION:
            raise ValueError(f"its scores have format {stored[FORMAT_KEY]!r}; upgrade aha-eval to read them")
        try:
            return cls([Record.from_json(record) for record in stored["records"]], dict(stored["settings"]))
        except (KeyError, TypeError, ValueError, safetensors.SafetensorError) as error:
            raise ValueError(f"its recorded scores are damaged ({error})") from error
