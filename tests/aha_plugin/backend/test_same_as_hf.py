"""Greedy output against the harness's own `hf` back end, token for token."""

import pytest
import torch
from lm_eval.models.huggingface import HFLM

from aha_plugin.backend import continuous
from aha_plugin.backend.model import AhaLM
from analyzer.model import packed
from tests.harness import records, requests
from tests.tiny import PACKED, SMOL, UNPACKED, tiny_model, tiny_tokenizer

SHARED = "On an island, everyone is either a knight or a knave. "
PROMPTS = [SHARED + "Hugo says " * n + "so" for n in (0, 7, 2, 12)] + ["×÷ 你好", "<s>Wait", SHARED + "so"]
cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")


def both(model, tokenizer, prompts, *, batch_size=3, lm_options=None, **gen_kwargs):
    """Our texts, hf's texts, our requests, and the tokens that hf generated for each prompt."""
    options = {"tokenizer": tokenizer} | (lm_options or {})
    stock, tokens = HFLM(model, **options), []
    generate = stock._model_generate

    def watched(context, **arguments):
        output = generate(context=context, **arguments)
        tokens.append(output[0, context.shape[1] :].tolist())
        return output

    stock._model_generate = watched
    ours = requests(prompts, **gen_kwargs)
    texts = AhaLM(model, batch_size=batch_size, **options).generate_until(ours)
    return texts, [stock.generate_until([r])[0] for r in requests(prompts, **gen_kwargs)], ours, tokens


def test_every_packed_architecture_is_tested():
    assert set(PACKED) == packed.ARCHITECTURES


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=cuda)])
@pytest.mark.parametrize("architecture", [*PACKED, *UNPACKED])
def test_greedy_tokens_equal_hf(architecture, device, monkeypatch):
    monkeypatch.setattr(packed, "CPU_PASS_TOKENS", 20)  # prompts are read in several pieces
    model = tiny_model(architecture).to(device)
    assert packed.can_pack(model) == (architecture in PACKED)
    texts, expected, ours, tokens = both(
        model, tiny_tokenizer(), PROMPTS, until=["ing", " a"], max_gen_toks=24
    )
    assert texts == expected
    for request, its_tokens in zip(ours, tokens, strict=True):
        (record,) = records(request)
        kept = record.scores.ids.tolist()
        assert kept == its_tokens[: len(kept)]
        assert record.finish_reason == "stop" or len(kept) == len(its_tokens) == 24


def test_stop_strings_end_some_responses_early_and_the_cache_grows(monkeypatch):
    monkeypatch.setattr("analyzer.model.attention.SMALLEST_CAPACITY", 8)
    model = tiny_model(eos_token_id=None)
    texts, expected, ours, _ = both(model, tiny_tokenizer(), PROMPTS, until=["Hmm"], max_gen_toks=400)
    assert texts == expected
    lengths = [len(records(request)[0].scores.ids) for request in ours]
    assert max(lengths) > 4 * min(lengths)


def test_smollm2_equals_hf():
    import transformers

    model = transformers.AutoModelForCausalLM.from_pretrained(SMOL, dtype=torch.float32)
    tokenizer = transformers.AutoTokenizer.from_pretrained(SMOL)
    chat = "<|im_start|>user\n{}<|im_end|>\n<|im_start|>assistant\n"
    prompts = [chat.format("Say hi."), chat.format("Write 12 × 3 in Chinese: 十二"), "1, 2, 3, 4,"]
    texts, expected, ours, tokens = both(model, tokenizer, prompts, until=[", 8"], max_gen_toks=20)
    assert texts == expected
    assert texts[2] == " 5, 6, 7"
    assert records(ours[1])[0].scores.ids.tolist()[:10] == tokens[1][:10]


@pytest.mark.parametrize(
    "config", [{"repetition_penalty": 1.8}, {"eos_token_id": list(range(2, 60))}, {"no_repeat_ngram_size": 1}]
)
def test_the_models_generation_config_applies_as_on_hf(config):
    model = tiny_model()
    plain, *_ = both(model, tiny_tokenizer(), PROMPTS[:3], max_gen_toks=40)
    model.generation_config.update(**config)
    # In a batch, transformers' own loop would count the padding among the n-grams.
    texts, expected, *_ = both(model, tiny_tokenizer(), PROMPTS[:3], batch_size=1, max_gen_toks=40)
    assert texts == expected != plain


def test_beam_search_is_left_to_transformers():
    texts, expected, ours, _ = both(
        tiny_model(), tiny_tokenizer(), PROMPTS[:2], batch_size=1, num_beams=3, max_gen_toks=8
    )
    assert texts == expected
    assert len(ours[0].args) == 2


def test_a_rotation_that_depends_on_length_is_not_batched():
    rope = {"rope_type": "dynamic", "factor": 4.0, "rope_theta": 100.0}
    model = tiny_model(rope_parameters=rope)
    texts, expected, *_ = both(model, tiny_tokenizer(), PROMPTS[:3], max_gen_toks=10)
    assert not packed.can_pack(model)
    assert texts == expected


@pytest.mark.parametrize("as_id", [False, True])
def test_think_end_token_strips_the_log_as_on_hf_but_the_record_keeps_all(as_id):
    model, tokenizer = tiny_model(), tiny_tokenizer()
    (whole,), _, (request,), _ = both(model, tokenizer, PROMPTS[:1], max_gen_toks=20)
    token = next(
        t for t in records(request)[0].scores.ids.tolist()[3:] if tokenizer.decode(t).strip().isalpha()
    )
    options = {"think_end_token": token if as_id else tokenizer.decode(token)}
    texts, expected, (request,), _ = both(model, tokenizer, PROMPTS[:1], lm_options=options, max_gen_toks=20)
    assert texts == expected != [whole]
    assert records(request)[0].text == whole


def test_a_long_prompt_of_another_benchmark_is_cut_as_on_hf():
    texts, expected, *_ = both(
        tiny_model(), tiny_tokenizer(), PROMPTS, lm_options={"max_length": 30}, max_gen_toks=10
    )
    assert texts == expected


def test_the_model_is_left_as_it_was():
    model = tiny_model(tie_word_embeddings=True)
    before = {name: tensor.clone() for name, tensor in model.state_dict().items()}
    AhaLM(model, tokenizer=tiny_tokenizer()).generate_until(requests(PROMPTS, max_gen_toks=3))
    assert all(torch.equal(tensor, before[name]) for name, tensor in model.state_dict().items())
    model(torch.tensor([[5, 6]]), labels=torch.tensor([[5, 6]])).loss.backward()  # it can still be trained
    assert model.model.layers[0].mlp.up_proj.weight.grad.abs().sum() > 0


def test_a_loop_takes_few_passes_and_the_same_tokens(monkeypatch):
    model, passes = tiny_model(initializer_range=0.02, tie_word_embeddings=True), []
    forward = continuous.forward
    monkeypatch.setattr(continuous, "forward", lambda *a, **k: passes.append(1) or forward(*a, **k))
    texts, expected, *_ = both(model, tiny_tokenizer(), PROMPTS[:3], max_gen_toks=150)
    assert texts == expected
    assert len(passes) < 50


def test_mixed_precision_runs_and_stays_close():
    options = {"mixed_precision_dtype": "bfloat16"}
    *_, ours, tokens = both(tiny_model(), tiny_tokenizer(), PROMPTS, lm_options=options, max_gen_toks=3)
    assert sum(records(r)[0].scores.ids.tolist() == t for r, t in zip(ours, tokens, strict=True)) >= 5
