"""The back end that a task's requests will go to.

The harness tells a task neither its back end nor that back end's window, yet a right prompt and budget depend
on both. The model is an argument of the function that asks the task for its requests, so we look there.
"""

import inspect
from dataclasses import dataclass
from typing import Any, Literal

from lm_eval.api.model import LM, CachingLM

from analyzer.errors import AhaError
from analyzer.model.tokenization import round_trips, takes_bos

Kind = Literal["aha", "hf", "engine", "completions", "chat"]

# By class name, so that no back end has to be imported. The first that a model inherits from decides.
KINDS: dict[str, Kind] = {
    "AhaLM": "aha",
    "HFLM": "hf",
    "LocalChatCompletion": "chat",
    "AnthropicChat": "chat",
    "TemplateAPI": "completions",
}
# What an API back end assumes when it is given no max_length: 2,048 less one.
ASSUMED_API_WINDOW = 2047


@dataclass(frozen=True)
class Target:
    lm: Any
    kind: Kind
    tokenizer: Any  # of transformers; None only for a chat API
    cached: bool  # --use_cache is on

    @property
    def is_api(self) -> bool:
        return self.kind in ("completions", "chat")

    @property
    def request_seed(self) -> int | None:
        """The run's seed, on a back end that takes a seed with each request."""
        if self.is_api:
            return self.lm._seed
        is_vllm = any(ancestor.__name__ == "VLLM" for ancestor in type(self.lm).__mro__)
        return self.lm.model_args["seed"] if is_vllm else None

    @property
    def window(self) -> int | None:
        """The length to which the back end would cut prompt and budget."""
        if self.is_api and not self.lm.tokenized_requests and self.window_is_assumed:
            return None
        return getattr(self.lm, "max_length", None)

    @property
    def window_is_assumed(self) -> bool:
        return self.is_api and self.lm.max_length == ASSUMED_API_WINDOW

    def encode(self, prompt: str) -> list[int]:
        """The tokens that the model will get for this prompt."""
        if self.kind in ("aha", "hf"):
            return self.lm.tok_batch_encode([prompt])[0][0].tolist()
        if self.tokenizer is getattr(self.lm, "tokenizer", None) and getattr(
            self.lm, "tokenized_requests", True
        ):
            return self.lm.tok_encode(prompt)
        # A server that is sent text adds its BOS; the harness asks a remote tokenizer to add none.
        sends_text = not getattr(self.lm, "tokenized_requests", False)
        return self.tokenizer.encode(prompt, add_special_tokens=sends_text, verbose=False)

    def with_one_bos(self, template: str) -> str:
        """The template with its BOS spelled out or left to the back end, whichever gives exactly one."""
        bos, bos_id = self.tokenizer.bos_token, self.tokenizer.bos_token_id
        if not bos or not (template.startswith(bos) or takes_bos(self.tokenizer)):
            return template
        for text in (template, template.removeprefix(bos), bos + template):
            first, second, *_ = self.encode(text)
            if first == bos_id != second:
                return text
        raise AhaError(
            "The prompt would not start with exactly one BOS. Drop add_bos_token from --model_args."
        )


def find_target(metadata: dict[str, Any]) -> Target:
    lm = _callers_model()
    cached = isinstance(lm, CachingLM)
    lm = lm.lm if cached else lm
    ancestors = [ancestor.__name__ for ancestor in type(lm).__mro__]
    kind: Kind = next((KINDS[name] for name in ancestors if name in KINDS), "engine")
    return Target(lm, kind, _tokenizer(lm, kind, metadata), cached)


def _callers_model() -> Any:
    """None when requests are built outside a run, as the harness's `write_out` script does."""
    frame = inspect.currentframe()
    while frame := frame and frame.f_back:
        if "lm" in frame.f_code.co_varnames and isinstance(lm := frame.f_locals.get("lm"), LM | CachingLM):
            return lm
    return None


def _tokenizer(lm: Any, kind: Kind, metadata: dict[str, Any]) -> Any:
    if kind == "chat":
        return None
    tokenizer = getattr(lm, "tokenizer", None)
    if not hasattr(tokenizer, "get_added_vocab"):
        from transformers import AutoTokenizer

        name = next(filter(None, map(metadata.get, ("tokenizer", "pretrained", "model"))), None)
        try:
            tokenizer = AutoTokenizer.from_pretrained(str(name or ""), trust_remote_code=False)
        except (OSError, ValueError) as error:
            raise AhaError(
                f"The aha tasks need the model's tokenizer to write its prompt, and found none for {name!r}. "
                "Add tokenizer=NAME to --model_args, or use a chat back end."
            ) from error
    if not round_trips(tokenizer):
        raise AhaError(
            "The model's tokenizer, as transformers loaded it, loses spaces, which would garble prompts and "
            "responses. Use --model aha, which repairs it, or give another with tokenizer= in --model_args."
        )
    return tokenizer
