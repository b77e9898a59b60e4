import json

import numpy as np
import pytest

from analyzer.errors import AhaError
from analyzer.recording import Record, Recording, TokenScores
from analyzer.trace import Checkpoint
from tests.analyzer.logs.written_logs import CHAT, STAMP, column, noticed, read, sample, write_run

COUNTDOWN = {"n": 3, "question": "Make 10.", "numbers": [2, 3, 4], "target": 10, "solution": "2 * 3 + 4"}
RIGHT, WRONG = "<answer>2 * 3 + 4</answer>", "<answer>2 + 3 + 4</answer>"


def filtered(*grades_by_filter):
    return [
        sample(doc_id, [f"R{doc_id}"], filter=name, exact_match=grade)
        for name, grades in grades_by_filter
        for doc_id, grade in enumerate(grades)
    ]


@pytest.mark.parametrize(
    ("rows", "config", "used", "correct"),
    [
        (filtered(("strict", [0, 0]), ("flexible-extract", [1, 0])), {}, "flexible-extract", [True, False]),
        (filtered(("b", [0, 1]), ("a", [1, 0])), {}, "b", [False, True]),
        (filtered((None, [0, 1]), (None, [1, 0])), {}, "unnamed #1", [False, True]),
        (
            filtered((None, [0, 1]), (None, [1, 0])),
            {"filter_list": [{"name": "strict"}, {"name": "flexible-extract"}]},
            "flexible-extract",
            [True, False],
        ),
    ],
)
def test_each_response_counts_once_under_one_filter(tmp_path, rows, config, used, correct):
    logs, traces = read(write_run(tmp_path, rows, **config))
    assert column(traces, "response") == ["R0", "R1"]
    assert column(traces, "correct") == correct
    assert (logs.inputs[0]["filter"], logs.inputs[0]["responses"]) == (used, 2)


def test_a_cut_in_the_second_filter_loses_a_grade_and_no_response(tmp_path):
    path = write_run(tmp_path, filtered(("strict", [0, 0]), ("flexible-extract", [1, 1])))
    path.write_bytes(path.read_bytes()[:-30])
    logs, traces = read(path)
    assert {trace.id: trace.correct for trace in traces} == {"0": True, "1": None}
    assert noticed(logs, "cut off at line 4")
    assert noticed(logs, "1 doc(s) have no row for the filter flexible-extract")


def test_two_runs_joined_in_one_file_are_refused(tmp_path):
    with pytest.raises(AhaError, match="line 2: doc 0 has other responses on line 1"):
        read(write_run(tmp_path, [sample(0, ["a"]), sample(0, ["b"])]))


def test_only_the_first_repeat_has_the_logged_grade(tmp_path):
    _, traces = read(write_run(tmp_path, [sample(0, ["a", "a", "c"])], repeats=3))
    assert column(traces, "repeat") == [0, 1, 2]
    assert column(traces, "correct") == [True, None, None]


def test_a_vote_is_not_the_first_repeats_grade(tmp_path):
    _, traces = read(write_run(tmp_path, [sample(0, "ab", filter="maj@2")], repeats=2))
    assert column(traces, "correct") == [None, None]


@pytest.mark.parametrize("model_args", ["pretrained=org/m", None])
def test_padding_from_several_processes_is_left_out(tmp_path, model_args):
    rows = [sample(0, "ab"), sample(2, "cd"), sample(1, "efxy")]
    logs, traces = read(write_run(tmp_path, rows, model_args=model_args, repeats=2))
    assert "".join(column(traces, "response")) == "abcdef"
    assert noticed(logs, "2 response(s) beyond the task's 2 a doc")


def test_partial_credit_is_no_grade_and_the_metric_can_be_named(tmp_path):
    path = write_run(tmp_path, [sample(0, exact_match=0.5, judge=1), sample(1, exact_match=1, judge=0)])
    logs, traces = read(path)
    assert column(traces, "correct") == [None, None]
    assert noticed(logs, "--field correct=NAME")
    assert column(read(path, correct="judge")[1], "correct") == [True, False]


