"""The three kinds of reasoning collapse (§3.3), and whether a response ran on to its end."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from analyzer.text.mixing import Mixing, find_mixing
from analyzer.text.paths import find_path_repetition, without_numerals
from analyzer.text.repetition import MIN_REPEATS, Loop, find_repetition
from analyzer.text.sentences import sentence_ends
from lm_eval_tasks.thinking import END_MARKERS

# An exact loop this long settles the matter. A shorter one may be one step of a longer path.
CLEAR_LOOP_LENGTH = 500

# How much of the text's end is read for signs that the model finished.
_CLOSING_LENGTH = 400
# A few words: enough that they do not recur by chance.
_PHRASE_LENGTH = 24
_FINAL_ANSWER = re.compile(r"(?:\\boxed\{.*\}[\s$.*\\\])]*|</answer>)\Z", re.IGNORECASE)
_FULL_STOP = re.compile(r"[.!?。！？][\"'”’)*]*\Z")


@dataclass(frozen=True)
class Collapse:
    """What went wrong in a response. It has at most one of the two kinds of repetition."""

    mixing: Mixing | None
    repetition: Loop | None
    path: Loop | None

    @property
    def loop(self) -> Loop | None:
        return self.repetition or self.path


def find_collapse(
    response: str, passages: Sequence[tuple[int, int]], *, prompt: str | None, cut_off: bool | None
) -> Collapse:
    """Run the three detectors. `passages` are the (start, end) spans between tags and end markers."""
    mixing = find_mixing(response, passages, prompt)
    if cut_off is False:
        return Collapse(mixing, None, None)

    # A log may close a cut-off response with a tag of its own, and a cut inside a character leaves U+FFFD.
    end = next((end for start, end in reversed(passages) if start < end), 0)
    text = response[:end].rstrip().rstrip("\ufffd")
    # The longer readings find loops of white space and of think tags.
    padding = min((at for marker in END_MARKERS if (at := response.find(marker, end)) >= 0), default=None)
    readings = dict.fromkeys([response[:end], text, response[:padding]])
    exact = next(filter(None, map(find_repetition, readings)), None)
    if exact and exact.length >= CLEAR_LOOP_LENGTH and exact.repeats >= MIN_REPEATS:
        return Collapse(mixing, exact, None)
    if not cut_off:
        closing = text[-_CLOSING_LENGTH:]
        if _FINAL_ANSWER.search(closing) or _signs_off(text):
            return Collapse(mixing, None, None)
        # Two whole copies and a full stop are an answer given twice.
        if exact and exact.repeats < MIN_REPEATS and _FULL_STOP.search(closing):
            exact = None

    path = find_path_repetition(text)
    if exact and (path is None or path.length < 2 * exact.length):
        return Collapse(mixing, exact, None)
    return Collapse(mixing, None, path)


def _signs_off(text: str) -> bool:
    """Whether the text ends in words of its own, as a conclusion does and one more step does not."""
    earlier = without_numerals(text)[:-1]
    closing = text[-_CLOSING_LENGTH:]
    if without_numerals(closing)[-_PHRASE_LENGTH:] in earlier:
        return False
    if _FULL_STOP.search(closing):
        return True
    # A step that was cut just after its one changed word still began like the others.
    last_sentence = closing[[0, *sentence_ends(closing)][-2] :]
    beginning = without_numerals(last_sentence).strip()[:_PHRASE_LENGTH]
    return not beginning or earlier.count(beginning) < MIN_REPEATS
