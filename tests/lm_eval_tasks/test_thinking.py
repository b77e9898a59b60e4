import pytest

from lm_eval_tasks.thinking import THINK_TAGS, Marker, final_answer, markers, opens_thinking, thinking_spans

# response, whether the prompt opened thinking, the thinking, the answer
CASES = [
    ("", False, [], ""),
    ("a", False, [], "a"),
    ("a", True, ["a"], None),
    ("<think>t</think>a", False, ["t"], "a"),
    ("t</think>a", True, ["t"], "a"),
    ("t</think>a", False, ["t"], "a"),
    ("\n<think>t</think>a", True, ["t"], "a"),
    ("hello <think>t</think>a", False, ["t"], "a"),
    ("<think>t", False, ["t"], None),
    ("<think>t<|im_end|>", False, ["t<|im_end|>"], None),
    ("<think>t</think>", False, ["t"], ""),
    ("<think>t<think>u</think>a", False, ["t<think>u"], "a"),
    ("<think>t</think>draft<think>u</think>a", False, ["t", "u"], "a"),
    ("<think>t</think>draft<think>u", False, ["t", "u"], None),
    ("<think>t</think>a<reasoning>b</reasoning>c", False, ["t"], "a\nb\nc"),
    ("<think>t</think>a<reasoning>u", False, ["t", "u"], None),
    ("<think>t<reasoning>u</reasoning>v</think>a", False, ["t<reasoning>u", "v"], "a"),
    ("t</think>u</think>a", True, ["t", "u"], "a"),
    ("<think>t</think>a<｜end▁of▁sentence｜>", False, ["t"], "a\n"),
]


@pytest.mark.parametrize(("response", "thinking_open", "thinking", "answer"), CASES)
def test_thinking_and_answer(response, thinking_open, thinking, answer):
    spans = thinking_spans(response, thinking_open=thinking_open)
    assert [response[start:end] for start, end in spans] == thinking
    assert final_answer(response, thinking_open=thinking_open) == answer


@pytest.mark.parametrize(("opening", "closing"), THINK_TAGS)
def test_every_spelling(opening, closing):
    assert final_answer(f"{opening}t{closing}a") == "a"
    assert final_answer(f"{opening}t") is None
    assert opens_thinking(f"question{opening}\n")


def test_a_prompt_opens_thinking_only_at_its_end():
    assert not opens_thinking("<|im_start|>assistant\n<think>\n\n</think>\n\n")
    assert not opens_thinking("Reason inside <think> tags.\nAssistant:")


def test_markers():
    assert markers("<think>é</think>a<|im_end|>") == [
        Marker(0, 7, "open"),
        Marker(8, 16, "close"),
        Marker(17, 27, "end"),
    ]


def test_own_tags_are_literal_text():
    tags = (("(*", "*)"),)
    assert final_answer("(* t *)a<think>", tags=tags) == "a<think>"


@pytest.mark.parametrize("pair", [("", "x"), ("x", " "), ("x", "x")])
def test_tags_that_cannot_be_told_apart_are_refused(pair):
    with pytest.raises(ValueError, match="two different"):
        markers("text", (pair,))
