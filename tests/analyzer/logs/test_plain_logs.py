import pytest

from analyzer.errors import AhaError
from analyzer.trace import Checkpoint
from tests.analyzer.logs.written_logs import column, noticed, read, write_rows

NAN = float("nan")


@pytest.fixture
def read_rows(tmp_path):
    return lambda *rows, **fields: read(write_rows(tmp_path / "out.jsonl", rows), **fields)


def test_a_full_row(read_rows):
    row = {"model": "org/m", "task": "kk", "level": 3, "id": 7, "correct": False, "finish_reason": "length"}
    logs, [trace] = read_rows(row | {"prompt": "Q<think>\n", "response": "Hmm."})
    assert (trace.model, trace.task, trace.level, trace.id, trace.repeat) == ("org/m", "kk", 3, "7", 0)
    assert (trace.correct, trace.cut_off, trace.thinking_open) == (False, True, True)
    assert (trace.doc, trace.verdict) == (None, None)  # a label does not make the task ours
    assert logs.runs["org/m"].checkpoint == Checkpoint("org/m")
    assert logs.notices == []


def test_bare_rows_take_the_files_name_and_empty_responses_are_rows(read_rows):
    logs, traces = read_rows(*({"response": response} for response in ["", None, NAN, 42]))
    assert column(traces, "response") == ["", "", "", "42"]
    assert column(traces, "id") == ["0", "1", "2", "3"]
    assert len(set(column(traces, "puzzle"))) == 4
    assert logs.runs["out"].checkpoint is None
    assert logs.notices == ["out: 3 of 4 responses are empty."]


@pytest.mark.parametrize(
    ("field", "attribute", "spellings", "value"),
    [
        ("level", "level", [5, 5.0, "5", " 05 ", "5.0", "Level 5", "level_5", "LEVEL-5", "n=5", "５"], 5),
        ("level", "level", [-1, "-1"], -1),
        ("level", "level", [None, NAN, ""], None),
        ("correct", "correct", [True, 1, 1.0, "True", "yes", "1"], True),
        ("correct", "correct", [False, 0, 0.0, "false", "No", "0"], False),
        ("finish_reason", "cut_off", ["length", "MAX_TOKENS"], True),
        ("finish_reason", "cut_off", ["stop", "end_turn"], False),
        ("id", "id", [7, 7.0, "7"], "7"),
    ],
)
def test_spellings(read_rows, field, attribute, spellings, value):
    logs, traces = read_rows(
        *({"response": f"R{index}", field: given} for index, given in enumerate(spellings))
    )
    assert column(traces, attribute) == [value] * len(spellings)
    assert logs.notices == []


@pytest.mark.parametrize(
    ("field", "attribute", "given"),
    [("level", "level", given) for given in ["Level ?", "hard", 2.5, "3-5", "1.000", True, 10**30]]
    + [("correct", "correct", 0.5), ("finish_reason", "cut_off", "content_filter")],
)
def test_a_value_that_is_not_understood_is_empty_and_reported(read_rows, field, attribute, given):
    logs, traces = read_rows({"response": "a", field: given})
    assert column(traces, attribute) == [None]
    assert noticed(logs, f"`{field}` is not understood in 1 row(s)")


def test_fields_can_be_named_by_dotted_path(read_rows):
    row = {"out": [{"text": "Hi."}], "meta": {"n": "4"}, "a.b": "m", "level": 9}
    _, [trace] = read_rows(row, response="out.0.text", level="meta.n", model="a.b")
    assert (trace.response, trace.level, trace.model) == ("Hi.", 4, "m")


@pytest.mark.parametrize(
    ("rows", "fields", "message"),
    [
        ([{"output": "a"}], {}, "choose from 'output' with --field response=NAME"),
        ([{"id": 1}, {"response": "a"}], {}, "line 1: it has no `response`"),
        ([{"response": ["a", "b"]}], {}, "line 1: its response is a list"),
        ([{"response": "a", "messages": ["Hi"]}], {}, "line 1: its messages"),
        ([{"response": "a"}], {"level": "levle"}, "level=levle matches nothing"),
        ([{"response": "a"}], {"levle": "level"}, "no field `levle`"),
    ],
)
def test_errors_say_what_to_change(read_rows, rows, fields, message):
    with pytest.raises(AhaError, match=message):
        read_rows(*rows, **fields)


