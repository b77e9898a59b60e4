"""Guessing a response's next tokens from its own past, so that one pass can check several.

Reasoning restates its puzzle, and a loop restates everything. A guess only saves passes: each token is still
sampled from the model with its own random number, and the guess holds for as long as it equals those tokens.
"""

from aha_plugin.backend.response import Response

# The latest place where this many last tokens occurred before is taken to be what the response is copying.
MATCH = 3
LONGEST_GUESS = 16
# A wrong guess wastes more of a full batch's pass. Each such number of rows asks for a longer match.
ROWS_PER_CAUTION = 8


class Guesser:
    def __init__(self, response: Response) -> None:
        self._response = response
        self._restart()

    def guess(self, rows: int) -> list[int]:
        """The tokens likely to come next: the longer the response has been copying, the more of them."""
        request, written = self._response.request, self._response.spelling.ids
        if written is not self._written:  # an intervention took tokens back
            self._restart()
        for token in written[len(self._tokens) - len(request.prompt) :]:
            self._follow(token)
        count = min(
            self._copied // (2 + rows // ROWS_PER_CAUTION), LONGEST_GUESS, request.budget - len(written) - 1
        )
        period = self._tokens[self._source : self._source + count]
        return (period * count)[:count]

    def _restart(self) -> None:
        self._written = self._response.spelling.ids
        self._tokens: list[int] = []
        self._after: dict[tuple[int, ...], int] = {}
        self._source = self._copied = 0
        for token in self._response.request.prompt:
            self._follow(token)

    def _follow(self, token: int) -> None:
        self._tokens.append(token)
        last = tuple(self._tokens[-MATCH:])
        if self._copied and self._tokens[self._source] == token:
            self._source, self._copied = self._source + 1, self._copied + 1
        else:
            self._source, self._copied = (self._after[last], MATCH) if last in self._after else (0, 0)
        self._after[last] = len(self._tokens)
