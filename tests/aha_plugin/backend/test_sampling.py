import random

import numpy as np
import pytest
import torch
from scipy.stats import chisquare
from transformers import MinPLogitsWarper, TemperatureLogitsWarper, TopKLogitsWarper, TopPLogitsWarper

from aha_plugin.backend.model import AhaLM
from aha_plugin.backend.sampling import Sampling, sample
from analyzer.errors import AhaError
from tests.harness import records, requests
from tests.tiny import tiny_model, tiny_tokenizer


def transformers_distribution(logits, sampling):
    warpers = [TemperatureLogitsWarper(sampling.temperature)]
    warpers += [TopKLogitsWarper(sampling.top_k)] if sampling.top_k else []
    warpers += [TopPLogitsWarper(sampling.top_p), MinPLogitsWarper(sampling.min_p)]
    for warper in warpers:
        logits = warper(None, logits)
    probs = logits.double().softmax(-1)[0].numpy()
    return probs / probs.sum()


def assert_drawn_from(tokens, probs):
    counts = np.bincount(tokens, minlength=len(probs))
    assert not counts[probs == 0].any()
    if (probs > 0).sum() > 1:
        assert chisquare(counts[probs > 0], probs[probs > 0] * len(tokens)).pvalue > 0.001


@pytest.mark.parametrize(
    ("spread", "sampling"),
    [
        (3.0, Sampling(temperature=0.6, top_p=0.95)),
        (0.3, Sampling(temperature=0.6, top_p=0.95)),  # a nucleus of several hundred tokens
        (1.0, Sampling(temperature=1.0, top_p=0.2)),
        (1.0, Sampling(temperature=1.3, top_k=20, top_p=0.8)),
        (1.0, Sampling(temperature=0.8, top_p=0.9, min_p=0.3)),
        (0.3, Sampling(temperature=1.0)),
        (1.0, Sampling(temperature=1.0, top_p=0.0)),
    ],
)
def test_tokens_follow_the_distribution_of_transformers(spread, sampling):
    logits = torch.randn(1, 600, generator=torch.Generator().manual_seed(0)) * spread
    numbers = random.Random(0)
    tokens = sample(logits.expand(20_000, -1), sampling, lambda *_: numbers.random())
    assert_drawn_from(tokens, transformers_distribution(logits, sampling))


@pytest.mark.parametrize("number", [0.0, 1 - 2**-24])
def test_extreme_random_numbers_never_pick_an_impossible_token(number):
    logits = torch.tensor([[-torch.inf, 0.0, 1.0, -torch.inf]])
    assert sample(logits, Sampling(temperature=1.0), lambda *_: number)[0] in (1, 2)


def test_the_back_ends_repeats_follow_the_models_distribution():
    model, tokenizer = tiny_model(), tiny_tokenizer()
    (request,) = requests(["Wait"], max_gen_toks=1, temperature=0.6, top_p=0.7, top_k=0)
    AhaLM(model, tokenizer=tokenizer, seed=0).generate_until([request] * 1500)
    logits = model(torch.tensor([tokenizer.encode("Wait")])).logits[:, -1].detach()
    tokens = [record.scores.ids[0] for record in records(request)]
    assert_drawn_from(tokens, transformers_distribution(logits, Sampling(temperature=0.6, top_p=0.7)))


def test_a_response_depends_on_seed_request_and_repeat_but_not_on_its_batch(tmp_path, monkeypatch):
    model, tokenizer = tiny_model(), tiny_tokenizer()
    prompts = ["Wait", "So a knight", "Wait", "Hmm, a knave says"]

    def generate(prompts, **options):
        monkeypatch.setenv("AHA_EVAL_CACHE", str(tmp_path / str(options)))
        lm = AhaLM(model, tokenizer=tokenizer, **options)
        return lm.generate_until(requests(prompts, max_gen_toks=30, temperature=0.6, top_p=0.95))

    together = generate(prompts, seed=1, batch_size=4)
    assert together[0] != together[2]
    assert generate(prompts, seed=1, batch_size=2) == together
    assert generate(prompts[3:], seed=1) == together[3:]
    assert not set(generate(prompts, seed=2)) & set(together)


def test_a_value_out_of_range_is_refused():
    with pytest.raises(AhaError, match="gen_kwargs"):
        Sampling(temperature=0.6, top_p=95)