def test_a_nan_score_is_no_grade(tmp_path):
    _, traces = read(write_run(tmp_path, [sample(0, exact_match=float("nan")), sample(1)]))
    assert column(traces, "correct") == [None, True]


@pytest.mark.parametrize(
    ("arguments", "resps"),
    [
        ({"arg_0": "Q", "arg_1": " yes"}, [[["-1.5", "False"]], [["-2.5", "True"]]]),
        ({"arg_0": "A whole text."}, [["-104.2"]]),
    ],
)
def test_log_likelihood_tasks_are_skipped_by_name(tmp_path, arguments, resps):
    scored = write_run(tmp_path, [sample(arguments={"gen_args_0": arguments}, resps=resps)], task="scored")
    with pytest.raises(AhaError, match=r"Nothing to analyze.*log-likelihood"):
        read(tmp_path)
    write_run(tmp_path)
    logs, traces = read(tmp_path)
    assert column(traces, "task") == ["gsm8k"]
    assert logs.skipped == [
        {"path": str(scored), "reason": "it is a log-likelihood task, which generates no text"}
    ]


def test_a_doc_with_several_requests_gives_each_generated_one(tmp_path):
    arguments = [["Q", {}], ["Q", " unanswerable"], ["Q again", {}]]
    _, traces = read(
        write_run(tmp_path, [sample(arguments=arguments, resps=[["a"], [["-1", "False"]], ["b"]])])
    )
    assert [(trace.id, trace.prompt, trace.correct) for trace in traces] == [
        ("0", "Q", None),
        ("0.1", "Q again", None),
    ]


def test_a_chat_api_gives_messages_and_no_prompt(tmp_path):
    _, [trace] = read(write_run(tmp_path, [sample(prompt=CHAT)]))
    assert (trace.prompt, trace.messages) == (None, [{"role": "user", "content": "Why?"}])


def test_the_level_comes_from_the_named_doc_field(tmp_path):
    path = write_run(tmp_path, [sample(0, doc={"level": "Level 5"}), sample(1, doc={"level": "Level ?"})])
    logs, traces = read(path, level="level")
    assert column(traces, "level") == [5, None]
    assert noticed(logs, "'Level ?' on line 2")
    assert column(read(path)[1], "level") == [5, None]
    assert column(read(path, level="")[1], "level") == [None, None]


def test_a_tasks_models_are_graded_by_the_best_metric_that_all_have(tmp_path):
    new = write_run(tmp_path / "a", [sample(exact_match=0, math_verify=1)], model_args="pretrained=a")
    old = write_run(tmp_path / "b", [sample(exact_match=0)], model_args="pretrained=b")
    other = write_run(tmp_path / "a", task="other", model_args="pretrained=a")

    def grades(*paths, **fields):
        return [(trace.correct, trace.graded_by) for trace in read(*paths, **fields)[1]]

    assert grades(new, other) == [(True, "math_verify"), (True, "exact_match")]
    assert grades(new, old) == [(False, "exact_match")] * 2
    named = grades(new, old, other, correct="math_verify")
    assert named == [(True, "math_verify"), (None, None), (True, "exact_match")]


def test_the_filter_is_part_of_how_a_response_was_graded(tmp_path):
    _, traces = read(write_run(tmp_path, filtered(("strict", [0]), ("flexible-extract", [1]))))
    assert column(traces, "graded_by") == ["exact_match (flexible-extract)"]


def test_a_misspelt_metric_is_refused_beside_our_tasks_too(tmp_path):
    write_run(tmp_path, [sample(doc=COUNTDOWN)], task="aha_countdown_n3")
    assert len(read(tmp_path, correct="math_verfy")[1]) == 1
    write_run(tmp_path)
    with pytest.raises(AhaError, match="matches nothing"):
        read(tmp_path, correct="math_verfy")


def test_the_harnesss_own_limits_on_a_response_are_reported(tmp_path):
    logs, _ = read(write_run(tmp_path, [sample(generation={"until": ["\n\n"]})]))
    assert noticed(logs, "only 256 tokens") and noticed(logs, "first blank line")
    assert read(write_run(tmp_path, [sample(generation={"max_gen_toks": 999})]))[0].notices == []


