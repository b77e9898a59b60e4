"""Small random models with a tokenizer of their own, so that most tests download nothing."""

from functools import cache

import torch
import transformers
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors, trainers

from analyzer.text.word_lists import PAPER_LISTS
from lm_eval_tasks import FAMILIES

SMOL = "HuggingFaceTB/SmolLM2-135M-Instruct"
CHAT = (
    "{{ bos_token }}{% for m in messages %}<|{{ m.role }}|>{{ m.content }}</s>{% endfor %}"
    "{% if add_generation_prompt %}<|assistant|>{% endif %}"
)
HYBRID = (
    CHAT
    + "{% if enable_thinking is defined and not enable_thinking %}<think></think>"
    + "{% else %}<think>\n{% endif %}"
)

EXPERTS = {"num_experts_per_tok": 2}
WINDOWED = {"sliding_window": 12, "layer_types": ["sliding_attention", "full_attention"]}
PACKED = {
    "gemma": {"head_dim": 16},
    "gemma2": WINDOWED | {"head_dim": 16, "attn_logit_softcapping": 2.0, "final_logit_softcapping": 5.0},
    "gemma3_text": WINDOWED | {"head_dim": 16},
    "gpt2": {"scale_attn_by_inverse_layer_idx": True},
    "gpt_neox": {},
    "granite": {"logits_scaling": 2.0, "attention_multiplier": 0.3},
    "llama": {},
    "mistral": {"sliding_window": 12},
    "mixtral": EXPERTS | {"num_local_experts": 4, "sliding_window": 12},
    "olmo2": {},
    "olmo3": WINDOWED,
    "phi3": {"sliding_window": 12},
    "qwen2": WINDOWED | {"use_sliding_window": True},
    "qwen3": {"head_dim": 16},
    "qwen3_moe": EXPERTS | {"head_dim": 16, "num_experts": 4, "moe_intermediate_size": 16},
    "smollm3": {"no_rope_layers": [1, 0]},
}
# ALiBi, logits scaled after the head, and no attention at all.
UNPACKED = {"bloom": {}, "cohere": {"logit_scale": 0.5}, "mamba": {"state_size": 4}}


@cache
def _trained():
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    words = [f"{word}. {word}\n" for word in (*PAPER_LISTS.aha, *PAPER_LISTS.reasoning) if word != "Umm"] * 20
    questions = [doc["question"] for family in FAMILIES.values() for doc in family.generate(3, 10)]
    trainer = trainers.BpeTrainer(
        vocab_size=700,
        special_tokens=["<pad>", "<s>", "</s>", "<|user|>", "<|assistant|>"],
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    tokenizer.train_from_iterator(words + questions, trainer)
    tokenizer.post_processor = processors.TemplateProcessing(single="<s> $A", special_tokens=[("<s>", 1)])
    return tokenizer.to_str()


def tiny_tokenizer(chat_template=CHAT):
    """It adds a BOS by itself, and its template writes one too, as Llama's and DeepSeek's do."""
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=Tokenizer.from_str(_trained()),
        bos_token="<s>",
        eos_token="</s>",
        pad_token="<pad>",
        chat_template=chat_template,
    )


def tiny_model(architecture="llama", seed=0, **overrides):
    sizes = {
        "vocab_size": 704,
        "hidden_size": 32,
        "intermediate_size": 48,
        "num_hidden_layers": 2,
        "num_attention_heads": 4,
        "max_position_embeddings": 1024,
        "initializer_range": 0.3,  # large enough for the context to matter
        "pad_token_id": 0,
        "bos_token_id": 1,
        "eos_token_id": 2,
    }
    if architecture not in ("gpt2", "gpt_neox", "bloom", "mamba"):
        sizes["num_key_value_heads"] = 2
    config = transformers.AutoConfig.for_model(
        architecture, **sizes | (PACKED | UNPACKED)[architecture] | overrides
    )
    torch.manual_seed(seed)
    model = transformers.AutoModelForCausalLM.from_config(config).eval()
    for parameter in list(model.parameters())[::2]:  # as from a 16-bit checkpoint, which has its own kernel
        parameter.data = parameter.data.bfloat16().float()
    return model


def save_tiny(folder, chat_template=CHAT, **overrides):
    tiny_model(**overrides).save_pretrained(folder)
    tiny_tokenizer(chat_template).save_pretrained(folder)
    return str(folder)
