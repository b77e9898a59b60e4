"""The text around a puzzle (Appendix A.1)."""

import hashlib
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import jinja2

from analyzer.errors import AhaError
from analyzer.model.tokenization import render_chat, thinking_variables

QUERY = "{QUERY}"

FIXED = {
    # The paper's Table 1, with the tokens as the models spell them.
    "deepseek": "<｜begin▁of▁sentence｜><｜User｜>{QUERY}<｜Assistant｜><think>\n",
    "qwen": "<|im_start|>user\n{QUERY}<|im_end|>\n<|im_start|>assistant\n",
    "llama": (
        "<|begin_of_text|><|start_header_id|>system<|end_header_id|>\n\n"
        "Cutting Knowledge Date: December 2023\nToday Date: 26 Jul 2024\n\n<|eot_id|>"
        "<|start_header_id|>user<|end_header_id|>\n\n{QUERY}<|eot_id|>"
        "<|start_header_id|>assistant<|end_header_id|>\n\n"
    ),
    "plain": "{QUERY}\n\n",
}


@dataclass(frozen=True)
class Template:
    name: str
    text: str  # with {QUERY} where the puzzle goes
    thinking: bool | None = None  # the mode, for a model that has two

    def fill(self, question: str) -> str:
        return self.text.replace(QUERY, question)


def choose_template(
    tokenizer: Any, *, choice: str, thinking: bool | None, system: str | None, variables: dict[str, Any]
) -> Template:
    """`choice` is "auto", "model", a key of FIXED, or the user's own: a text or a file, plain or Jinja."""
    if choice == "auto":
        choice = _automatic(tokenizer, has_system=bool(system))
    if choice == "model":
        template = _from_jinja("model", tokenizer, thinking, system, variables)
    else:
        text = FIXED.get(choice) or _users_text(choice)
        name = choice if choice in FIXED else f"custom-{hashlib.sha256(text.encode()).hexdigest()[:6]}"
        if QUERY in text:
            template = Template(name, text.replace(QUERY, f"{system}\n\n{QUERY}") if system else text)
        else:
            template = _from_jinja(name, tokenizer, thinking, system, variables | {"chat_template": text})
    if template.text.count(QUERY) != 1:
        raise AhaError(f"aha_template must hold {QUERY} once, or be a Jinja template that shows `messages`.")
    return template


def _automatic(tokenizer: Any, *, has_system: bool) -> str:
    """Judged by the tokenizer, since R1-Distill-Qwen is no Qwen, and a folder can have any name."""
    if not tokenizer.chat_template:
        return "plain"
    own = tokenizer.get_chat_template()
    special = tokenizer.get_added_vocab()
    has_modes = "thinking" in own
    if has_system or has_modes:
        return "model"  # Table 1 has no place for either
    if "<｜User｜>" in own:
        return "deepseek" if "think>" in own else "model"
    if "think>" in own:
        return "model"
    if "<|im_start|>" in own and ("<|object_ref_start|>" in special or "You are Qwen" in own):
        return "qwen"
    if "<|start_header_id|>" in own and "Cutting Knowledge Date" in own:
        return "llama"
    return "model"


def _users_text(choice: str) -> str:
    if QUERY in choice or "{{" in choice:
        return choice
    try:
        return Path(os.path.expanduser(choice)).read_text(encoding="utf-8-sig")
    except (OSError, UnicodeDecodeError) as error:
        raise AhaError(
            f"aha_template={choice!r} is none of auto, model, {', '.join(FIXED)}, holds no {QUERY}, "
            f"and is no UTF-8 file that can be read ({error})."
        ) from error


def _from_jinja(
    name: str, tokenizer: Any, thinking: bool | None, system: str | None, variables: dict[str, Any]
) -> Template:
    def render(mode: bool | None) -> str:
        return render_chat(tokenizer, chat(QUERY, system), **variables | thinking_variables(mode))

    try:
        text, on, off = render(thinking), render(True), render(False)
    except (ValueError, jinja2.TemplateError) as error:
        raise AhaError(f"Cannot render the chat template: {error} Choose one with aha_template.") from error
    return Template(name, text, thinking=None if on == off else text == on)


def chat(question: str, system: str | None) -> list[dict[str, str]]:
    opening = [{"role": "system", "content": system}] if system else []
    return [*opening, {"role": "user", "content": question}]
