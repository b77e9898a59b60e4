"""Loading a checkpoint."""

from typing import Any

import transformers

from analyzer.errors import AhaError
from analyzer.model.hardware import DTYPES, best_dtype, pick_device
from analyzer.model.options import LoadOptions
from analyzer.model.processes import own_device
from analyzer.model.tokenization import round_trips
from analyzer.trace import Checkpoint


def load(checkpoint: Checkpoint, options: LoadOptions) -> tuple[Any, Any]:
    """The model, ready for inference, and its tokenizer."""
    if options.dtype not in ("auto", *DTYPES):
        raise AhaError(f"Unknown dtype {options.dtype!r}. Choose auto, {', '.join(DTYPES)}.")
    device = pick_device(own_device(options.device))
    where = {
        "revision": checkpoint.revision,
        "subfolder": checkpoint.subfolder or "",
        "trust_remote_code": options.trust_remote_code,
    }
    try:
        name = checkpoint.tokenizer or checkpoint.pretrained
        tokenizer = repaired(transformers.AutoTokenizer.from_pretrained(name, **where), **where)
        model = transformers.AutoModelForCausalLM.from_pretrained(
            checkpoint.pretrained,
            dtype=DTYPES.get(options.dtype) or best_dtype(device),
            device_map=options.device_map or {"": device},
            **where,
        )
        if checkpoint.peft:
            model = _with_adapter(model, checkpoint)
    except AhaError:
        raise
    except Exception as error:  # the hub, the file formats and each architecture raise their own kinds
        raise AhaError(
            f"{cannot_load(checkpoint.peft or checkpoint.pretrained, error)} "
            "If its weights are elsewhere, give --model-path NAME=LOCATION."
        ) from error
    return model.eval(), tokenizer


def cannot_load(name: str, error: Exception) -> str:
    cause = str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__
    if "backend tokenizer" in cause:  # as in a training checkpoint that holds weights alone
        cause = (
            "its tokenizer is missing. Copy the base model's in, or add --model-args tokenizer=NAME to run"
        )
    return f"Cannot load the model {name}: {cause}."


def repaired(tokenizer: Any, **where: Any) -> Any:
    """The tokenizer or, if its class overrode `tokenizer.json` wrongly, one that follows that file."""
    if not round_trips(tokenizer):
        tokenizer = transformers.PreTrainedTokenizerFast.from_pretrained(tokenizer.name_or_path, **where)
    if not round_trips(tokenizer):
        raise AhaError(f"The tokenizer of {tokenizer.name_or_path} does not decode what it encodes.")
    return tokenizer


def _with_adapter(model: Any, checkpoint: Checkpoint) -> Any:
    from peft import PeftModel  # only those who train adapters have it

    return PeftModel.from_pretrained(model, checkpoint.peft, revision=checkpoint.revision)
