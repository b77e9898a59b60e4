"""Our tasks through the harness's API back ends, where a scripted server gives known answers."""

import math
import socket

import pytest

import analyzer
from analyzer.errors import AhaError
from lm_eval_tasks import countdown, knights_knaves
from tests.harness import evaluate
from tests.server import serving
from tests.tiny import HYBRID, save_tiny, tiny_tokenizer

DOCS = knights_knaves.generate(3, 2)
KNOWN = {
    doc["question"]: family.reference_answer(doc)
    for family in (knights_knaves, countdown)
    for n in range(3, 11)
    for doc in family.generate(n, 2)
}


def answer_to(payload):
    return KNOWN[payload["messages"][-1]["content"]]


def chat_reply(content, finish_reason="stop", **more):
    return {"message": {"content": content, **more}, "finish_reason": finish_reason}


def run_chat(reply, *, model_args=None, extra_keys=(), **options):
    with serving(reply, extra_keys) as (url, received):
        arguments = {"model": "served", "base_url": f"{url}/chat/completions"} | (model_args or {})
        return evaluate("local-chat-completions", arguments, **options), received


def run_completions(folder, model_args, text="Hmm.", finish_reason="stop", **options):
    with serving(lambda _: {"text": text, "finish_reason": finish_reason}) as (url, received):
        arguments = {"model": folder, "base_url": f"{url}/completions", "tokenizer_backend": "huggingface"}
        return evaluate("local-completions", arguments | model_args, **options), received


def table(results, task="aha_kk_n3"):
    return {name.removesuffix(",none"): value for name, value in results["results"][task].items()}


@pytest.mark.parametrize("apply_chat_template", [False, True])
def test_a_chat_api_gets_the_whole_puzzle_as_one_message(apply_chat_template):
    results, received = run_chat(lambda p: chat_reply(answer_to(p)), apply_chat_template=apply_chat_template)
    assert [p["messages"] for p in received] == [[{"role": "user", "content": d["question"]}] for d in DOCS]
    assert {(p["max_tokens"], p["temperature"], p["top_p"], *p["stop"]) for p in received} == {
        (8192, 0.6, 0.95, "<|endoftext|>")
    }
    assert table(results)["acc"] == 1


