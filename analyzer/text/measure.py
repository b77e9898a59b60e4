"""Every text metric of one response."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from analyzer.text.collapse import Collapse, find_collapse
from analyzer.text.openers import find_opener, opens_with
from analyzer.text.sentences import sentence_ends
from analyzer.text.word_lists import PAPER_LISTS, WordLists
from lm_eval_tasks.thinking import THINK_TAGS, ThinkTags, markers, thinking_spans


@dataclass(frozen=True, eq=False)
class TextMetrics:
    """A response's collapse, and one entry for each sentence in every other field."""

    starts: NDArray[np.int32]
    ends: NDArray[np.int32]
    openers: list[str | None]  # None where a formula, a number or code comes first
    opener_starts: NDArray[np.int32]  # past markup and white space; the sentence's end if that is all of it
    starts_with_word: NDArray[np.bool_]  # nothing but white space comes before the opener
    aha_opener: NDArray[np.bool_]
    reflection: NDArray[np.bool_]
    thinking: NDArray[np.bool_]
    collapse: Collapse


def measure_text(
    response: str,
    *,
    prompt: str | None = None,
    thinking_open: bool = False,
    cut_off: bool | None = None,
    words: WordLists = PAPER_LISTS,
    tags: ThinkTags = THINK_TAGS,
) -> TextMetrics:
    """Split a response into sentences, and find their openers and its collapse.

    `thinking_open` says that the prompt opened a think tag. `cut_off` is None where the log does not say
    why the response ended; the text then decides.
    """
    passages = _passages(response, thinking_open, tags)
    starts: list[int] = []
    ends: list[int] = []
    for start, end in passages:
        bounds = [start, *(start + offset for offset in sentence_ends(response[start:end]))]
        starts += bounds[:-1]
        ends += bounds[1:]

    openings = [find_opener(response[start:end]) for start, end in zip(starts, ends, strict=True)]
    openers = [word for _, word in openings]
    opener_starts = [start + len(markup) for start, (markup, _) in zip(starts, openings, strict=True)]
    starts_with_word = [word is not None and not markup.strip() for markup, word in openings]

    # Spans are sorted and disjoint, so an offset is inside one if an odd number of edges precede it.
    thinking_edges = np.ravel(thinking_spans(response, thinking_open=thinking_open, tags=tags))
    return TextMetrics(
        starts=np.array(starts, np.int32),
        ends=np.array(ends, np.int32),
        openers=openers,
        opener_starts=np.array(opener_starts, np.int32),
        starts_with_word=np.array(starts_with_word, bool),
        aha_opener=np.array(opens_with(words.aha, response, opener_starts, openers), bool),
        reflection=np.array(opens_with(words.reflection, response, opener_starts, openers), bool),
        thinking=np.searchsorted(thinking_edges, starts, side="right") % 2 == 1,
        collapse=find_collapse(response, passages, prompt=prompt, cut_off=cut_off),
    )


def _passages(response: str, thinking_open: bool, tags: ThinkTags) -> list[tuple[int, int]]:
    """The spans between think tags and end markers, without the white space that follows each."""
    edges = [0, *(edge for mark in markers(response, tags) for edge in (mark.start, mark.end)), len(response)]
    passages = []
    for start, end in zip(edges[::2], edges[1::2], strict=True):
        follows_marker = start > 0 or thinking_open
        passages.append((end - len(response[start:end].lstrip()) if follows_marker else start, end))
    return passages
