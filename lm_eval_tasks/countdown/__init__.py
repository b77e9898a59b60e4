from lm_eval_tasks.countdown.generator import generate
