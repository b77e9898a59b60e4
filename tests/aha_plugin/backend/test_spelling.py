from hypothesis import given, settings
from hypothesis import strategies as st

from aha_plugin.backend.spelling import Spelling
from analyzer.model.tokenization import encode_response
from tests.tiny import tiny_tokenizer

TOKENIZER = tiny_tokenizer()


def spell(ids):
    spelling = Spelling(TOKENIZER)
    for token in ids:
        spelling.append(token)
    return spelling


@settings(derandomize=True, max_examples=100, deadline=None)
@given(
    st.lists(st.sampled_from(["Wait", " ", "\n", ".", "×", "你", "🙂", "é", " knight", "</s>"]), max_size=30)
)
def test_offsets_are_those_of_the_tokenizer(pieces):
    text = "".join(pieces)
    ids, starts = encode_response(TOKENIZER, text)
    spelling = spell(ids)
    assert (spelling.text, spelling.starts) == (text, starts)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(st.integers(0, len(TOKENIZER) - 1), max_size=30))
def test_any_tokens_spell_what_they_decode_to(ids):
    spelling = spell(ids)
    assert spelling.text == TOKENIZER.decode(ids)
    assert spelling.starts == sorted(spelling.starts)
