"""Knights & Knaves: tell who is truthful from one statement by each of n people."""

from lm_eval_tasks.knights_knaves.generator import generate
from lm_eval_tasks.knights_knaves.grader import candidates, grade, is_doc, reference_answer

__all__ = ["candidates", "generate", "grade", "is_doc", "reference_answer"]
