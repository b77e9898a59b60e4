import gzip
import json
import time
import zlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from analyzer.errors import AhaError
from analyzer.logs import json_lines
from analyzer.logs.json_lines import MAX_NESTING, JsonLines, parse_json
from tests.analyzer.logs.written_logs import column, noticed, read, write_rows

ROWS = [{"response": "a\u2028b\x85c", "id": 1}, {"response": "等一下", "id": 2}]
CLEAN = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in ROWS).encode()
BOM = b"\xef\xbb\xbf"


def rows_of(path, data):
    path.write_bytes(data)
    lines = JsonLines(path)
    return [row for _, row in lines.rows()], lines.cut_line


@pytest.mark.parametrize(
    "data",
    [
        CLEAN,
        BOM + CLEAN.replace(b"\n", b"\r\n"),
        b"\n" + CLEAN.replace(b"\n", b"\n \t\n"),
        CLEAN.replace(b"\n", b"\n" + BOM),
        CLEAN.rstrip(),
        CLEAN + b"\0" * 100,
    ],
)
def test_a_file_saved_another_way_gives_the_same_rows(tmp_path, data):
    assert rows_of(tmp_path / "a.jsonl", data) == (ROWS, None)
    assert rows_of(tmp_path / "a.jsonl.gz", gzip.compress(data)) == (ROWS, None)


@pytest.mark.parametrize("ascii_only", [True, False])
@pytest.mark.parametrize("ending", [b"", b"\n"])
def test_a_last_line_cut_anywhere_costs_that_line_only(tmp_path, ascii_only, ending):
    row = {"a": '😀 "é"\n', "b": [True, None, -1.5e-7, float("-inf"), float("nan")], "c": {"d": {}}}
    last = json.dumps(row, ensure_ascii=ascii_only).encode()
    for length in range(1, len(last)):
        assert rows_of(tmp_path / "a.jsonl", CLEAN + last[:length] + ending) == (ROWS, 3)


def test_a_cut_gzip_file_keeps_every_whole_line(tmp_path):
    rows = [{"response": f"Response {number**3}"} for number in range(30)]
    packed = gzip.compress("".join(json.dumps(row) + "\n" for row in rows).encode())
    for length in range(10, len(packed)):
        whole = zlib.decompressobj(wbits=31).decompress(packed[:length]).count(b"\n")
        assert rows_of(tmp_path / "a.jsonl.gz", packed[:length]) == (rows[:whole], whole + 1)


def test_a_cut_line_is_reported(tmp_path):
    (tmp_path / "a.jsonl").write_bytes(CLEAN[:-6])
    logs, traces = read(tmp_path)
    assert column(traces, "id") == ["1"]
    assert noticed(logs, "a.jsonl: the file is cut off at line 2")


@pytest.mark.parametrize(
    ("rest", "cause"),
    [
        (b'{"response": "cut\n{"response": "whole"}\n', "incomplete"),
        (b'{"response": "a",}', "not valid JSON"),
        (b'{"response": "a"}\r{"response": "b"}', "line feed"),
        (b'{"response": "caf\xe9"}', "UTF-8"),
        (b"Traceback (most recent call last):", "not valid JSON"),
        (b'[{"response": "a"}]', "array"),
        (b"12", "not a JSON object"),
        (b'{"a": ' + b"[" * MAX_NESTING + b"]" * MAX_NESTING + b"}", "nests deeper"),
    ],
)
def test_other_damage_names_the_file_and_the_line(tmp_path, rest, cause):
    with pytest.raises(AhaError, match=rf"a\.jsonl, line 4: .*{cause}"):
        rows_of(tmp_path / "a.jsonl", CLEAN + b"\n" + rest)


def test_damaged_gzip_data_is_an_error(tmp_path):
    with pytest.raises(AhaError, match=r"a\.jsonl\.gz, line 1: the gzip data is damaged"):
        rows_of(tmp_path / "a.jsonl.gz", CLEAN)


def test_the_limits_are_exact_and_refuse_quickly(tmp_path, monkeypatch):
    assert parse_json("[" * MAX_NESTING + "]" * MAX_NESTING)
    started = time.process_time()
    with pytest.raises(AhaError, match=r"line 1: it nests deeper"):
        rows_of(tmp_path / "a.jsonl", b'{"a":' * 2_000_000)
    assert time.process_time() - started < 1

    monkeypatch.setattr(json_lines, "MAX_LINE_BYTES", 9)
    assert rows_of(tmp_path / "a.jsonl", b'{"a": 1}\n') == ([{"a": 1}], None)
    with pytest.raises(AhaError, match=r"line 1: it is longer than the limit"):
        rows_of(tmp_path / "a.jsonl", b'{"a": 12}\n')


def test_lone_surrogates_become_one_character_and_pairs_survive(tmp_path):
    row = {"model": "m\udc80", "response": "a\ud83d b 😀 \\ud83d"}
    _, [trace] = read(write_rows(tmp_path / "a.jsonl", [row]))
    assert (trace.model, trace.response) == ("m\ufffd", "a\ufffd b 😀 \\ud83d")


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.text(), min_size=1, max_size=5), st.booleans())
def test_any_text_comes_back_unchanged(tmp_path_factory, responses, ascii_only):
    path = tmp_path_factory.getbasetemp() / "any_text.jsonl"
    lines = (json.dumps({"response": text}, ensure_ascii=ascii_only) for text in responses)
    path.write_bytes("\r\n".join(lines).encode())
    assert column(read(path)[1], "response") == responses
