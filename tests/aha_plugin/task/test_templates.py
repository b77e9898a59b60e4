import pytest

from aha_plugin.task.templates import choose_template
from analyzer.errors import AhaError
from tests.tiny import CHAT, HYBRID, tiny_tokenizer

CHATML = "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}"
DEEPSEEK = "<｜User｜>{{ messages[-1].content }}<｜Assistant｜>"
LLAMA = "<|start_header_id|>{{ messages[-1].content }}"


def template(own, added=(), **options):
    tokenizer = tiny_tokenizer(own)
    tokenizer.add_tokens(list(added))
    return choose_template(
        tokenizer, **{"choice": "auto", "thinking": None, "system": None, "variables": {}} | options
    )


@pytest.mark.parametrize(
    ("own", "added", "name"),
    [
        (DEEPSEEK + "<think>\n", ["<|object_ref_start|>"], "deepseek"),  # R1-Distill-Qwen
        (DEEPSEEK + "{# </think> #}", ["<|start_header_id|>"], "deepseek"),  # R1-Distill-Llama, first release
        (DEEPSEEK, [], "model"),  # DeepSeek-V3, which does not think
        (CHATML, ["<|object_ref_start|>"], "qwen"),
        (CHATML + "<think>\n", ["<|object_ref_start|>"], "model"),  # QwQ
        (CHATML + HYBRID.removeprefix(CHAT), ["<|object_ref_start|>"], "model"),  # Qwen3
        (CHATML, [], "model"),  # SmolLM2
        ("Cutting Knowledge Date" + LLAMA, [], "llama"),
        (LLAMA, [], "model"),  # Llama 3.0
        (None, [], "plain"),
    ],
)
def test_the_family_is_read_from_the_tokenizer(own, added, name):
    assert template(own, added).name == name


def test_deepseeks_tokens_have_their_real_code_points():
    bar, gap = "\uff5c", "\u2581"
    expected = f"<{bar}begin{gap}of{gap}sentence{bar}><{bar}User{bar}>Q<{bar}Assistant{bar}><think>\n"
    assert template(None, choice="deepseek").fill("Q") == expected


def test_a_date_is_pinned():
    assert template("{{ strftime_now('%d %b %Y') }} " + CHAT).text.startswith("26 Jul 2024 ")


@pytest.mark.parametrize(("asked", "mode"), [(None, True), (True, True), (False, False)])
def test_the_mode_of_a_hybrid_model_is_known(asked, mode):
    assert template(HYBRID, thinking=asked).thinking is mode
    assert template(CHAT, thinking=asked).thinking is None


def test_a_system_instruction_is_kept():
    assert template(CHATML, ["<|object_ref_start|>"], system="Be brief.").text.startswith(
        "<|im_start|>system\nBe"
    )
    assert template(None, system="Be brief.").fill("Q") == "Be brief.\n\nQ\n\n"


@pytest.mark.parametrize("own", ["User: {QUERY}\nAI:", "User: {{ messages[0].content }}\nAI:"])
def test_the_users_own_template_as_text_or_as_a_file_saved_on_windows(own, tmp_path):
    path = tmp_path / "template.txt"
    path.write_text(own, encoding="utf-8-sig", newline="\r\n")
    assert template(CHAT, choice=own) == template(CHAT, choice=str(path))
    assert template(CHAT, choice=own).fill("{x}") == "User: {x}\nAI:"


@pytest.mark.parametrize("choice", ["qwen25", "{{ 1 }}", "{QUERY} {QUERY}", "{{ broken"])
def test_a_template_that_cannot_hold_a_puzzle_is_refused(choice):
    with pytest.raises(AhaError, match="aha_template"):
        template(CHAT, choice=choice)
