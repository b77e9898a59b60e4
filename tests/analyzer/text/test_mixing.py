import pytest

from analyzer.text.measure import measure_text
from analyzer.text.mixing import Mixing


@pytest.mark.parametrize(
    ("response", "prompt", "expected"),
    [
        ("So Max 是骑士。 and 丽", None, Mixing(7, 4)),
        ("кон end שלום", "Who?", Mixing(0, 7)),
        ("Done 🎉🎉 ❤️", "Who?", Mixing(5, 3)),
        ("So είναι π", "Find π.", Mixing(3, 5)),
        ("答案 です", "问题", Mixing(3, 2)),
        ("答案 so we get", "问题", Mixing(3, 7)),
        ("答案 so we get", r"求 x 和 $ab + \sin y$", Mixing(3, 7)),
        ("答案 so we get", "<|im_start|>user\n问题<|im_end|>\n<|im_start|>assistant\n<think>", Mixing(3, 7)),
        (
            "答案 so we get",
            "Cutting Knowledge Date: December 2023\n<|eot_id|>user<|end_header_id|>问题",
            Mixing(3, 7),
        ),
        ("So 答", "1 + 1 =", Mixing(3, 1)),
        ("是 да", "Say 是", Mixing(2, 2)),
        ("So 🐱 and 🎉", "Count 🐱", Mixing(9, 1)),
    ],
)
def test_onset_and_count(response, prompt, expected):
    assert measure_text(response, prompt=prompt).collapse.mixing == expected


@pytest.mark.parametrize(
    ("response", "prompt"),
    [
        ("θ = 2π, Δx = αβγ, 5 μm, 3 Ω, ℝ, ℵ₀, 𝒯, x², xⁿ, 1ª, ℓ", None),
        ("3 × 4 → 12 ✓ ✅ ❌ ✔️ ⚠️ ➡️ ↔ ⭐ 🔹 ① © ™ ♥", None),
        ("Zoë, José, Łukasz, Nguyễn and Jose\u0301", "Who?"),
        ("Fine，yes。<｜end▁of▁sentence｜>", None),
        ("答案是 $x = \\frac{ab}{2} \\cdot \\sin y$", "问题"),
        ("答えはカタカナ", "これは"),
        ("It means hello.", "What does 你好 mean?"),
        ("Да, so it is", "Кто is it?"),
        ("Η απάντηση είναι", "Ποια είναι;"),
        ("The sum is two.", "1 + 1 ="),
    ],
)
def test_not_mixing(response, prompt):
    assert measure_text(response, prompt=prompt).collapse.mixing is None


def test_a_users_think_tags_are_not_the_models_letters():
    assert measure_text("<思考>Hmm.</思考>Yes", tags=(("<思考>", "</思考>"),)).collapse.mixing is None
