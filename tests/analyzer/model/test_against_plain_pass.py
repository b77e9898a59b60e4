"""The model passes against a plain, unbatched forward pass that shares no code with them."""

import json
import math

import numpy as np
import pytest
import torch
import transformers
from sklearn.decomposition import PCA
from sklearn.metrics import silhouette_score

import analyzer
from analyzer.model import packed
from analyzer.model.reading import last_states, logits_along
from analyzer.text.word_lists import PAPER_LISTS
from tests.tiny import PACKED, SMOL, UNPACKED, tiny_model

CHAT = "<|im_start|>user\n{}<|im_end|>\n<|im_start|>assistant\n"
RESPONSES = [
    ["Okay, 6 × 7 = 42.", " Wait, is that right?\n\n", "So the café has 42 €.\n", "**Yes** 🙂"],
    ["等等，让我想想。\n", "Hmm.", " Therefore x ≥ 3."],
]
QUESTIONS = [
    "Why?",
    "What is 6 × 7 at the café?",
    "Is Zoë a knight?",
    "Count from 1 to 3, slowly and with care.",
]
cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")


@pytest.fixture(scope="module")
def smol(tmp_path_factory):
    """Twelve responses on three levels, their study, and the plain model."""
    rows = [
        {"model": SMOL, "id": n, "level": n % 3, "prompt": CHAT.format(f"{n * 17}. {QUESTIONS[n % 4]}")}
        | {"response": "".join(RESPONSES[n % 2])}
        for n in range(12)
    ]
    folder = tmp_path_factory.mktemp("smol")
    (folder / "rows.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("AHA_EVAL_CACHE", str(folder / "cache"))
        study = analyzer.analyze([folder / "rows.jsonl"], load_models=True, dtype="float32")
    model = transformers.AutoModelForCausalLM.from_pretrained(SMOL, dtype=torch.float32)
    return rows, study, model.requires_grad_(False), transformers.AutoTokenizer.from_pretrained(SMOL)


def plain_sentence_scores(model, tokenizer, prompt, sentences, shift=0):
    """(prob, rasm) of each sentence. `shift` moves the position that RASM is read at."""
    prompt_ids = tokenizer(prompt).input_ids
    encoded = tokenizer("".join(sentences), return_offsets_mapping=True)
    probs = model(torch.tensor([prompt_ids + encoded.input_ids])).logits[0].softmax(-1)
    vocabulary = tokenizer.get_vocab()

    def mass(distribution, words):
        return sum(float(distribution[vocabulary[t]]) for w in words for t in (w, "Ġ" + w) if t in vocabulary)

    start = 0
    for sentence in sentences:
        own = [i for i, (at, _) in enumerate(encoded.offset_mapping) if start <= at < start + len(sentence)]
        prob = np.mean([float(probs[len(prompt_ids) + i - 1, encoded.input_ids[i]]) for i in own])
        before = probs[len(prompt_ids) + own[0] - 1 + shift]
        yield (
            prob,
            math.log((mass(before, PAPER_LISTS.aha) + 1e-10) / (mass(before, PAPER_LISTS.reasoning) + 1e-10)),
        )
        start += len(sentence)


@pytest.mark.parametrize("number", [0, 1, 6, 11])
def test_sentence_probability_and_rasm(smol, number):
    rows, study, model, tokenizer = smol
    ours = study.sentences[study.sentences["trace"] == number][["prob", "rasm"]].to_numpy()
    arguments = model, tokenizer, rows[number]["prompt"], RESPONSES[number % 2]
    assert ours == pytest.approx(np.array(list(plain_sentence_scores(*arguments))), abs=1e-3)
    for shift in (-1, 1):
        off_by_one = np.array(list(plain_sentence_scores(*arguments, shift)))
        assert np.abs(ours[:, 1] - off_by_one[:, 1]).min() > 1e-3


def test_silhouettes(smol):
    rows, study, model, tokenizer = smol
    outputs = [
        model(**tokenizer(row["prompt"], return_tensors="pt"), output_hidden_states=True) for row in rows
    ]
    states = np.array(
        [[layer[0, -1].double().numpy() for layer in output.hidden_states] for output in outputs]
    )
    levels = [row["level"] for row in rows]
    expected = [
        silhouette_score(PCA(2, svd_solver="full").fit_transform(states[:, layer])[:, 1:], levels)
        for layer in range(1, 31)
    ]
    ours = study.latent[study.latent["task"] == "all"].sort_values("layer")["silhouette_pc2"].to_numpy()
    assert np.isnan(ours[0])
    assert ours[1:] == pytest.approx(expected, abs=1e-3)
    assert "Aha" in study.manifest["models"][SMOL]["passes"]["words_left_out"]


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=cuda)])
@pytest.mark.parametrize("architecture", [*PACKED, *UNPACKED])
def test_logits_and_states_of_each_architecture(architecture, device, monkeypatch):
    monkeypatch.setattr(packed, "CPU_PASS_TOKENS", 16)
    monkeypatch.setattr("analyzer.model.attention.CPU_QUERY_BLOCK", 7)
    monkeypatch.setattr("analyzer.model.reading.PREPACKING_TOKENS", 0)
    model = tiny_model(architecture).requires_grad_(False).to(device)
    long = np.random.default_rng(0).integers(5, 700, 60).tolist()
    sequences = [long[:20] + long[:25], long, [7], long[:30], long, long[::-1][:9]]
    firsts = [30, 5, 0, 29, 40, 2]
    pieces = [[] for _ in sequences]
    for index, position, logits in logits_along(model, sequences, firsts):
        assert position == firsts[index] + sum(map(len, pieces[index]))
        assert len(logits) <= packed.pass_tokens(model)
        pieces[index].append(logits)
    states = dict(last_states(model, sequences))
    for index, tokens in enumerate(sequences):
        plain = model(torch.tensor([tokens], device=device), output_hidden_states=True)
        torch.testing.assert_close(
            torch.cat(pieces[index]), plain.logits[0, firsts[index] :], atol=1e-3, rtol=0
        )
        expected = torch.stack([layer[0, -1].cpu() for layer in plain.hidden_states])
        torch.testing.assert_close(states[index], expected, atol=1e-3, rtol=1e-4)
