"""The two things that the analyzer asks of a model, and the form in which the answers are cached."""

from dataclasses import dataclass

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

from analyzer.recording import TokenScores
from analyzer.store import key_of

# Starts a cached answer that says why there is no result.
_REFUSAL = b"refused: "


@dataclass(frozen=True)
class Prompt:
    """The exact text that a model saw, or else a chat to be rendered with its template."""

    text: str | None
    messages: list[dict[str, str]] | None
    thinking: bool | None = None

    @property
    def key(self) -> str:
        return key_of(self.text, self.messages, self.thinking)


@dataclass(frozen=True)
class Replay:
    prompt: Prompt
    response: str
    recorded: TokenScores | None  # with other word lists; its tokens are scored again

    @property
    def key(self) -> str:
        tokens = self.recorded and (self.recorded.ids.tolist(), self.recorded.forced.tolist())
        return key_of(self.prompt.key, self.response, tokens)


def refusal(reason: str) -> bytes:
    return _REFUSAL + reason.encode()


def refused(answer: bytes) -> str | None:
    """Why the model gave no result, if it gave none."""
    return answer.removeprefix(_REFUSAL).decode() if answer.startswith(_REFUSAL) else None


def states_to_bytes(states: NDArray[np.float32], prompt_tokens: int) -> bytes:
    return safetensors.numpy.save({"states": states, "prompt_tokens": np.array([prompt_tokens])})


def states_from_bytes(answer: bytes) -> tuple[NDArray[np.float32], int]:
    arrays = safetensors.numpy.load(answer)
    return arrays["states"], int(arrays["prompt_tokens"][0])
