"""What to run when a figure or a section lacks its data."""

from analyzer.errors import AhaError


class NoData(AhaError):
    """A study lacks what was asked for. The page shows the same words in the section's place."""

    def __init__(self, reason: str, command: str) -> None:
        super().__init__(reason, command)
        self.reason = reason
        self.command = command

    def __str__(self) -> str:
        return f"{self.reason} {self.command}"


LOAD_MODELS = "aha-eval analyze PATH -o DIR --load-models"
_RUN = "aha-eval run MODEL -o DIR"

# Each is the arguments of NoData.
SENTENCES = ("No response has reasoning to measure. A run that keeps the reasoning supplies it:", _RUN)
GRADES = (
    "No response is graded. Name the field that says if it is right:",
    "aha-eval analyze PATH -o DIR --field correct=NAME",
)
SCORES = ("There are no token probabilities. Replaying the responses supplies them:", LOAD_MODELS)
MORE_SCORES = ("Too few sentences have token probabilities. Replay more responses:", LOAD_MODELS)
STATES = (
    "There are no hidden states. They need the model, and prompts of two or more levels:",
    f"{LOAD_MODELS} [--field level=NAME]",
)
PAIRS = (
    "No pair of a no-aha and an aha model answered the same puzzles. To name one:",
    "aha-eval analyze PATH -o DIR --pair NO_AHA AHA",
)
CANDIDATES = ("Candidate answers are checked only in the tasks aha_kk and aha_countdown. Run them:", _RUN)
INTERVENTIONS = (
    "No run with an intervention stands beside its baseline. Run both:",
    f"{_RUN} --forbid-reflection --force-wait 2",
)
CHECKPOINTS = (
    "No model has two checkpoints with a step in their revision or path. Run several:",
    "aha-eval run RUN/checkpoint-500 RUN/checkpoint-1000 -o DIR",
)
