"""A response's text as it grows, and where each token starts in it."""

from typing import Any

UNFINISHED = "\ufffd"
# Bytes that have made no whole character after this many tokens never will.
LONGEST_WAIT = 32


class Spelling:
    """Decodes a token at a time. A token may hold part of a character, or depend on the one before."""

    def __init__(self, tokenizer: Any) -> None:
        self._decoder = getattr(tokenizer, "backend_tokenizer", tokenizer)
        self.ids: list[int] = []
        self.starts: list[int] = []
        self._settled = ""
        self._pending = ""  # the text of the tokens from `_unsettled` on
        self._context = self._unsettled = 0

    @property
    def text(self) -> str:
        return self._settled + self._pending

    def append(self, token: int) -> None:
        self.starts.append(len(self._settled) + len(self._pending.rstrip(UNFINISHED)))
        self.ids.append(token)
        known = self._decode(self.ids[self._context : self._unsettled])
        self._pending = self._decode(self.ids[self._context :])[len(known) :]
        if not self._pending.endswith(UNFINISHED) or len(self.ids) - self._unsettled > LONGEST_WAIT:
            self._settled += self._pending
            self._pending = ""
            self._context, self._unsettled = self._unsettled, len(self.ids)

    def find_new(self, needle: str) -> int:
        """Where `needle` starts, if the last token completed it; else -1."""
        return self.text.find(needle, max(self.starts[-1] - len(needle) + 1, 0))

    def _decode(self, ids: list[int]) -> str:
        return self._decoder.decode(ids, skip_special_tokens=False)