@pytest.mark.parametrize(
    ("backend", "version", "temperature"),
    [("vllm", "0.4.9.2", 0.6), ("vllm", "0.4.10", 0.0), ("sglang", "0.4.13", 0.6), ("hf", "0.4.3", 0.0)],
)
def test_some_engines_sample_despite_do_sample(tmp_path, backend, version, temperature):
    write_run(tmp_path, [sample(generation={"do_sample": False, "temperature": 0.6})], backend=backend)
    results = tmp_path / f"results_{STAMP}.json"
    results.write_text(results.read_text().replace("0.4.13", version))
    assert column(read(tmp_path)[1], "sampling") == [f"temperature={temperature}"]


def test_aha_thinking_says_nothing_of_the_other_tasks_of_its_run(tmp_path):
    for thinking in (False, True):
        folder, recording = tmp_path / str(thinking), Recording([Record()], {"thinking": thinking})
        write_run(folder, [sample(0, [str(thinking)])])
        rows = [sample(0, [str(thinking)], doc=COUNTDOWN, recording=recording)]
        write_run(folder, rows, task="aha_countdown_n3", metadata={"aha_thinking": thinking})
    logs, traces = read(tmp_path)
    modes = {(trace.task, logs.runs[trace.model].settings.get("thinking")) for trace in traces}
    assert modes == {("countdown", False), ("countdown", True), ("gsm8k", None)}


def test_a_puzzle_is_its_content_and_not_its_number(tmp_path):
    write_run(
        tmp_path / "a", [sample(0, doc={"q": "x"}), sample(1, doc={"q": "y"})], model_args="pretrained=a"
    )
    write_run(tmp_path / "b", [sample(0, doc={"q": "y"})], model_args="pretrained=b")
    first, second, third = column(read(tmp_path)[1], "puzzle")
    assert first != second == third


@pytest.mark.parametrize(
    ("backend", "model_args", "generation", "budget", "sampling"),
    [
        ("hf", "", {"until": []}, 256, "temperature=0.0"),
        (
            "hf",
            "",
            {"do_sample": False, "temperature": 0.6, "top_p": 0.9, "max_length": 99},
            None,
            "temperature=0.0",
        ),
        (
            "hf",
            "",
            {"do_sample": True, "temperature": 1, "top_k": 0, "max_new_tokens": 9},
            9,
            "temperature=1.0",
        ),
        ("vllm", "", {"temperature": 0.6, "top_k": -1, "top_p": 0.95}, 256, "temperature=0.6 top_p=0.95"),
        (
            "local-completions",
            ",max_gen_toks=77",
            {"do_sample": False, "temperature": 0.6},
            77,
            "temperature=0.6",
        ),
    ],
)
def test_budget_and_sampling_are_those_in_effect(tmp_path, backend, model_args, generation, budget, sampling):
    rows = [sample(generation=generation)]
    _, [trace] = read(write_run(tmp_path, rows, backend=backend, model_args=f"model=m{model_args}"))
    assert (trace.budget, trace.sampling) == (budget, sampling)


@pytest.mark.parametrize(
    ("backend", "model_args", "name", "checkpoint"),
    [
        ("hf", "pretrained=org/m,revision=step10", "org/m", Checkpoint("org/m", "step10")),
        ("hf", {"pretrained": "org/m", "revision": 1000}, "org/m", Checkpoint("org/m", "1000")),
        ("hf", {"pretrained": "org/m", "peft": "me/lora"}, "me/lora", Checkpoint("org/m", peft="me/lora")),
        (
            "hf",
            {"pretrained": "/runs/a,lr=3/step=5"},
            "/runs/a,lr=3/step=5",
            Checkpoint("/runs/a,lr=3/step=5"),
        ),
        ("hf", "pretrained=org/m,delta=me/delta", "me/delta", None),
        ("local-completions", "model=m,tokenizer=org/t", "m", Checkpoint("m", tokenizer="org/t")),
        ("openai-chat-completions", "model=gpt-4o", "gpt-4o", None),
    ],
)
def test_the_model_and_its_weights(tmp_path, backend, model_args, name, checkpoint):
    logs, _ = read(write_run(tmp_path, backend=backend, model_args=model_args))
    assert {run.name: run.checkpoint for run in logs.runs.values()} == {name: checkpoint}