def test_a_chat_ends_before_the_response(read_rows):
    question = {"role": "user", "content": [{"type": "text", "text": "Why?"}, {"type": "image"}]}
    chat = [question, {"role": "assistant", "content": "So.\n"}]
    _, traces = read_rows({"response": "So.", "messages": chat}, {"response": "No.", "prompt": [question]})
    assert column(traces, "messages") == [[{"role": "user", "content": "Why?"}]] * 2
    assert column(traces, "prompt") == [None, None]


@pytest.mark.parametrize(
    ("row", "whole"),
    [
        ({"reasoning_content": "Hmm.", "response": "4"}, "<think>\nHmm.\n</think>\n\n4"),
        ({"reasoning": "Hmm.", "response": None}, "<think>\nHmm."),
        ({"thinking": "Hmm.", "response": "4", "prompt": "Q<think>\n"}, "Hmm.\n</think>\n\n4"),
        ({"reasoning": "<think>Hmm.</think>", "response": "4"}, "<think>Hmm.</think>\n\n4"),
        ({"reasoning": "Hmm.", "response": "Hmm. 4"}, "Hmm. 4"),
        ({"reasoning": "A gold solution.", "response": "Oh.</think>4"}, "Oh.</think>4"),
        ({"thinking": True, "reasoning": "", "response": "4"}, "4"),
    ],
)
def test_reasoning_in_a_field_of_its_own_rejoins_the_response(read_rows, row, whole):
    logs, [trace] = read_rows(row)
    assert trace.response == whole
    assert noticed(logs, "was read as the model's reasoning") == (whole != row["response"])


def test_the_reasoning_field_can_be_nested_named_or_refused(read_rows):
    row = {"message": {"content": "4", "reasoning": "Hmm."}, "cot": "Oh."}
    for fields, start in [
        ({}, "<think>\nHmm."),
        ({"reasoning": "cot"}, "<think>\nOh."),
        ({"reasoning": ""}, "4"),
    ]:
        _, [trace] = read_rows(row, response="message.content", **fields)
        assert trace.response.startswith(start)


def test_rows_with_one_id_are_repeats_within_a_level(read_rows):
    rows = [{"id": 0, "level": level, "response": "Same."} for level in (3, 3, 4)]
    logs, traces = read_rows(*rows)
    assert column(traces, "repeat") == [0, 1, 0]
    assert traces[0].puzzle == traces[1].puzzle != traces[2].puzzle
    assert noticed(logs, "1 row(s) equal an earlier row")


@pytest.mark.parametrize(
    ("rows", "groups"),
    [
        # Each row is a model, an id and a prompt; "-" is absent.
        ("a1p a2q b1P b2Q", [0, 1, 0, 1]),  # prompts worded for each model
        ("a-p a-q b-q b-r", [0, 1, 1, 3]),
        ("a1p a2q b1- b2-", [0, 1, 0, 1]),
        ("a1p a2p a3q b4p b5q", [0, 0, 2, 0, 2]),  # an id for each response, as APIs give
        ("a1p a2q a1r b1r b2q", [0, 1, 2, 2, 1]),  # shards that each count from 1
        ("a1p a2q b1q b2p", [0, 1, 1, 0]),  # row numbers in another order
        ("a1p a2q b1P b2Q c8p c9q", [0, 1, 0, 1, 0, 1]),  # a third model with ids of its own
        ("a1p a2p b1p b2p", [0, 1, 0, 1]),  # one instruction for all
    ],
)
def test_rows_share_a_puzzle_exactly_when_they_answer_one_question(read_rows, rows, groups):
    named = [dict(zip(("model", "id", "prompt"), row, strict=True)) for row in rows.split()]
    _, traces = read_rows(
        *({k: v for k, v in row.items() if v != "-"} | {"response": "So."} for row in named)
    )
    puzzles = column(traces, "puzzle")
    assert [puzzles.index(puzzle) for puzzle in puzzles] == groups


@pytest.mark.parametrize(
    ("response", "damaged"),
    [("Okay,ĠsoĠIĠneed.ĊĊFirst", True), ("Ġanni u Ġużeppi marru Ċipru ma' Ġorġ.", False)],
)
def test_tokenizer_damage_is_noticed(read_rows, response, damaged):
    logs, _ = read_rows({"response": response})
    assert noticed(logs, "out: 1 of 1 responses have Ġ or Ċ") == damaged


def test_a_table_is_refused_as_one(tmp_path):
    (tmp_path / "out.csv").write_text("model,response\nm,So.\n")
    with pytest.raises(AhaError, match="it is a table; save it as JSON Lines"):
        read(tmp_path / "out.csv")
