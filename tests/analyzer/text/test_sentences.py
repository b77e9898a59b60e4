from itertools import pairwise

import pytest

from analyzer.text.sentences import sentence_ends

# Each case is a text with ¦ at every boundary.
CASES = {
    "stops": [
        "Hmm.¦ Oh!¦ Is it?¦ Yes",
        "Wait, no.¦ Hmm.¦  wait, yes. ",
        "No.¦ Try again.",
        "Really?!¦ Yes...¦ maybe.",
        "So x = 5.¦ 7 is next.",
        "It is 450!¦ That works.",
        "What is 2 + 3?¦ 5.¦ So it fits.",
        "It passes through A.¦ Then B.",
    ],
    "lines": [
        "Samuel: Knight\n¦Ella: Knave",
        "One.\n\n¦Two.  \n \n¦   - three\n",
        "One.\r\n\r\n¦Two\r\n¦3. Three\r¦Four\u2028¦Five",
        "\n\nLeading space is kept.¦ So is trailing.\n  ",
    ],
    "false stops": [
        "Pi is 3.14, see numpy.org or v1.2.3.¦ Good.",
        "Some, e.g. Max, lie, i.e. Ella vs. Dr. Who (cf. Eq. 3).¦ Yes.",
        "Cats, dogs, etc. are pets, fish, etc.¦ They eat.",
        "At 5 p.m. we left the U.S. for good at 6 a.m.¦ Then E. coli grew.",
        "So 5! = 120 and n! / (n - k)! * 2 is even.",
        "Sum 1 + 2 + ... + n, and Ann → ... → Bob -> ... -> Cy.",
    ],
    "lists": [
        "1. First.¦ More.\n¦  12. Second\n¦- 3. Third\n¦b. Fourth\n¦iv. Fifth",
        "**1. Assume** so.\n¦### 2.1. Check it",
        "Steps: 1. Add them.¦ 2. Halve it.",
        "The total is: 1.¦ So we stop.",
        'It says "11. Ann is older."¦ Fine.',
        "450.\n¦Done",
    ],
    "quotes and emphasis": [
        'Ella says "Max lies."¦ So he does.',
        "She said “No!”¦ Then (quietly.)¦ **Done.**¦ Next",
        '"Max lies." is false, and "Why?" - he asks.',
    ],
    "formulas": [
        "So\n¦\\[\na = 1. \\\\[2pt]\n\nb = 2\n\\]\n¦Then",
        "$$\na = 1.\nb = 2\n$$\n¦Text.¦ More.\n¦$$ c $$",
        "\\begin{align*}\na &= \\begin{cases}\n1. \n\\end{cases}\n\\end{align*}\n¦Next",
        "We get \\( 3! A \\) and $n! K$ here.¦ Good.",
        "So $x = 5.$¦ Then \\(y = 2.\\)¦ And \\[ z = 1. \\]¦ Done",
        "So $x = 5.$ and more.",
        "It costs $5.¦ Then $6.¦ Or \\$7.¦ And 8\\$.",
    ],
    "code and tables": [
        "Run:\n¦```python\nx = 1. \n\nprint('A. B')\n```\n¦Done.",
        "```\r\na\r\n```\r\n¦b\r\n¦~~~\r\nc\r\n~~~",
        "````md\n```\na\n```\n````\n¦After",
        "Use `a. B` here.¦ Yes.",
        "| Who | Says |\n¦|---|---|\n¦| Max | Hi. Bye! |\n¦After.¦ That.",
        "|x| = 3.¦ So x is 3.",
    ],
    "unclosed markup": [
        "```python\n¦One.¦ Two.",
        "```python\n¦Cut.¦ Again:\n¦```python\nx\n```",
        "\\[ a\n¦Wait.¦ Redo:\n¦\\[\nb\n\\]",
        "$$ a\n\n¦Wait.¦ Redo:\n\n¦$$\nb\n$$",
        "\\begin{align}\n¦One.¦ Two.",
        "An odd ` tick.¦ A \\( bracket.¦ A $sign.\n¦End",
    ],
    "other scripts": ["你好。¦他说：“是！”¦真的吗？\n¦对", "Это так.¦ Да.", "यह है।¦ हाँ"],
}


@pytest.mark.parametrize("marked", [case for cases in CASES.values() for case in cases])
def test_boundaries(marked):
    text = marked.replace("¦", "")
    assert [text[start:end] for start, end in pairwise([0, *sentence_ends(text)])] == marked.split("¦")


@pytest.mark.parametrize("text", ["", " ", "\n\r\n\t\u3000"])
def test_white_space_holds_no_sentence(text):
    assert sentence_ends(text) == []
