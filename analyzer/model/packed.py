"""Running a transformers model on unpadded tokens, with our attention in place of its own."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import torch
from torch import Tensor
from transformers import AttentionInterface

from analyzer.model.attention import Feed, PackedAttention, SlotCache

# In these, only attention mixes tokens, and it is plain causal attention with at most a sliding window and
# a cap on its scores. The tests hold each against its own forward pass. Any other model runs unpacked.
ARCHITECTURES = frozenset(
    """gemma gemma2 gemma3_text gpt2 gpt_neox granite llama mistral mixtral olmo2 olmo3 phi3 qwen2 qwen3
    qwen3_moe smollm3""".split()  # noqa: SIM905
)
# These rotations change with the longest sequence in the batch.
LENGTH_DEPENDENT_ROPE = ("dynamic", "longrope")
# Enough tokens in a pass for matrix products to reach their peak, and few enough to bound its memory.
CPU_PASS_TOKENS = 512
ACCELERATOR_PASS_TOKENS = 2048

_NAME = "aha_packed"
_current: ContextVar[PackedAttention] = ContextVar(_NAME)


def _attention(
    module: Any, query: Tensor, key: Tensor, value: Tensor, attention_mask: None, **options: Any
) -> tuple[Tensor, None]:
    scale, window, softcap = (options.get(name) for name in ("scaling", "sliding_window", "softcap"))
    attend = _current.get()
    return attend(module.layer_idx, query, key, value, scale=scale, window=window, softcap=softcap), None


AttentionInterface.register(_NAME, _attention)


def depends_on_length(model: Any) -> bool:
    """Whether a sequence's result would change with the other sequences in its batch."""
    rope = str(getattr(model.config, "rope_parameters", ""))
    return any(kind in rope for kind in LENGTH_DEPENDENT_ROPE)


def can_pack(model: Any) -> bool:
    config = model.config
    adapters = getattr(model, "peft_config", {}).values()
    return (
        config.model_type in ARCHITECTURES
        and not depends_on_length(model)
        and not getattr(config, "use_bidirectional_attention", False)
        and not any(adapter.is_prompt_learning for adapter in adapters)
        # Remote code may reuse an architecture's name.
        and all(type(m).__module__.split(".")[0] != "transformers_modules" for m in model.modules())
    )


def pass_tokens(model: Any) -> int:
    return CPU_PASS_TOKENS if model.device.type == "cpu" else ACCELERATOR_PASS_TOKENS


def cache_bytes_per_token(model: Any) -> int:
    config = model.config
    heads = getattr(config, "num_key_value_heads", None) or config.num_attention_heads
    width = getattr(config, "head_dim", None) or config.hidden_size // config.num_attention_heads
    return 2 * config.num_hidden_layers * heads * width * model.dtype.itemsize


def shared_prefix(first: Sequence[int], second: Sequence[int]) -> int:
    pairs = enumerate(zip(first, second, strict=False))
    return next((index for index, (a, b) in pairs if a != b), min(len(first), len(second)))


@contextmanager
def packed_attention(model: Any) -> Iterator[None]:
    """Let `forward` be called on the model, and leave the model as it was."""
    original = model.config._attn_implementation
    model.set_attn_implementation(_NAME)
    try:
        yield
    finally:
        model.set_attn_implementation(original)


def forward(
    model: Any, cache: SlotCache, steps: Sequence[Feed], chunks: Sequence[Feed], **options: Any
) -> Any:
    """The model's output for the tokens of `steps` and then `chunks`, as one row.

    Give `logits_to_keep` as a list: accelerate would move a tensor to the first of a model's devices.
    """
    feeds = (*steps, *chunks)
    tokens = [token for feed in feeds for token in feed.tokens]
    positions = [position for feed in feeds for position in range(feed.start, feed.end)]
    input_ids, position_ids = torch.tensor([[tokens], [positions]], device=model.device)
    previous = _current.set(PackedAttention(cache, steps, chunks))
    try:
        return model(input_ids=input_ids, position_ids=position_ids, use_cache=False, **options)
    finally:
        _current.reset(previous)
