"""The three kinds of reasoning collapse (§3.3)."""

from dataclasses import dataclass

from analyzer.text.mixing import Mixing, find_mixing
from analyzer.text.repetition import Loop, find_repetition


@dataclass(frozen=True)
class Collapse:
    mixing: Mixing | None
    repetition: Loop | None
    path: Loop | None

    @property
    def loop(self) -> Loop | None:
        """The loop of either kind; a response has one at most."""
        return self.repetition or self.path


def find_collapse(text: str, *, prompt: str | None, cut_off: bool | None) -> Collapse:
    return Collapse(find_mixing(text, prompt), None if cut_off is False else find_repetition(text), None)
