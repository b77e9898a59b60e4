"""Scoring existing responses and reading hidden states, against plain forward passes and minicons."""

from collections.abc import Callable, Iterator
from typing import Any

from analyzer.model.jobs import Prompt, Replay
from benchmarks.limits import product_seconds
from benchmarks.text import reasoning
from benchmarks.timing import MODELS, Row, in_own_process, peak_gb, seconds
from lm_eval_tasks import FAMILIES, LEVELS

# Responses, and the characters in each.
SCORING = {"135M": [(8, 1_000), (1, 10_000)], "360M": [(4, 1_000), (1, 10_000)]}
PROMPTS_PER_LEVEL = {"135M": 2, "360M": 1}
BATCH_SIZES = (1, 8)


def measure() -> Iterator[Row]:
    for size, name in MODELS.items():
        for count, length in SCORING[size]:
            results = {
                scorer: in_own_process(_time_scoring, name, scorer, count, length)[0] for scorer in SCORERS
            }
            ours, our_memory, tokens, floor = results.pop("ours")
            best = min(results, key=lambda scorer: results[scorer][0])
            baseline, memory, *_ = results[best]
            note = f"{our_memory:.1f} against {memory:.1f} GB beyond the model; products alone {floor:.1f} s"
            yield Row(f"Score, {size}", f"{count} × {tokens:,} tokens", ours, baseline, best, 1.5, note)
        times, _ = in_own_process(_time_hidden_states, name, PROMPTS_PER_LEVEL[size])
        ours, best = times.pop("ours"), min(times, key=times.__getitem__)
        prompts = f"{PROMPTS_PER_LEVEL[size] * len(LEVELS) * len(FAMILIES)} prompts"
        yield Row(f"Hidden states, {size}", prompts, ours, times[best], best, target=2)


def _load(name: str, per_level: int) -> tuple[Any, Any, Any, list[str]]:
    import torch

    from analyzer.model.loading import load
    from analyzer.model.options import LoadOptions
    from analyzer.model.tokenization import render_chat
    from analyzer.model.worker import Worker
    from analyzer.text.word_lists import PAPER_LISTS
    from analyzer.trace import Checkpoint

    torch.set_grad_enabled(False)
    model, tokenizer = load(Checkpoint(name), LoadOptions())
    model(torch.ones(1, 8, dtype=torch.long, device=model.device))  # brings the weights into memory
    docs = [
        doc for n in LEVELS for family in FAMILIES.values() for doc in family.generate(n, per_level, "train")
    ]
    prompts = [render_chat(tokenizer, [{"role": "user", "content": doc["question"]}]) for doc in docs]
    return Worker(name, model, tokenizer, PAPER_LISTS), model, tokenizer, prompts


def _time_scoring(name: str, scorer: str, count: int, length: int) -> tuple[float, float, int, float]:
    """Seconds, the memory that scoring added, the tokens in a response, and the least possible time."""
    worker, model, tokenizer, prompts = _load(name, per_level=1)
    pairs = [(prompt, reasoning(length, seed)) for seed, prompt in enumerate(prompts[:count])]
    before = peak_gb()
    taken = seconds(lambda: SCORERS[scorer](worker, model, tokenizer, pairs))
    added, lengths = peak_gb() - before, [len(tokenizer.encode(response)) for _, response in pairs]
    tokens, attended = sum(lengths), sum(length**2 // 2 for length in lengths)
    return (
        taken,
        added,
        tokens // count,
        product_seconds(model, tokens=tokens, predicted=tokens, attended=attended),
    )


def _ours(worker: Any, model: Any, tokenizer: Any, pairs: list[tuple[str, str]]) -> None:
    list(worker.replay([Replay(Prompt(prompt, None), response, None) for prompt, response in pairs]))


def _plain(worker: Any, model: Any, tokenizer: Any, pairs: list[tuple[str, str]]) -> None:
    """Token probabilities only: we also compute the entropy, P_A and P_R."""
    for prompt, response in pairs:
        ids = tokenizer(prompt + response, return_tensors="pt").input_ids.to(model.device)
        logprobs = model(ids, use_cache=False).logits[0, :-1].float().log_softmax(-1)
        logprobs.gather(1, ids[0, 1:, None]).cpu()


def _minicons(worker: Any, model: Any, tokenizer: Any, pairs: list[tuple[str, str]]) -> None:
    from minicons.scorer import IncrementalLMScorer

    scorer = IncrementalLMScorer(model, str(model.device), tokenizer=tokenizer)
    for prompt, response in pairs:
        scorer.token_score(prompt + response)


SCORERS: dict[str, Callable[..., None]] = {"ours": _ours, "plain pass": _plain, "minicons": _minicons}


def _time_hidden_states(name: str, per_level: int) -> dict[str, float]:
    worker, model, tokenizer, prompts = _load(name, per_level)
    by_length = sorted(prompts, key=len)

    def plain(batch_size: int) -> None:
        """At its best: prompts of like length together, and no output head."""
        for start in range(0, len(prompts), batch_size):
            texts = by_length[start : start + batch_size]
            batch = tokenizer(texts, return_tensors="pt", padding=True, padding_side="left").to(model.device)
            output = model.get_decoder()(**batch, output_hidden_states=True, use_cache=False)
            for layer in output.hidden_states:
                layer[:, -1].float().cpu()

    times = {f"plain pass, batch {size}": seconds(lambda size=size: plain(size)) for size in BATCH_SIZES}
    return times | {"ours": seconds(lambda: list(worker.hidden_states([Prompt(p, None) for p in prompts])))}
