"""The settings that transformers takes from a model's `generation_config` when a request leaves them out."""

from typing import Any

# The value at which each setting does nothing.
NEUTRAL: dict[str, Any] = {
    "repetition_penalty": 1.0,
    "top_k": 0,
    "min_p": None,
    "top_h": None,
    "typical_p": 1.0,
    "epsilon_cutoff": 0.0,
    "eta_cutoff": 0.0,
    "num_beams": 1,
    "penalty_alpha": None,
    "guidance_scale": None,
    "no_repeat_ngram_size": 0,
    "encoder_repetition_penalty": 1.0,
    "encoder_no_repeat_ngram_size": 0,
    "min_length": 0,
    "min_new_tokens": None,
    "exponential_decay_length_penalty": None,
    "bad_words_ids": None,
    "sequence_bias": None,
    "suppress_tokens": None,
    "begin_suppress_tokens": None,
    "forced_bos_token_id": None,
    "forced_eos_token_id": None,
    "stop_strings": None,
    "watermarking_config": None,
}
# What transformers samples with when nobody says otherwise.
DEFAULT_TOP_K = 50


def set_by_model(model: Any) -> dict[str, Any]:
    """The model's own settings that would change what it generates."""
    config = getattr(model, "generation_config", None)
    values = {name: getattr(config, name, None) for name in NEUTRAL}
    return {name: value for name, value in values.items() if value not in (None, NEUTRAL[name])}


def neutralizers(model: Any) -> dict[str, Any]:
    """The arguments that switch those settings off."""
    return {name: NEUTRAL[name] for name in set_by_model(model)}
