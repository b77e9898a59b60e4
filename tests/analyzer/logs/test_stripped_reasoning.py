import pytest

from analyzer.recording import Record, Recording
from tests.analyzer.logs.written_logs import CHAT, column, noticed, read, sample, write_run

ANSWERS = ["It is 4."] * 10
OPENED = "Why?<think>\n"


@pytest.mark.parametrize(
    ("model_args", "prompt", "responses", "stripped"),
    [
        ("pretrained=m,think_end_token=</think>", "Why?", [*ANSWERS, "<think>Hmm, cut"], True),
        ("pretrained=m,think_end_token=151668,enable_thinking=True", "Why?", ANSWERS, True),
        ("pretrained=m,think_end_token=</think>,enable_thinking=False", "Why?", ANSWERS, False),
        ("pretrained=m,think_end_token=</think>", "Why?", [*ANSWERS, "<reasoning>2+2</reasoning>4"], True),
        ("pretrained=m,think_end_token=None", "Why?", ANSWERS, False),
        ("model=m,think_end_token=</think>", "Why?", ["Hmm.</think>4"], False),  # the back end ignored it
        ("pretrained=Qwen/Qwen3-8B", "Why?", [*ANSWERS, "", "", ""], False),
        ("model=served", CHAT, [*ANSWERS, "", None, ""], True),
        ("model=gpt-4o", CHAT, [*ANSWERS, ""], False),
        ("model=gpt-4o", CHAT, [""], False),
        ("model=deepseek-ai/DeepSeek-R1", CHAT, ANSWERS, True),
        ("model=o3-mini", CHAT, ANSWERS, True),
        ("model=deepseek-ai/DeepSeek-R1", CHAT, ["Hmm.</think>4", "", ""], False),
        ("model=deepseek-ai/DeepSeek-R1", CHAT, ["Okay, so I need to", "We add. Wait, no"], False),
        ("model=Qwen/Qwen3-4B-Instruct-2507", CHAT, ANSWERS, False),
        ("model=r1-lab/olmo1-7b", CHAT, ANSWERS, False),
        ({"model": "Qwen3-8B", "chat_template_args": {"enable_thinking": False}}, CHAT, ANSWERS, False),
        ({"model": "served", "reasoning_effort": "high"}, CHAT, ANSWERS, True),
        (None, OPENED, ANSWERS, True),
        (None, OPENED, ["Okay, so I need to"], False),
        (None, "Why?", ANSWERS, False),
    ],
)
def test_stripping_is_told_from_a_model_that_does_not_think(
    tmp_path, model_args, prompt, responses, stripped
):
    rows = [sample(index, [response], prompt=prompt) for index, response in enumerate(responses)]
    logs, traces = read(write_run(tmp_path, rows, model_args=model_args))
    assert column(traces, "reasoning_stripped") == [stripped] * len(responses)
    assert noticed(logs, "was stripped before logging") == stripped


def test_one_tasks_evidence_holds_for_its_whole_run(tmp_path):
    write_run(tmp_path, [sample(index, [""], prompt=CHAT) for index in range(2)], task="aime")
    write_run(tmp_path, [sample(prompt=CHAT)])
    assert column(read(tmp_path)[1], "reasoning_stripped") == [True] * 3


def test_a_stripped_answer_is_graded_though_the_prompt_opened_thinking(tmp_path):
    recording = Recording([Record(reasoning_stripped=True), Record()], {})
    doc = {"numbers": [2, 3, 4], "target": 10}
    rows = [sample(0, ["<answer>2*3+4</answer>"] * 2, prompt=OPENED, doc=doc, recording=recording)]
    _, traces = read(write_run(tmp_path, rows, task="aha_countdown_n3", repeats=2))
    assert column(traces, "verdict") == ["correct", "missing"]
    assert column(traces, "reasoning_stripped") == [True, False]
