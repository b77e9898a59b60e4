"""One row of a samples file: its doc, and the requests that generated text for it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from analyzer.logs.harness import settings
from analyzer.logs.json_lines import Row, parse_json
from analyzer.logs.log_file import Options, Settings
from analyzer.logs.values import ABSENT, as_messages, as_text, digest, is_blank, lookup, mapping_at
from analyzer.recording import Recording


@dataclass(frozen=True)
class Request:
    responses: list[str]  # one a repeat
    prompt: str | None
    messages: list[dict[str, str]] | None
    arguments: dict[str, Any]  # of generation
    extra: Any  # the third argument, which may be our recording

    @cached_property
    def recording(self) -> Recording | None:
        return Recording.from_json(self.extra)

    @property
    def stops_at_blank_line(self) -> bool:
        stops = self.arguments.get("until")
        return "\n\n" in (stops if isinstance(stops, list) else [stops])

    def sampling(self, heeds_do_sample: bool) -> Settings:
        return settings.sampling(self.arguments, heeds_do_sample and self.messages is None)

    def budget(self, default: int | None) -> int | None:
        # `max_length` counts the prompt too, and replaces the default.
        return settings.budget(self.arguments) or (None if "max_length" in self.arguments else default)


def doc_id_of(row: Row) -> str:
    if not (doc_id := as_text(row.get("doc_id"), "doc_id").strip()):
        raise ValueError("it has no `doc_id`")
    return doc_id


def puzzle_of(row: Row) -> str:
    """By content, since the same `doc_id` is another question under another seed or split."""
    content = {name: value for name, value in mapping_at(row, "doc").items() if not is_blank(value)}
    return digest(content or doc_id_of(row))


def given_level(row: Row, options: Options) -> Any:
    path = options.fields.get("level", "level")
    return lookup(row.get("doc"), path.removeprefix("doc.")) if path else ABSENT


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