def test_results_named_by_output_path_are_found(tmp_path):
    write_run(tmp_path)
    (tmp_path / f"results_{STAMP}.json").rename(tmp_path / f"mine_{STAMP}.json")
    assert list(read(tmp_path)[0].runs) == ["org/m"]


def test_samples_without_results_take_the_folders_name(tmp_path):
    logs, [trace] = read(write_run(tmp_path / "org__m", model_args=None))
    assert (trace.model, trace.task, trace.budget, logs.runs["org/m"].checkpoint) == (
        "org/m",
        "gsm8k",
        None,
        None,
    )
    assert noticed(logs, "without a results file")


def test_missing_docs_are_reported(tmp_path):
    write_run(tmp_path)
    results = tmp_path / f"results_{STAMP}.json"
    results.write_text(
        json.dumps(json.loads(results.read_text()) | {"n-samples": {"gsm8k": {"effective": 3}}})
    )
    assert noticed(read(tmp_path)[0], "1 of the 3 docs")


def test_our_tasks_are_graded_afresh_for_every_repeat(tmp_path):
    responses = [f"Hmm.</think>{WRONG}", f"Hmm.</think>{RIGHT}", f"Maybe {RIGHT}"]
    rows = [sample(0, responses, prompt="Make 10.<think>\n", doc=COUNTDOWN)]
    _, traces = read(write_run(tmp_path, rows, task="aha_countdown_n3", repeats=3))
    assert column(traces, "verdict") == ["wrong", "correct", "missing"]
    assert column(traces, "correct") == [False, True, False]
    assert (traces[0].task, traces[0].level, traces[0].doc) == ("countdown", 3, COUNTDOWN)


def test_our_name_without_our_doc_is_another_task(tmp_path):
    _, [trace] = read(write_run(tmp_path, task="aha_kk_n3"))
    assert (trace.task, trace.level, trace.correct, trace.verdict) == ("aha_kk_n3", None, True, None)


def test_a_recording_wins_over_the_logged_text_and_arguments(tmp_path):
    floats = np.array([-0.5, -1.5], dtype=np.float32)
    integers = np.array([0, 3], dtype=np.int32)
    scores = TokenScores(integers, integers, floats, floats, floats, floats, np.zeros(2, dtype=bool))
    whole = f"<think>Hmm.</think>{RIGHT}"
    recording = Recording(
        [Record("stop", text=whole, scores=scores, word_lists="abc"), Record("length")],
        {"max_tokens": 8192, "template": "qwen", "thinking": True, "puzzle_seed": 4, "dtype": "float32"},
    )
    rows = [sample(0, [RIGHT, RIGHT], doc=COUNTDOWN, generation={"max_gen_toks": 900}, recording=recording)]
    model_args = "pretrained=org/m,think_end_token=</think>"
    logs, traces = read(write_run(tmp_path, rows, task="aha_countdown_n3", model_args=model_args, repeats=2))
    assert column(traces, "response") == [whole, RIGHT]
    assert column(traces, "cut_off") == [False, True]
    assert column(traces, "verdict") == ["correct", "missing"]
    assert column(traces, "reasoning_stripped") == [False, False]
    assert (traces[0].budget, traces[0].word_lists, traces[0].scores.logprob.tolist()) == (
        900,
        "abc",
        [-0.5, -1.5],
    )
    assert recording.settings.items() <= logs.runs["org/m"].settings.items()


def test_damaged_scores_name_their_line(tmp_path):
    rows = [sample(0), sample(1, recording=Recording([Record()], {}))]
    rows[1]["arguments"]["gen_args_0"]["arg_2"]["records"][0]["scores"] = "AAAA"
    with pytest.raises(AhaError, match="line 2: its recorded scores are damaged"):
        read(write_run(tmp_path, rows))
