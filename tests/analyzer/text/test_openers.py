from dataclasses import replace

import pytest

from analyzer.text.measure import measure_text
from analyzer.text.openers import find_opener
from analyzer.text.word_lists import PAPER_LISTS


@pytest.mark.parametrize(
    ("sentence", "markup", "word"),
    [
        (" Wait, no.", " ", "Wait"),
        ("wait—no", "", "wait"),
        ("Let's see", "", "Let"),
        ("I’m lost", "", "I"),
        ("I think", "", "I"),
        ("Well-known facts", "", "Well-known"),
        ("Élodie lies", "", "Élodie"),
        ("等等，不对", "", "等等"),
        ("### **Case 1:** x", "### **", "Case"),
        ("  - 12. _Maybe_ so", "  - 12. _", "Maybe"),
        ("**2.** Try it", "**2.** ", "Try"),
        ("(a) Assume so", "(a) ", "Assume"),
        ("iv) Test", "iv) ", "Test"),
        ("## 2.1 Notice this", "## 2.1 ", "Notice"),
        ('> "Hmm," he said', '> "', "Hmm"),
        ("(Perhaps not.)", "(", "Perhaps"),
        ("✅ Good", "✅ ", "Good"),
        ("| Max | knight |", "| ", "Max"),
        ("<answer>Max lies", "<answer>", "Max"),
        ("\\textbf{So} far", "\\textbf{", "So"),
        ("3 is odd", "", None),
        ("- -3 + 4", "- ", None),
        ("2.5 is more", "", None),
        ("(a + b) * 2", "", None),
        ("I = 5", "", None),
        ("f(x) is odd", "", None),
        ("\\[ \\text{Wait} \\]", "", None),
        ("$x$ is odd", "", None),
        ("```python\nWait\n```", "", None),
        ("---\n", "---\n", None),
    ],
)
def test_opener(sentence, markup, word):
    assert find_opener(sentence) == (markup, word)


def test_lists_match_whole_words_and_phrases_with_their_case():
    text = "But wait, no. But waiting helps. But no. Waiter! WAIT. **Wait.** We go. Oh-so good."
    metrics = measure_text(text)
    assert metrics.reflection.tolist() == [True, False, False, False, False, True, False, False]
    assert metrics.aha_opener.tolist() == [False, False, False, False, False, True, True, False]


def test_a_users_own_lists():
    words = replace(PAPER_LISTS, aha=("Let's", "Hold on"), reflection=("等等",))
    metrics = measure_text("Let's go. Let me. Hold on. Hold only one. 等等，不对。Wait.", words=words)
    assert metrics.aha_opener.tolist() == [True, False, True, False, False, False]
    assert metrics.reflection.tolist() == [False, False, False, False, True, False]
