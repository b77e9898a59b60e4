"""What an API server says besides the text, which the harness would drop."""

from typing import Any

from lm_eval.models import api_models

REASONING_FIELDS = ("reasoning_content", "reasoning")


class Reply(str):
    """The text that the harness expects, with why it ended and whether reasoning came beside it."""

    finish_reason: str | None = None
    reasoning_apart: bool = False

    def __reduce__(self) -> tuple[type[str], tuple[str]]:
        return str, (str(self),)  # the harness's caches must stay readable without us


def listen(lm: Any) -> None:
    """Make an API back end return `Reply`s. They equal its usual strings, so no other task changes."""
    if "parse_generations" in vars(lm):
        return
    parse = lm.parse_generations

    def parse_generations(outputs: Any, **options: Any) -> list[str | None]:
        texts = parse(outputs=outputs, **options)
        bodies = outputs if isinstance(outputs, list) else [outputs]
        choices = [
            choice
            for body in bodies
            for choice in sorted(body.get("choices") or (), key=lambda choice: choice.get("index", 0))
        ]
        return list(map(_reply, texts, choices)) if len(choices) == len(texts) else texts

    lm.parse_generations = parse_generations


def _reply(text: str | None, choice: dict[str, Any]) -> Reply:
    reply = Reply(api_models.LMEVAL_MODEL_NONE_ANSWER_PLACEHOLDER if text is None else text)
    if reason := choice.get("finish_reason"):
        reply.finish_reason = "length" if reason == "length" else "stop"
    message = choice.get("message") or {}
    details = str(message.get("reasoning_details") or "")
    reply.reasoning_apart = any(str(message.get(name) or details).strip() for name in REASONING_FIELDS)
    return reply
