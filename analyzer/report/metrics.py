"""What each aggregate is called, and how its values are written, in tables and figures alike."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Metric:
    label: str
    meaning: str
    digits: int = 1
    share: bool = False  # stored as 0 to 1, shown as a percentage
    reference: float | None = None  # a value that figures mark with a line
    counts: str = ""  # what its n counts, if not responses

    @property
    def scale(self) -> int:
        return 100 if self.share else 1

    @property
    def title(self) -> str:
        return f"{self.label} (%)" if self.share else self.label

    def format(self, value: float, *, signed: bool = False) -> str:
        sign = "+" if signed else "-"
        return f"{value * self.scale:{sign}z,.{self.digits}f}".replace("-", "−")


def _share(label: str, meaning: str, counts: str = "") -> Metric:
    return Metric(label, meaning, share=True, counts=counts)


METRICS = {
    "accuracy": _share("Accuracy", "Responses whose final answer is right"),
    "cut_off": _share("Cut off", "Responses that reached the token budget"),
    "no_answer": _share("No answer", "Responses without a final answer"),
    "n_tokens": Metric("Tokens", "Mean length of a response in tokens", 0),
    "n_chars": Metric("Characters", "Mean length of a response in characters", 0),
    "aha_opener_rate": _share("Aha openers", "Sentences that open with an anthropomorphic word"),
    "reflection_rate": _share("Reflection", "Sentences that open with a reflection word, such as Wait"),
    "reflection_rate_before_loop": _share("Reflection before loops", "The same, up to a loop's onset"),
    "language_mixing": _share("Language mixing", "Responses with letters of a script the prompt lacks"),
    "language_repetition": _share("Language repetition", "Responses that end in an exact loop"),
    "path_repetition": _share("Path repetition", "Responses that repeat their steps with small changes"),
    "collapse": _share("Collapse", "Responses with language mixing or either kind of repetition"),
    "prob": Metric("Sentence probability", "Mean of the responses' mean sentence probability", 3),
    "prob_before_loop": Metric("Probability before loops", "The same, up to a loop's onset", 3),
    "prob_pooled": Metric(
        "Pooled probability", "Mean over all sentences, as in the paper", 3, counts="sentence"
    ),
    "rasm": Metric("RASM", "Log odds of an anthropomorphic against a reasoning opener", 2, reference=0),
    "rasm_before_loop": Metric("RASM before loops", "The same, up to a loop's onset", 2, reference=0),
    "rasm_word": Metric("RASM at words", "Over the sentences that start with a word", 2, reference=0),
    "rasm_pooled": Metric(
        "Pooled RASM", "Mean over all sentences, as in the paper", 2, reference=0, counts="sentence"
    ),
    "coverage": _share("Coverage", "Probability that the two word lists hold at the start of a sentence"),
    "rasm_skewness": Metric("Skewness", "Skewness of RASM", 2, reference=0, counts="sentence"),
    "rasm_kurtosis": Metric("Excess kurtosis", "Excess kurtosis of RASM", 2, reference=0, counts="sentence"),
    "rasm_bimodality": Metric(
        "Bimodality", "Of RASM; over 5/9 hints at two modes", 2, reference=5 / 9, counts="sentence"
    ),
    "accuracy_with_reflection": _share("Accuracy with reflection", "Of responses with a reflection"),
    "accuracy_without_reflection": _share("Accuracy without", "Of responses without a reflection"),
    "found_correct": _share("Right answer appears", "Responses that state a right answer anywhere"),
    "first_correct_position": _share("First right at", "How far into the response it first appears"),
    "share_after_first_correct": _share("Written after it", "Share of the response that follows it"),
    "fixed": _share("Wrong to right", "Reflections between a wrong candidate and a right one", "reflection"),
    "broke": _share("Right to wrong", "Reflections between a right candidate and a wrong one", "reflection"),
    "unchanged": _share("No change", "Reflections between two right or two wrong candidates", "reflection"),
}
