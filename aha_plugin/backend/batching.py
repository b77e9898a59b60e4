"""How many responses to write at once, and what to do when that was too many."""

import logging
from collections.abc import Sequence
from typing import Any

from aha_plugin.backend import continuous, padded
from aha_plugin.backend.response import Response
from aha_plugin.backend.writer import Writer
from analyzer.errors import AhaError
from analyzer.model.hardware import free_bytes, is_out_of_memory, release_memory
from analyzer.model.packed import cache_bytes_per_token, can_pack

logger = logging.getLogger("lm_eval.aha")

# Beyond these, matrix products get no faster per token, and more work is lost when a run is killed.
CPU_BATCH = 64
ACCELERATOR_BATCH = 256
# The cache of an unknown architecture has an unknown size, so start low and halve if need be.
PADDED_BATCH = 16
# The rest is for activations, logits and the copy that a growing cache needs.
CACHE_SHARE_OF_MEMORY = 0.7


def automatic_size(model: Any, responses: Sequence[Response]) -> int:
    """The largest useful batch whose cache fits even if every response uses its whole budget."""
    if not can_pack(model):
        return PADDED_BATCH
    longest = max(len(response.request.prompt) + response.request.budget for response in responses)
    devices = {parameter.device for parameter in model.parameters() if not parameter.is_meta} or {
        model.device
    }
    memory = min(map(free_bytes, devices)) * len(devices) * CACHE_SHARE_OF_MEMORY
    fitting = int(memory / (longest * cache_bytes_per_token(model)))
    return max(min(fitting, CPU_BATCH if model.device.type == "cpu" else ACCELERATOR_BATCH), 1)


def write_all(model: Any, responses: Sequence[Response], writer: Writer, size: int) -> None:
    """Finish every response. When memory runs out, go on from the same tokens with half the batch."""
    generate = continuous.generate if can_pack(model) else padded.generate
    while unfinished := [response for response in responses if response.finish_reason is None]:
        size = min(size, len(unfinished))
        try:
            generate(model, unfinished, writer, size)
        except (RuntimeError, MemoryError) as error:
            if not is_out_of_memory(error):
                raise
            if size == 1:
                raise AhaError(
                    "Memory ran out for a single response. Lower max_gen_toks in --gen_kwargs, or spread "
                    "the model over several devices with parallelize=True in --model_args."
                ) from error
            size //= 2
            logger.warning("Memory ran out; going on with %d responses at a time.", size)
        release_memory()
