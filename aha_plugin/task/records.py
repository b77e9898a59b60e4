"""What a task can find out about a response that a stock back end wrote."""

from aha_plugin.task.plan import Plan
from aha_plugin.task.target import Target
from analyzer.outcome import seems_cut_off
from analyzer.recording import Record


def infer_record(response: str, target: Target, plan: Plan) -> Record:
    strips = getattr(target.lm, "think_end_token", None) is not None and plan.thinking is not False
    stripped = strips or getattr(response, "reasoning_apart", False)
    finish_reason = getattr(response, "finish_reason", None)
    if finish_reason is None and target.tokenizer is not None:
        tokens = len(target.tokenizer.encode(response, add_special_tokens=False, verbose=False))
        if seems_cut_off(response, tokens=tokens, budget=plan.gen_kwargs["max_gen_toks"]):
            finish_reason = "length"
        elif not stripped:  # else the tokens that were stripped may have filled the budget
            finish_reason = "stop"
    return Record(finish_reason, reasoning_stripped=stripped)
