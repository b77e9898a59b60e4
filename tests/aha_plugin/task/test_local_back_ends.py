"""Our tasks through the back ends that hold the model themselves."""

import math

import lm_eval
import pytest
import transformers
from lm_eval.api.model import LM
from lm_eval.models.huggingface import HFLM
from lm_eval.tasks import TaskManager
from tokenizers import decoders

import analyzer
from aha_plugin.hook import TASK_FOLDER
from analyzer.errors import AhaError
from lm_eval_tasks import knights_knaves
from tests.harness import evaluate, ordinary_task
from tests.tiny import HYBRID, SMOL, save_tiny, tiny_model, tiny_tokenizer

QUESTION = knights_knaves.generate(3, 1)[0]["question"]
SHORT = {"max_gen_toks": 8}


@pytest.fixture
def generated(monkeypatch):
    """The arguments of every call to `generate`."""
    calls, original = [], transformers.GenerationMixin.generate

    def watched(model, **arguments):
        calls.append(arguments)
        return original(model, **arguments)

    monkeypatch.setattr(transformers.GenerationMixin, "generate", watched)
    return calls


def request_of(results, task="aha_kk_n3"):
    return results["samples"][task][0]["arguments"][0]


def run_ready(lm, **options):
    manager = TaskManager(
        include_path=TASK_FOLDER, include_defaults=False, metadata=options.pop("metadata", {})
    )
    return lm_eval.simple_evaluate(lm, tasks=["aha_kk_n3"], task_manager=manager, limit=1, **options)


@pytest.mark.parametrize("apply_chat_template", [False, True])
def test_the_prompt_is_templated_once_with_one_bos(tiny_folder, generated, apply_chat_template):
    evaluate(
        "hf", {"pretrained": tiny_folder}, limit=1, gen_kwargs=SHORT, apply_chat_template=apply_chat_template
    )
    assert tiny_tokenizer().decode(generated[0]["input_ids"][0]) == f"<s><|user|>{QUESTION}</s><|assistant|>"


def test_a_real_chat_model_gets_its_own_template():
    results = evaluate("hf", {"pretrained": SMOL, "dtype": "float32"}, limit=1, gen_kwargs=SHORT)
    prompt = request_of(results)[0]
    assert prompt.startswith("<|im_start|>system\nYou are a helpful AI assistant named SmolLM")
    assert prompt.endswith(f"<|im_start|>user\n{QUESTION}<|im_end|>\n<|im_start|>assistant\n")


def test_gpt2_gets_plain_text_and_a_budget_that_fits_its_window(generated):
    model_args = {"pretrained": "openai-community/gpt2"}
    results = evaluate("hf", model_args, "aha_kk_n10", limit=1, gen_kwargs={"until": [" ", "\n"]})
    prompt, gen_kwargs, _ = request_of(results, "aha_kk_n10")
    assert prompt == knights_knaves.generate(10, 1)[0]["question"] + "\n\n"
    tokenizer = transformers.AutoTokenizer.from_pretrained("openai-community/gpt2")
    assert tokenizer.decode(generated[0]["input_ids"][0]) == prompt
    longest = max(len(tokenizer.encode(doc["question"] + "\n\n")) for doc in knights_knaves.generate(10))
    assert gen_kwargs["max_gen_toks"] == 1024 - longest


def test_a_prompt_that_fills_the_window_stops_the_run(tiny_folder):
    with pytest.raises(AhaError, match="max_length"):
        evaluate("hf", {"pretrained": tiny_folder, "max_length": 64})


@pytest.mark.parametrize("backend", ["hf", "aha"])
def test_an_ordinary_task_beside_ours_does_not_change(tiny_folder, tmp_path, backend):
    task, model_args = ordinary_task(tmp_path), {"pretrained": tiny_folder, "max_length": 400}
    alone = evaluate("hf", model_args, task)
    together = evaluate(backend, model_args, ["aha_kk_n3", task], logs=tmp_path / "logs")
    for ours, theirs in zip(together["samples"]["sums"], alone["samples"]["sums"], strict=True):
        assert ours["arguments"][0][:2] == theirs["arguments"][0]
        assert (ours["resps"], ours["prompt_hash"]) == (theirs["resps"], theirs["prompt_hash"])
    assert together["results"]["sums"] == alone["results"]["sums"]
    traces = analyzer.analyze(tmp_path / "logs").traces
    assert traces["task"].tolist() == ["kk", "kk", "sums", "sums"]
    assert set(traces["score_source"].fillna("none")) == {"recorded" if backend == "aha" else "none"}


def test_the_models_own_sampling_settings_are_switched_off(generated):
    model = tiny_model()
    model.generation_config.update(do_sample=True, top_k=20, repetition_penalty=1.1, no_repeat_ngram_size=2)
    results = run_ready(HFLM(model, tokenizer=tiny_tokenizer()), gen_kwargs=SHORT)
    expected = {
        "temperature": 0.6,
        "top_p": 0.95,
        "top_k": 0,
        "repetition_penalty": 1.0,
        "no_repeat_ngram_size": 0,
    }
    assert expected.items() <= generated[0].items()
    assert expected.items() <= request_of(results)[1].items()


@pytest.mark.parametrize("backend", ["hf", "aha"])
def test_repeats_differ_and_are_all_logged(tiny_folder, backend):
    results = evaluate(backend, {"pretrained": tiny_folder}, metadata={"aha_repeats": 3}, gen_kwargs=SHORT)
    row = results["samples"]["aha_kk_n3"][0]
    assert len(set(row["resps"][0])) == len(row["arguments"][0][2]["records"]) == 3


