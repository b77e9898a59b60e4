import pickle
import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from analyzer.text.measure import measure_text
from tests.analyzer.text.samples import countdown_search, prose


def sentences(text, **options):
    metrics = measure_text(text, **options)
    return [
        (text[a:b], bool(c)) for a, b, c in zip(metrics.starts, metrics.ends, metrics.thinking, strict=True)
    ]


def test_a_response_worked_on_paper():
    text = "<think>\nHmm. But wait, 2.5?\n1. **Let's** go</think>\n\n$x$<|im_end|>\n"
    metrics = pickle.loads(pickle.dumps(measure_text(text)))
    assert metrics.starts.tolist() == [8, 12, 28, 53]
    assert metrics.ends.tolist() == [12, 28, 43, 56]
    assert metrics.openers == ["Hmm", "But", "Let", None]
    assert metrics.opener_starts.tolist() == [8, 13, 33, 53]
    assert metrics.starts_with_word.tolist() == [True, True, False, False]
    assert metrics.thinking.tolist() == [True, True, True, False]
    assert metrics.aha_opener.tolist() == [True, False, True, False]
    assert metrics.reflection.tolist() == [True, True, False, False]


@pytest.mark.parametrize("text", ["", " \n", "<think>\n\n</think>\n\n", "<|im_end|>"])
def test_a_response_without_a_sentence(text):
    metrics = measure_text(text)
    assert len(metrics.starts) == 0
    assert metrics.collapse.loop is None


def test_thinking_and_answer():
    assert sentences("\nHmm. So", thinking_open=True) == [("Hmm.", True), (" So", True)]
    assert sentences("Hmm.\n</think>\nYes") == [("Hmm.\n", True), ("Yes", False)]
    assert sentences("Hi <t>a</t> b", tags=(("<t>", "</t>"),)) == [("Hi ", False), ("a", True), ("b", False)]
    assert sentences("<think></think>Yes") == [("Yes", False)]
    assert sentences("<think>\\[ a\n</think>b \\]") == [("\\[ a\n", True), ("b \\]", False)]


MARKERS = ["<think>", "</think>", "<|im_end|>"]
PIECES = [
    *MARKERS,
    *'.!?。 \n\r\t\x1c$`|*"(-1a\\\ud800😀',
    "Wait",
    "e.g.",
    "$$",
    "\\[",
    "\\]",
    "```\n",
    "1. ",
    "~~~",
]


@settings(derandomize=True, deadline=None, max_examples=500)
@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join), st.booleans())
def test_sentences_tile_everything_but_markers_and_white_space(text, thinking_open):
    metrics = measure_text(text, thinking_open=thinking_open)
    for gap_start, gap_end in zip([0, *metrics.ends], [*metrics.starts, len(text)], strict=True):
        assert gap_start <= gap_end
        gap = text[gap_start:gap_end]
        if gap_start > 0 and gap:
            assert gap.startswith(tuple(MARKERS))
        for marker in MARKERS:
            gap = gap.replace(marker, "")
        assert not gap.strip()
    for start, at, end, opener in zip(
        metrics.starts, metrics.opener_starts, metrics.ends, metrics.openers, strict=True
    ):
        assert text[start:end].strip()
        assert not any(marker in text[start:end] for marker in MARKERS)
        assert start <= at <= end
        assert text[at:end].startswith(opener or "")


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.lists(st.sampled_from([piece for piece in PIECES if piece != "\r"]), max_size=30).map("".join))
def test_windows_line_ends_change_no_sentence(text):
    windows = sentences(text.replace("\n", "\r\n"))
    assert [(sentence.replace("\r\n", "\n"), thinking) for sentence, thinking in windows] == sentences(text)


def repeated(unit):
    return lambda size: "Go. " + unit * (size // len(unit)) + "end"


UNITS = [
    " ",
    "\n",
    " \n",
    ".",
    "*",
    "(",
    "1",
    "1 + ",
    "$a ",
    "$$ a\n",
    "\\[ a. ",
    "\\( ",
    "```a\n",
    "| a ",
    '")',
]
LONG_INPUTS = {
    **{repr(unit): repeated(unit) for unit in [*UNITS, "\\begin{align} ", "<think>", "\\boxed{", "中"]},
    "search": lambda size: countdown_search([3, 17, 25, 48, 61, 92], "Try {} = {}, no.\n", size // 45),
    "no full stop": lambda size: prose(size).replace(".", ""),
    "shrinking fences": lambda size: "".join(
        "`" * n + "\nx.\n" for n in range(int((2 * size) ** 0.5), 2, -1)
    ),
}


@pytest.mark.parametrize("make", LONG_INPUTS.values(), ids=LONG_INPUTS)
def test_time_is_linear(make):
    def cpu_seconds(text, calls):
        start = time.process_time()
        for _ in range(calls):
            measure_text(text, cut_off=True)
        return time.process_time() - start

    # The same number of characters either way; quadratic time would make the ratio 32.
    assert cpu_seconds(make(96_000), 1) < 4 * cpu_seconds(make(3_000), 32) + 0.05