def test_a_task_connects_to_nothing_but_the_server(monkeypatch):
    hosts, resolve = set(), socket.getaddrinfo

    def loopback_only(host, *arguments, **options):
        hosts.add(host)
        return resolve("127.0.0.1", *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", loopback_only)
    run_chat(lambda _: chat_reply("So."))
    assert hosts == {"127.0.0.1"}


def test_completions_stop_when_the_window_is_only_assumed(tiny_folder):
    with pytest.raises(AhaError, match="max_length=N"):
        run_completions(tiny_folder, {})


@pytest.mark.parametrize(
    "model_args",
    [
        {},
        {"add_bos_token": True},
        {"tokenized_requests": False},
        {"tokenizer_backend": None},
        {"num_concurrent": 2},
    ],
)
@pytest.mark.parametrize("apply_chat_template", [False, True])
def test_completions_get_the_whole_puzzle_with_one_bos(tiny_folder, model_args, apply_chat_template):
    arguments = model_args | {"max_length": 1000}
    _, received = run_completions(tiny_folder, arguments, apply_chat_template=apply_chat_template)
    tokenizer = tiny_tokenizer()
    # A server tokenizes text itself, and then adds a BOS.
    seen = [
        tokenizer.encode(p["prompt"]) if isinstance(p["prompt"], str) else p["prompt"][0] for p in received
    ]
    assert {*tokenizer.batch_decode(seen)} == {f"<s><|user|>{d['question']}</s><|assistant|>" for d in DOCS}
    assert all(700 < len(ids) + p["max_tokens"] <= 1000 for ids, p in zip(seen, received, strict=True))


@pytest.mark.parametrize("name", ["max_gen_toks", "max_new_tokens", "max_tokens"])
def test_the_users_budget_wins_however_it_is_spelled(tiny_folder, name):
    _, in_gen_kwargs = run_completions(tiny_folder, {}, gen_kwargs={name: 77})
    _, in_model_args = run_completions(tiny_folder, {name: 256})
    assert (in_gen_kwargs[0]["max_tokens"], in_model_args[0]["max_tokens"]) == (77, 256)


def test_every_repeat_has_its_own_seed_and_grade(tmp_path):
    def reply(payload):
        if payload["messages"][0]["content"] == DOCS[1]["question"]:
            return chat_reply("Wait. So. " + answer_to(payload), "length")
        return chat_reply(answer_to(payload) if payload["seed"] == 1236 else "Hmm.")

    results, received = run_chat(reply, metadata={"aha_repeats": 4}, logs=tmp_path / "logs")
    assert sorted(p["seed"] for p in received) == sorted([1234, 1235, 1236, 1237] * 2)
    row = table(results)
    assert (row["acc"], row["pass@k"], row["cut_off"], row["no_answer"]) == (1 / 8, 1 / 2, 1 / 2, 7 / 8)
    assert row["acc_stderr"] == pytest.approx(1 / 8)  # of the two puzzles' means, 1/4 and 0

    traces = analyzer.analyze(tmp_path / "logs").traces
    assert traces["correct"].tolist() == [False, False, True] + [False] * 5
    assert traces["reflection_rate"].mean() == pytest.approx(row["reflection_rate"])


@pytest.mark.parametrize("field", ["reasoning_content", "reasoning"])
def test_reasoning_in_a_field_of_its_own_is_graded_but_never_counted_as_no_reflection(
    field, tmp_path, caplog
):
    def reply(payload):
        if payload["messages"][0]["content"] == DOCS[1]["question"]:
            return chat_reply(None, "length", **{field: "Wait, so"})
        return chat_reply(answer_to(payload), **{field: "Wait. Hmm."})

    row = table(run_chat(reply, logs=tmp_path / "logs")[0])
    assert (row["acc"], row["cut_off"]) == (0.5, 0.5)
    assert math.isnan(row["reflection_rate"])
    assert math.isnan(row["path_repetition"])
    assert "completions endpoint" in caplog.text
    study = analyzer.analyze(tmp_path / "logs")
    assert study.traces["reflection_rate"].isna().all()
    assert "stripped" in study.manifest["notices"][0]


def test_groups_aggregate_every_metric():
    def reply(payload):
        is_countdown = "target" in payload["messages"][0]["content"]
        return (
            chat_reply("Let me try. " + "It is 5. " * 300, "length")
            if is_countdown
            else chat_reply(answer_to(payload))
        )

    results, received = run_chat(reply, tasks="aha")
    assert len(received) == 32
    for group, right in {"aha_kk": 1, "aha_countdown": 0, "aha": 0.5}.items():
        row = table(results, group)
        assert (row["acc"], row["cut_off"], row["language_repetition"]) == (right, 1 - right, 1 - right)
        assert row["reflection_rate"] == row["language_mixing"] == row["acc_stderr"] == 0


def test_an_answer_inside_thinking_that_the_prompt_opened_gets_no_credit(tmp_path):
    folder, answer = save_tiny(tmp_path / "hybrid", HYBRID), knights_knaves.reference_answer(DOCS[0])
    unclosed, _ = run_completions(folder, {"max_length": 1000}, answer, limit=1)
    closed, _ = run_completions(folder, {"max_length": 1000}, "So.</think>" + answer, limit=1)
    assert (table(unclosed)["no_answer"], table(closed)["acc"]) == (1, 1)


def test_thinking_is_switched_on_the_server():
    options = {"metadata": {"aha_thinking": False}, "extra_keys": ["chat_template_kwargs"]}
    _, received = run_chat(lambda _: chat_reply("So."), **options)
    assert received[0]["chat_template_kwargs"] == {"enable_thinking": False}


def test_a_seed_gives_fresh_puzzles_even_with_cached_requests(tmp_path, monkeypatch):
    monkeypatch.setattr("lm_eval.caching.cache.PATH", str(tmp_path))
    for seed in (0, 7):
        _, received = run_chat(lambda _: chat_reply("So."), metadata={"aha_seed": seed}, cache_requests=True)
        assert (
            received[0]["messages"][0]["content"] == knights_knaves.generate(3, 1, seed=seed)[0]["question"]
        )


@pytest.mark.parametrize(
    "metadata",
    [
        {"aha_sed": 1},
        {"aha_seed": "one"},
        {"aha_repeats": 0},
        {"aha_think_tags": ["|", "|"]},
        {"aha_thinking": "?"},
    ],
)
def test_a_wrong_option_is_named(metadata):
    with pytest.raises(AhaError, match=f"{next(iter(metadata))}.* in --metadata"):
        run_chat(lambda _: chat_reply("So."), metadata=metadata)


def test_the_users_think_tags_reach_the_analyzer_through_the_log(tmp_path):
    options = {"metadata": {"aha_think_tags": ["<plan>", "</plan>"]}, "logs": tmp_path / "logs"}
    results, _ = run_chat(lambda payload: chat_reply("<plan>" + answer_to(payload)), **options)
    study = analyzer.analyze(tmp_path / "logs")
    assert table(results)["no_answer"] == study.traces["no_answer"].mean() == 1
    assert study.sentences["thinking"].all()


def test_a_back_end_that_would_override_the_temperature_stops_the_run():
    with serving(lambda _: chat_reply("So.")) as (url, _), pytest.raises(AhaError, match="temperature=1"):
        evaluate("openai-chat-completions", {"model": "Qwen2.5", "base_url": f"{url}/chat/completions"})
