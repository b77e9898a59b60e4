"""Where a response thinks, and where its answer begins."""

import re
from functools import lru_cache
from typing import Literal, NamedTuple

ThinkTags = tuple[tuple[str, str], ...]
MarkerKind = Literal["open", "close", "end"]

THINK_TAGS: ThinkTags = (
    ("<think>", "</think>"),
    ("<thinking>", "</thinking>"),
    ("<thought>", "</thought>"),
    ("<reasoning>", "</reasoning>"),
    ("<seed:think>", "</seed:think>"),
    ("[THINK]", "[/THINK]"),
    ("◁think▷", "◁/think▷"),
    ("<|begin_of_thought|>", "<|end_of_thought|>"),
    ("<|START_THINKING|>", "<|END_THINKING|>"),
    ("<|channel|>analysis<|message|>", "<|channel|>final<|message|>"),
)

# Back ends that keep special tokens leave these in the text.
END_MARKERS = (
    "<|im_end|>",
    "<|eot_id|>",
    "<|eom_id|>",
    "<|end_of_text|>",
    "<|endoftext|>",
    "<｜end▁of▁sentence｜>",
    "<|end|>",
    "<|return|>",
    "<|END_OF_TURN_TOKEN|>",
    "<end_of_turn>",
    "<eos>",
    "</s>",
)


class Marker(NamedTuple):
    """A think tag or an end-of-turn marker, by character offsets."""

    start: int
    end: int
    kind: MarkerKind


def with_tags(opening: str, closing: str, others: ThinkTags = THINK_TAGS) -> ThinkTags:
    """A user's own pair of tags besides the others. ValueError if they could not mark anything."""
    tags = tuple(dict.fromkeys([(opening, closing), *others]))
    _spellings(tags)
    return tags


def opens_thinking(prompt: str, tags: ThinkTags = THINK_TAGS) -> bool:
    """Whether the prompt ends with an opening tag, so that the response starts inside it."""
    return prompt.rstrip().endswith(tuple(opening.rstrip() for opening, _ in tags))


def markers(response: str, tags: ThinkTags = THINK_TAGS) -> list[Marker]:
    """Every think tag and end-of-turn marker, in order."""
    pattern, kinds = _spellings(tags)
    return [Marker(found.start(), found.end(), kinds[found[0]]) for found in pattern.finditer(response)]


def final_answer(response: str, *, thinking_open: bool = False, tags: ThinkTags = THINK_TAGS) -> str | None:
    """The text after thinking, without tags and end markers; None if thinking never closed."""
    _, start = _split(response, thinking_open, tags)
    pattern, _ = _spellings(tags)
    return None if start is None else pattern.sub("\n", response[start:])


def thinking_spans(
    response: str, *, thinking_open: bool = False, tags: ThinkTags = THINK_TAGS
) -> list[tuple[int, int]]:
    """The (start, end) of each stretch of thinking, its tags left out.

    A closing tag with no opening one ends thinking that began after the closing tag before it, or
    at 0: only what follows the last closing tag is an answer. Unclosed thinking runs to the end.
    """
    return _split(response, thinking_open, tags)[0]


def _split(response: str, thinking_open: bool, tags: ThinkTags) -> tuple[list[tuple[int, int]], int | None]:
    """The stretches of thinking, and where the answer starts."""
    spans = []
    start = answer_start = 0
    closed_by = None
    first_character = len(response) - len(response.lstrip())
    for marker in markers(response, tags):
        # Some models repeat the tag that the prompt opened.
        if marker.kind == "open" and (not thinking_open or marker.start == first_character):
            thinking_open, start = True, marker.end
        elif marker.kind == "close":
            tag = response[marker.start : marker.end]
            # After <think>...</think>, a block such as <reasoning>...</reasoning> is part of the answer.
            if not thinking_open or closed_by in (None, tag):
                spans.append((start, marker.start))
                closed_by, answer_start = tag, marker.end
            thinking_open, start = False, answer_start
    return ([*spans, (start, len(response))], None) if thinking_open else (spans, answer_start)


@lru_cache(maxsize=16)
def _spellings(tags: ThinkTags) -> tuple[re.Pattern[str], dict[str, MarkerKind]]:
    kinds: dict[str, MarkerKind] = dict.fromkeys(END_MARKERS, "end")
    for opening, closing in tags:
        if not opening.strip() or not closing.strip() or opening == closing:
            raise ValueError(
                f"think tags must be two different, non-empty strings, not {opening!r} and {closing!r}"
            )
        kinds[opening], kinds[closing] = "open", "close"
    longest_first = sorted(kinds, key=len, reverse=True)
    return re.compile("|".join(map(re.escape, longest_first))), kinds
