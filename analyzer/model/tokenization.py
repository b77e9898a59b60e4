"""Turning prompts and responses into the tokens that a model saw."""

import json
import re
from collections.abc import Mapping, Sequence
from datetime import date
from typing import Any

# Templates that print today's date get the one in the paper's Table 1, so that a prompt never changes.
PINNED_DATE = date(2024, 7, 26)
_TODAY = re.compile(r"""strftime_now\(\s*(['"])(?P<format>.*?)\1\s*\)""")
ROUND_TRIP_SAMPLE = "Wait, that is not right.\nSo 3 + 4 = 7."


def round_trips(tokenizer: Any) -> bool:
    """False for a tokenizer that was loaded wrongly, and loses spaces or writes them as Ġ."""
    decoded = tokenizer.decode(tokenizer.encode(ROUND_TRIP_SAMPLE, add_special_tokens=False))
    return decoded.split() == ROUND_TRIP_SAMPLE.split()


def takes_bos(tokenizer: Any) -> bool:
    return tokenizer.bos_token_id is not None and tokenizer.encode("a")[0] == tokenizer.bos_token_id


def window_of(config: Any) -> int | None:
    """The most tokens that the model can attend to, if it has such a limit."""
    return getattr(config.get_text_config(), "max_position_embeddings", None)


def render_chat(
    tokenizer: Any, messages: Sequence[Mapping[str, str]], chat_template: str | None = None, **variables: Any
) -> str:
    template = tokenizer.get_chat_template(chat_template)
    pinned = _TODAY.sub(lambda call: json.dumps(PINNED_DATE.strftime(call["format"])), template)
    return tokenizer.apply_chat_template(
        list(messages), chat_template=pinned, tokenize=False, add_generation_prompt=True, **variables
    )


def thinking_variables(thinking: bool | None) -> dict[str, Any]:
    """The names under which chat templates take the mode of a model that has two."""
    return {} if thinking is None else {"enable_thinking": thinking, "thinking": thinking}


def encode_prompt(tokenizer: Any, prompt: str) -> list[int]:
    """With one BOS if the model takes one, whether or not the text spells it out."""
    ids = tokenizer.encode(prompt, add_special_tokens=False, verbose=False)
    missing = takes_bos(tokenizer) and ids[:1] != [tokenizer.bos_token_id]
    return [tokenizer.bos_token_id, *ids] if missing else ids


def encode_response(tokenizer: Any, response: str, *, after: str = "") -> tuple[list[int], list[int]]:
    """Token ids, and the offset of each token's first character. `after` is the text that it follows."""
    # SentencePiece puts a space before whatever it encodes, but a model writes none after a line break.
    lead = "\n" if after.endswith("\n") and tokenizer.tokenize("a")[0].startswith("▁") else ""
    encoded = tokenizer(lead + response, add_special_tokens=False, return_offsets_mapping=True, verbose=False)
    ids, starts, last_end = [], [], 0
    for token, (start, end) in zip(encoded.input_ids, encoded.offset_mapping, strict=True):
        if not lead or end > len(lead):
            ids.append(token)
            # Some tokenizers leave a token's leading space out of its span.
            starts.append(max(min(start, last_end) - len(lead), 0))
        last_end = end
    return ids, starts
