"""Whether a run's reasoning was removed before it was logged.

The harness removes it when given `think_end_token`, and drops the field in which chat APIs return it. It
records neither. The verdict holds for the whole run: what reasoning survives is that of the responses
which were cut off, and they are no fair sample of the model.
"""

import re
from collections import Counter

from analyzer.logs.harness.rows import Request
from analyzer.logs.log_file import Settings
from lm_eval_tasks.thinking import ThinkTags, markers, opens_thinking

# A chat API returns no content when the budget ends inside the reasoning. Content filters and stop
# strings empty a response too, but seldom.
MIN_EMPTY_SHARE = 0.2
MIN_EMPTY_COUNT = 2

_THINKS_ALOUD = re.compile(r"\A\s*(?:Okay|Alright), (?:so|let)|\b(?:Wait|Hmm|But wait),")
_REASONING_FAMILIES = (
    "r1",
    "qwq",
    "qwen-?3",
    "smollm3",
    "o[134]",
    "gpt-5",
    "gpt-oss",
    "magistral",
    r"gemini-(?:2\.5|3)",
    r"glm-(?:4\.[5-9]|5)",
    "minimax-m[12]",
    "think(?:ing|er)?",
    "reason(?:ing|er)",
)
_REASONING_MODEL = re.compile(rf"(?<![a-z0-9])(?:{'|'.join(_REASONING_FAMILIES)})(?![a-z0-9])")
_ANSWERS_DIRECTLY = re.compile(r"instruct|coder|chat|base|lite|no[nt]?[-_]?(?:think|reason)")


def evidence_in(request: Request, tags: ThinkTags, settings: Settings, *, ours: bool) -> Counter[str]:
    evidence: Counter[str] = Counter()
    # Our tasks record stripping where they see it, so an open tag alone means that thinking never closed.
    opened = not ours and request.prompt is not None and opens_thinking(request.prompt, tags)
    end_token = settings.get("think_end_token")
    for response in request.responses:
        kinds = {marker.kind for marker in markers(response, tags)}
        evidence.update(
            responses=1,
            chat=request.messages is not None,
            opened_by_prompt=opened,
            empty=not response.strip(),
            closed="close" in kinds,
            kept_end_token=isinstance(end_token, str) and end_token in response,
            reasons=bool(kinds - {"end"}) or _THINKS_ALOUD.search(response) is not None,
        )
    return evidence


def why_stripped(evidence: Counter[str], model: str, settings: Settings, *, described: bool) -> str | None:
    """The grounds for holding that the reasoning is gone, if any. `described`: there is a results file."""
    if settings.get("thinking") is False or settings.get("reasoning_effort") == "none":
        return None
    if "think_end_token" in settings and not evidence["kept_end_token"]:
        return "the run set think_end_token"
    if (
        evidence["closed"]
        or evidence["kept_end_token"]
        or 2 * evidence["reasons"] > evidence["responses"] - evidence["empty"]
    ):
        return None
    if evidence["opened_by_prompt"] and not described:
        return "its prompts open a think tag that no response closes"
    if not evidence["chat"]:
        return None
    if settings.get("thinking") or "reasoning_effort" in settings:
        return "thinking was switched on, but the chat API's responses hold none"
    if evidence["empty"] >= max(MIN_EMPTY_COUNT, MIN_EMPTY_SHARE * evidence["responses"]):
        return "the chat API returned many empty responses, as it does when reasoning uses up the budget"
    name = model.lower().rstrip("/").rpartition("/")[2]
    if _REASONING_MODEL.search(name) and not _ANSWERS_DIRECTLY.search(name):
        return "its name is that of a reasoning model, but the chat API's responses hold no reasoning"
    return None
