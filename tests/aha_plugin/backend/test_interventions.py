import re

import numpy as np
import pytest
import torch

from aha_plugin.backend.interventions import ForbiddenWords
from aha_plugin.backend.model import AhaLM
from analyzer.measurement import measure
from analyzer.text.word_lists import PAPER_LISTS
from analyzer.trace import Trace
from lm_eval_tasks.thinking import THINK_TAGS
from tests.harness import records, requests
from tests.tiny import tiny_model, tiny_tokenizer

REFLECTION = re.compile(r"\b(wait|hmm|maybe|oh)\b", re.IGNORECASE)


def biased(model, tokenizer, texts, bias):
    """The model, made to favour some tokens."""
    head = model.get_output_embeddings()
    head.bias = torch.nn.Parameter(torch.zeros(head.out_features))
    with torch.no_grad():
        head.bias[[token for text in texts for token in tokenizer.encode(text, add_special_tokens=False)]] = (
            bias
        )
    return model


def raw_logprobs(model, tokenizer, prompt, ids):
    prompt_ids = tokenizer.encode(prompt)
    logits = model(torch.tensor([prompt_ids + ids.tolist()])).logits[0, len(prompt_ids) - 1 : -1]
    return logits.log_softmax(-1)[range(len(ids)), ids.tolist()].detach().numpy()


def generate(model, tokenizer, count=6, **options):
    batch = requests([f"Case {n}" for n in range(count)], max_gen_toks=80, temperature=1.0, top_k=0)
    texts = AhaLM(model, tokenizer=tokenizer, seed=0, **options).generate_until(batch)
    return texts, [records(request)[0] for request in batch]


def test_forbidding_removes_the_words_however_they_are_split_and_keeps_raw_probabilities():
    tokenizer = tiny_tokenizer()
    model = biased(tiny_model(), tokenizer, [" Wait", " wait", "Hmm", " ", "O", "h", "H", "m", "."], 9.0)
    free, _ = generate(model, tokenizer)
    texts, recorded = generate(model, tokenizer, forbid_reflection=True)
    assert all(map(REFLECTION.search, free))
    assert not any(map(REFLECTION.search, texts))
    scores = recorded[0].scores
    assert scores.logprob == pytest.approx(raw_logprobs(model, tokenizer, "Case 0", scores.ids), abs=1e-4)


def test_a_forbidden_word_may_still_be_the_end_of_another():
    tokenizer = tiny_tokenizer()
    forbidden, t = ForbiddenWords(tokenizer, ["Wait"]), tokenizer.convert_tokens_to_ids("t")
    assert t in forbidden.after("So. WAI")
    assert t not in forbidden.after("Kuwai")
    assert t not in forbidden.after("wai ")


@pytest.mark.parametrize("architecture", ["llama", "cohere"])
def test_forcing_replaces_the_first_ends_of_thinking(architecture):
    tokenizer = tiny_tokenizer()
    tokenizer.add_tokens(
        ["</th", "ink>"]
    )  # the tag takes two tokens, as it does for models trained from a base
    model = biased(tiny_model(architecture), tokenizer, ["</th", "ink>", "\n"], 12.0)
    free, _ = generate(model, tokenizer, count=3)
    texts, recorded = generate(model, tokenizer, count=3, force_wait=2)
    for number, (before, text, record) in enumerate(zip(free, texts, recorded, strict=True)):
        scores = record.scores
        thinking = before[: before.index("</think>")]
        assert re.match(re.escape(thinking) + " ?Wait", text)
        assert [tokenizer.decode(token).strip() for token in scores.ids[scores.forced]] == ["Wait"] * 2
        assert "</think>" not in text[: scores.starts[scores.forced][-1]]
        expected = raw_logprobs(model, tokenizer, f"Case {number}", scores.ids)
        assert scores.logprob == pytest.approx(expected, abs=1e-4)
    assert any("</think>" in text for text in texts)


def test_forced_sentences_count_in_no_rate():
    from analyzer.model.token_scores import token_scores

    # "So." | "Wait" (forced) ", no." | "Hmm."
    probs = [0.5, 1e-6, 0.25, 0.1]
    rows = [[np.log(p), 1.0, 0.2, 0.1] for p in probs]
    scores = token_scores([1, 2, 3, 4], [0, 3, 8, 13], rows, [False, True, False, False])
    trace = Trace("m", "t", None, "0", 0, "p", "So. Wait, no. Hmm.", scores=scores)
    measured = measure(trace, PAPER_LISTS, THINK_TAGS)
    assert measured.sentences["forced"].tolist() == [False, True, False]
    assert measured.sentences["prob"] == pytest.approx([0.5, 0.25, 0.1])
    assert measured.row["reflection_rate"] == 0.5
    assert measured.row["prob"] == pytest.approx(0.3)
