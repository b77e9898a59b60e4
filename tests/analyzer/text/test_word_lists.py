import json
from dataclasses import replace

import pytest

from analyzer.errors import AhaError
from analyzer.text.word_lists import PAPER_LISTS, WordLists


def test_the_papers_lists_have_no_duplicates_and_share_one_word():
    assert len(PAPER_LISTS.aha) == len(set(PAPER_LISTS.aha)) == 35
    assert len(PAPER_LISTS.reasoning) == len(set(PAPER_LISTS.reasoning)) == 31
    assert set(PAPER_LISTS.aha) & set(PAPER_LISTS.reasoning) == {"Notice"}


def test_fingerprint_follows_only_what_changes_token_scores():
    same = replace(PAPER_LISTS, aha=(*PAPER_LISTS.aha[::-1], "Wait"), reflection=("Hold on",))
    swapped = replace(PAPER_LISTS, aha=PAPER_LISTS.reasoning, reasoning=PAPER_LISTS.aha)
    shorter = replace(PAPER_LISTS, reasoning=PAPER_LISTS.reasoning[1:])
    assert same.fingerprint == PAPER_LISTS.fingerprint
    assert len({PAPER_LISTS.fingerprint, swapped.fingerprint, shorter.fingerprint}) == 3


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_a_file_replaces_only_the_lists_it_names(tmp_path, encoding):
    path = tmp_path / "words.json"
    path.write_text(json.dumps({"reflection": ["Hold on", "等等", "Hold on"]}, ensure_ascii=False), encoding)
    assert WordLists.from_file(path) == replace(PAPER_LISTS, reflection=("Hold on", "等等"))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "cannot read"),
        (b'{\n"aha": [Wait]}', "line 2"),
        (b'{"aha": ["\xe9"]}', "not valid JSON"),
        (b'["Wait"]', "holds no word list"),
        (b"{}", "holds no word list"),
        (b'{"Aha": ["Wait"]}', "unknown list 'Aha'"),
        (b'{"aha": "Wait"}', "must be a list"),
        (b'{"aha": []}', "must be a list"),
        (b'{"aha": [3]}', "3 in 'aha'"),
        (b'{"aha": [""]}', "cannot open a sentence"),
        (b'{"aha": [" Wait"]}', "cannot open a sentence"),
    ],
)
def test_a_bad_file_is_refused_by_name(tmp_path, content, message):
    path = tmp_path / "words.json"
    if content is not None:
        path.write_bytes(content)
    with pytest.raises(AhaError, match=rf"words\.json.*{message}"):
        WordLists.from_file(path)
