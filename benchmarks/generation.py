"""`--model aha`, scores included, against `--model hf` at its best batch size, through the harness."""

import time
from collections.abc import Iterator

from benchmarks.limits import product_seconds
from benchmarks.timing import MODELS, Row, in_own_process

TASKS = ["aha_kk_n3", "aha_kk_n6", "aha_countdown_n4", "aha_countdown_n7"]
# Left alone, these small models often answer in a dozen tokens, which no reasoning model does.
TEMPLATE = "<|im_start|>user\n{QUERY}<|im_end|>\n<|im_start|>assistant\nLet's go step by step.\n\n"
# Model, puzzles a task, budget, and the batch sizes that hf is tried at.
CASES = [
    ("135M", 8, 128, (8, 32)),
    ("135M", 4, 768, (1, 16)),
    ("360M", 4, 128, (8, 16)),
    ("360M", 3, 512, (1, 12)),
]


def measure() -> Iterator[Row]:
    for size, limit, budget, batch_sizes in CASES:
        (tokens, taken, floor), peak = in_own_process(_generate, "aha", 1, MODELS[size], limit, budget)
        # One at a time, no response waits for another, so a puzzle of each task gives the rate.
        stock = {
            batch: in_own_process(_generate, "hf", batch, MODELS[size], limit if batch > 1 else 1, budget)
            for batch in batch_sizes
        }
        rates = {batch: count / seconds for batch, ((count, seconds, _), _) in stock.items()}
        best = max(rates, key=rates.__getitem__)
        tried = ", ".join(f"{rate:.0f} at batch {batch}" for batch, rate in rates.items())
        memory = f"peak {peak:.1f} against {stock[best][1]:.1f} GB"
        yield Row(
            f"Generate, {size}",
            f"{limit * len(TASKS)} puzzles, budget {budget}",
            taken,
            tokens / rates[best],  # the two sample differently, so they are compared per token
            f"hf, batch {best}",
            target=3,
            note=f"{tokens / taken:.0f} tokens/s against {tried}; {memory}; products alone {floor:.1f} s",
        )


def _generate(backend: str, batch_size: int, name: str, limit: int, budget: int) -> tuple[int, float, float]:
    """The tokens of the responses, the seconds that the back end spent on them, and the least possible."""
    import lm_eval
    from lm_eval.api.registry import get_model
    from lm_eval.tasks import TaskManager

    from analyzer.model.hardware import best_device, best_dtype

    device = best_device()
    lm = get_model(backend)(name, device=str(device), dtype=best_dtype(device), batch_size=batch_size)
    generate_until, measured = lm.generate_until, []

    def timed(requests: list[object]) -> list[str]:
        start = time.perf_counter()
        texts = generate_until(requests)
        taken = time.perf_counter() - start
        measured.append((sum(len(lm.tok_encode(text, add_special_tokens=False)) for text in texts), taken))
        return texts

    lm.generate_until = timed
    manager = TaskManager(include_defaults=False, metadata={"aha_template": TEMPLATE})
    lm_eval.simple_evaluate(
        lm, tasks=TASKS, task_manager=manager, limit=limit, gen_kwargs={"max_gen_toks": budget}
    )
    tokens, taken = measured[0]
    return tokens, taken, product_seconds(lm.model, tokens=tokens, predicted=tokens, attended=0)
