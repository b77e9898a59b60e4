"""Countdown: reach a target with + - * / and each of n numbers exactly once."""

from lm_eval_tasks.countdown.generator import generate
from lm_eval_tasks.countdown.grader import candidates, grade, is_doc, reference_answer

__all__ = ["candidates", "generate", "grade", "is_doc", "reference_answer"]
