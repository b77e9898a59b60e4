"""Signs in the responses that their metrics should not be taken at face value."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator

from analyzer.trace import Trace

# Byte-level tokenizers spell a space Ġ and a line break Ċ. Maltese has both letters, but as capitals,
# which follow no small letter or punctuation.
_UNDECODED = re.compile(r"[ĠĊ](?<=[a-z0-9.,:>].)")
MIN_UNDECODED = 3  # a response that explains tokenizers may quote one or two


class Symptoms:
    def __init__(self) -> None:
        self._counts: dict[str, Counter[str]] = defaultdict(Counter)

    def observe(self, trace: Trace) -> None:
        self._counts[trace.model].update(
            responses=1,
            stripped=int(trace.reasoning_stripped),
            empty=int(not trace.response.strip()),
            undecoded=int(len(_UNDECODED.findall(trace.response)) >= MIN_UNDECODED),
        )

    def notices(self) -> Iterator[str]:
        for model, counts in self._counts.items():
            of_all = f"of {counts['responses']} responses"
            if counts["stripped"]:
                yield (
                    f"{model}: the reasoning of {counts['stripped']} {of_all} was stripped before logging, "
                    "so their reflection and collapse metrics are empty. To keep it, run without "
                    "think_end_token, and use a server's completions endpoint instead of its chat endpoint."
                )
            if counts["empty"]:
                yield f"{model}: {counts['empty']} {of_all} are empty."
            if counts["undecoded"]:
                yield (
                    f"{model}: {counts['undecoded']} {of_all} have Ġ or Ċ for spaces and line breaks. "
                    "The run loaded its tokenizer wrongly, so its scores and metrics are unreliable. "
                    "Repeat it with a tokenizer that decodes a text back to itself."
                )
