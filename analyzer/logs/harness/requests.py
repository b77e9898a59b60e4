"""The generation requests in one row of a samples file."""

from dataclasses import dataclass
from typing import Any

from analyzer.logs.json_lines import Row, parse_json
from analyzer.logs.values import as_messages, as_text, mapping_at


@dataclass(frozen=True)
class Request:
    responses: list[str]  # one a repeat
    prompt: str | None
    messages: list[dict[str, str]] | None
    arguments: dict[str, Any]  # of generation
    extra: Any  # the third argument, which may be our recording


def requests_of(row: Row) -> list[Request]:
    """Those that generated text. Nearly every task has one a doc, or none if it scores log-likelihoods."""
    logged = row.get("resps")
    if (
        not isinstance(logged, list)
        or not logged
        or not all(isinstance(item, list) and item for item in logged)
    ):
        raise ValueError("its `resps` is not a list of lists of responses")
    requests = []
    for index, responses in enumerate(logged):
        arguments = _arguments(row, index)
        context, generation, extra = [*arguments, None, None, None][:3]
        # A rolling log-likelihood is logged as text too, but has no generation arguments.
        if isinstance(responses[0], list) or (arguments and not isinstance(generation, dict)):
            continue
        texts = [as_text(response, "response") for response in responses]
        requests.append(Request(texts, *_question(context), generation or {}, extra))
    return requests


def _arguments(row: Row, index: int) -> list[Any]:
    logged = row.get("arguments")
    if isinstance(logged, list):  # as `simple_evaluate` returns them
        return logged[index] if index < len(logged) and isinstance(logged[index], list) else []
    named = mapping_at(logged, f"gen_args_{index}")
    return [named.get(f"arg_{position}") for position in range(len(named))]


def _question(context: Any) -> tuple[str | None, list[dict[str, str]] | None]:
    """The prompt, or the chat that was sent to an API: a list that holds one JSON string."""
    if not isinstance(context, list) or not context:
        return (context if isinstance(context, str) else None), None
    if isinstance(context[0], int):  # token ids
        return None, None
    return None, as_messages(parse_json(context[0]) if isinstance(context[0], str) else context)