def test_thinking_on_and_off_count_as_two_models(tmp_path):
    folder = save_tiny(tmp_path / "hybrid", HYBRID)
    for thinking, ending in ((True, "<think>\n"), (False, "<think></think>")):
        metadata = {"aha_thinking": thinking}
        results = evaluate(
            "aha", {"pretrained": folder}, metadata=metadata, gen_kwargs=SHORT, logs=tmp_path / "logs"
        )
        assert request_of(results)[0].endswith(ending)
    pairs = analyzer.analyze(tmp_path / "logs").pairs
    assert pairs[["baseline", "model"]].values.tolist() == [
        [f"{folder} [thinking off]", f"{folder} [thinking on]"]
    ]


@pytest.mark.parametrize(("backend", "known"), [("hf", False), ("aha", True)])
def test_reflection_after_think_end_token_is_unknown_unless_it_was_recorded(tiny_folder, backend, known):
    results = evaluate(backend, {"pretrained": tiny_folder, "think_end_token": "</think>"}, gen_kwargs=SHORT)
    assert math.isnan(results["results"]["aha_kk_n3"]["reflection_rate,none"]) != known


def spoiled(*, special_tag=False, loses_spaces=False, fixed_budget=None):
    model, tokenizer = tiny_model(), tiny_tokenizer(HYBRID if special_tag else None)
    model.generation_config.max_new_tokens = fixed_budget
    if special_tag:
        tokenizer.add_tokens(["</think>"], special_tokens=True)
    if loses_spaces:
        tokenizer.backend_tokenizer.decoder = decoders.Metaspace()
    return HFLM(model, tokenizer=tokenizer)


@pytest.mark.parametrize("fault", [{"special_tag": True}, {"loses_spaces": True}, {"fixed_budget": 20}])
def test_what_hf_would_spoil_stops_the_run(fault):
    with pytest.raises(AhaError, match="--model aha"):
        run_ready(spoiled(**fault))


def test_a_response_cache_that_could_hold_another_models_answers_stops_the_run(tmp_path):
    cache = str(tmp_path / "responses")
    with pytest.raises(AhaError, match="--use_cache"):
        run_ready(spoiled(), use_cache=cache, gen_kwargs={"temperature": 0})
    assert run_ready(spoiled(), use_cache=cache, gen_kwargs=SHORT)["results"]["aha_kk_n3"]["sample_len"] == 1


def test_thinking_cannot_be_set_for_a_model_with_one_mode():
    with pytest.raises(AhaError, match="aha_thinking"):
        run_ready(spoiled(), metadata={"aha_thinking": True})


class Engine(LM):
    """Tokenizes as the harness's sglang back end does, and leaves end markers in as it and vllm do."""

    max_length = 600

    def __init__(self, template, response, add_bos_token=False):
        super().__init__()
        self.tokenizer, self.response, self.add_bos_token = tiny_tokenizer(template), response, add_bos_token

    def tok_encode(self, text):
        return self.tokenizer.encode(text, add_special_tokens=self.add_bos_token)

    def generate_until(self, requests):
        self.seen = [(self.tokenizer.decode(self.tok_encode(r.args[0])), r.args[1]) for r in requests]
        return [self.response(request.args[1]["max_gen_toks"]) for request in requests]

    loglikelihood = loglikelihood_rolling = None


@pytest.mark.parametrize("template", [None, HYBRID])
@pytest.mark.parametrize("add_bos_token", [False, True])
def test_an_engine_gets_one_bos_and_only_keys_that_it_knows(template, add_bos_token):
    answer = knights_knaves.reference_answer(knights_knaves.generate(3, 1)[0])
    engine = Engine(template, lambda _: f"</think>{answer}</s>", add_bos_token)
    assert run_ready(engine)["results"]["aha_kk_n3"]["acc,none"] == 1
    ((prompt, gen_kwargs),) = engine.seen
    assert prompt.startswith("<s>")
    assert prompt.count("<s>") == 1
    assert gen_kwargs.keys() == {"until", "do_sample", "temperature", "top_p", "max_gen_toks"}


@pytest.mark.parametrize(("short_by", "cut_off"), [(0, 1), (3, 1), (20, 0)])
def test_a_length_near_the_budget_counts_as_cut_off(short_by, cut_off):
    engine = Engine(None, lambda budget: " knight" * (budget - short_by - 5) + " So Wait Hmm Let Try")
    assert run_ready(engine)["results"]["aha_kk_n3"]["cut_off,none"] == cut_off


def test_a_loop_that_merges_into_fewer_tokens_is_still_cut_off():
    row = run_ready(Engine(None, lambda budget: " knight" * (budget // 2)))["results"]["aha_kk_n3"]
    assert row["cut_off,none"] == row["language_repetition,none"] == 1


def test_the_aha_back_end_takes_a_budget_in_its_model_args(tiny_folder):
    results = evaluate("aha", {"pretrained": tiny_folder, "max_new_tokens": 5})
    assert request_of(results)[1]["max_gen_toks"] == 5


def test_vllm_gets_a_seed_for_each_repeat():
    engine = type("VLLM", (Engine,), {"model_args": {"seed": 10}})(None, lambda _: "So.")
    run_ready(engine, metadata={"aha_repeats": 3})
    assert [gen_kwargs["seed"] for _, gen_kwargs in engine.seen] == [10, 11, 12]
