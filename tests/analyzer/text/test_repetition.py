import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from analyzer.text.measure import measure_text
from analyzer.text.repetition import Loop, periodic_endings
from tests.analyzer.text.samples import prose

INTRO = "Let me work it out:\n"  # 20 characters
LINE = "So x is 5, or is it? Hmm,"  # 25


def endings_by_definition(text):
    longest = {}
    for period in range(len(text) // 2, 0, -1):
        length = period
        while length < len(text) and text[-length - 1] == text[-length - 1 + period]:
            length += 1
        if length >= 2 * period:
            longest[length] = period
    return [(period, length) for length, period in sorted(longest.items())]


@settings(derandomize=True, deadline=None, max_examples=400)
@given(
    st.lists(st.tuples(st.text("ab", max_size=5), st.integers(1, 4)), max_size=5),
    st.integers(1, 3),
    st.data(),
)
def test_periodic_endings_equal_the_definition(runs, copies, data):
    text = "".join(piece * count for piece, count in runs) * copies
    text = text[data.draw(st.integers(0, 3)) : data.draw(st.integers(0, len(text)))]
    assert list(periodic_endings(text)) == endings_by_definition(text)


@pytest.mark.parametrize(
    "added", ["", "\n</think>\n", "<|im_end|>", "</think><|eot_id|>\n", "\ufffd", "</s>" * 200]
)
def test_a_loop_worked_on_paper(added):
    # 20 + 7 × 25 + 5 = 200 characters, of which all after the first 45 are wasted.
    collapse = measure_text(INTRO + LINE * 7 + LINE[:4] + " " + added).collapse
    assert collapse.path is None
    assert (collapse.repetition.onset, collapse.repetition.period) == (20, 25)
    # White space before an added tag may be the log's, so it need not count.
    assert collapse.repetition.repeats == pytest.approx(7.2, abs=0.041)
    assert collapse.repetition.wasted_share == pytest.approx(155 / 200, abs=0.002)


@pytest.mark.parametrize("unit", ["!", "\n", " \n", "哈", "</think>\n", "\\boxed{5}\n", prose(3000)])
def test_the_period_may_be_anything(unit):
    copies = max(3, 600 // len(unit))
    loop = measure_text("Go:" + unit * copies).collapse.repetition
    assert loop == Loop(3, len(unit), copies, (copies - 1) * len(unit) / (3 + copies * len(unit)))


def test_the_outer_of_two_nested_loops_is_reported():
    step = "Add them: " + "1 + " * 40
    assert measure_text(step * 6).collapse.repetition.period == len(step)


def test_a_second_copy_of_a_paragraph_counts_only_if_it_runs_on():
    paragraph = prose(439) + "\n"
    assert measure_text(paragraph * 2 + paragraph[:100]).collapse.repetition.period == 440
    assert measure_text(paragraph * 2).collapse.loop is None
    assert measure_text(paragraph * 2, cut_off=True).collapse.repetition.repeats == 2


@pytest.mark.parametrize(
    "response",
    [
        "",
        "It is 0.33333333333333333333",
        "Done.\n" + "=" * 80,
        INTRO + LINE * 2,
        INTRO + LINE * 50 + "\nThe answer is 5.",
        INTRO + LINE * 50 + "</think>5",
        "Done." + "<|endoftext|>" * 100,
    ],
)
def test_no_exact_loop(response):
    assert measure_text(response).collapse.repetition is None


def test_a_response_that_stopped_by_itself_has_no_loop():
    assert measure_text(LINE * 100, cut_off=False).collapse.loop is None
