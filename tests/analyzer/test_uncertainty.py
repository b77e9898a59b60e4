import math

import numpy as np
import pytest

from analyzer.recording import TokenScores
from analyzer.text.measure import measure_text
from analyzer.uncertainty import sentence_scores


def scored(*tokens):
    """Token i has probability 1 / (i + 1), entropy i, P_A = (i + 1) / 100 and P_R = 0.01."""
    index = np.arange(len(tokens), dtype=np.float32)
    starts = np.cumsum([0, *map(len, tokens)])[:-1].astype(np.int32)
    scores = TokenScores(
        starts, starts, -np.log1p(index), index, (index + 1) / 100, index * 0 + 0.01, index < 0
    )
    response = "".join(tokens)
    return sentence_scores(response, measure_text(response), scores)


def test_a_case_worked_on_paper():
    columns = scored("<think>", "\n", "Ok", "ay", ".", " Wait", ".\n", "</think>", "\n\n", "**", "So", "**")
    assert columns["prob"] == pytest.approx(
        [(1 / 3 + 1 / 4 + 1 / 5) / 3, (1 / 6 + 1 / 7) / 2, (1 / 10 + 1 / 11 + 1 / 12) / 3]
    )
    assert columns["logprob"][1] == pytest.approx(-math.log(42) / 2)
    assert columns["entropy"].tolist() == [2, 5, 9]
    assert columns["rasm"] == pytest.approx(np.log([3, 6, 10]))
    assert columns["first_token"].tolist() == ["Ok", "Wait", "So"]


def test_a_token_that_starts_in_the_space_after_a_tag_opens_the_sentence():
    assert scored("<think>", " Okay", ",", " so")["entropy"].tolist() == [1]


def test_a_sentence_in_which_no_token_starts_has_no_scores():
    columns = scored("So", ".\nNo\n", "Yes")
    assert np.isnan(columns["prob"]).tolist() == np.isnan(columns["rasm"]).tolist() == [False, True, False]


def test_the_head_of_a_sentence_is_five_tokens():
    assert scored("A", " b", " c", " d", " e", " f", ".", " No", ".")["head_end"].tolist() == [9, 16]


@pytest.mark.parametrize("tokens", [(), ("<think>",)])
def test_a_response_without_sentences(tokens):
    assert {len(column) for column in scored(*tokens).values()} == {0}
