"""Tiny random checkpoints, saved by transformers as a maker would publish them."""

import json

import tokenizers
import torch
import transformers as tf
from tokenizers import pre_tokenizers

from support import upstream

QWEN2_SPLIT = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}| ?[^\s\p{L}\p{N}]+[\r\n]*"
    r"|\s*[\r\n]+|\s+(?!\S)|\s+"
)
SPECIAL = [
    f"<|{name}|>"
    for name in [
        "endoftext",
        "im_start",
        "im_end",
        "vision_start",
        "vision_end",
        "image_pad",
        "video_pad",
        "audio_bos",
        "audio_eos",
        "AUDIO",
    ]
]
CORPUS = "What is in this picture? user assistant system You are a helpful assistant.\n\n Audio: hi"
VOCABULARY = 384
TEXT = {
    "vocab_size": VOCABULARY,
    "hidden_size": 64,
    "intermediate_size": 96,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "max_position_embeddings": 4096,
}
VISION = {
    "depth": 3,
    "hidden_size": 64,
    "intermediate_size": 96,
    "num_heads": 4,
    "out_hidden_size": 64,
    "patch_size": 16,
    "num_position_embeddings": 64,
}


def tokenizer(template=None):
    core = tokenizers.Tokenizer(tokenizers.models.BPE())
    core.pre_tokenizer = pre_tokenizers.Sequence(
        [
            pre_tokenizers.Split(tokenizers.Regex(QWEN2_SPLIT), "isolated"),
            pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False),
        ]
    )
    core.decoder = tokenizers.decoders.ByteLevel()
    trainer = tokenizers.trainers.BpeTrainer(
        vocab_size=320, initial_alphabet=pre_tokenizers.ByteLevel.alphabet(), show_progress=False
    )
    core.train_from_iterator([CORPUS], trainer)
    core.add_special_tokens(SPECIAL)
    core.add_tokens(["<think>", "</think>"])
    return tf.PreTrainedTokenizerFast(
        tokenizer_object=core, eos_token="<|im_end|>", chat_template=template
    )


def _randomised(model):
    """transformers starts biases at zero and norms at one, which would hide a mix-up."""
    generator = torch.Generator().manual_seed(7)
    with torch.no_grad():
        for weight in model.parameters():
            noise = torch.randn(weight.shape, generator=generator)
            if weight.ndim == 1:
                weight += 0.2 * noise
            else:
                weight.copy_(noise * weight[0].numel() ** -0.5)
    return model.eval()


def _save(folder, kind, config, words):
    torch.manual_seed(7)
    model = _randomised(kind(config))
    model.save_pretrained(folder)
    words.save_pretrained(folder)
    colours = {"image_mean": [0.5] * 3, "image_std": [0.5] * 3}
    (folder / "preprocessor_config.json").write_text(json.dumps(colours))
    return model, words


def _picture_ids(words):
    names = {"image": "image_pad", "video": "video_pad"} | {
        edge: edge for edge in ("vision_start", "vision_end")
    }
    return {f"{k}_token_id": words.convert_tokens_to_ids(f"<|{v}|>") for k, v in names.items()}


def _text_model(kind, config):
    def build(folder):
        words = tokenizer(upstream.template("Qwen-Qwen2.5-7B-Instruct"))
        return _save(folder, kind, config(**TEXT, num_hidden_layers=2, head_dim=16), words)

    return build


llama = _text_model(tf.LlamaForCausalLM, tf.LlamaConfig)
qwen2 = _text_model(tf.Qwen2ForCausalLM, tf.Qwen2Config)
qwen3 = _text_model(tf.Qwen3ForCausalLM, tf.Qwen3Config)


def qwen2audio(folder):
    words = tokenizer()
    config = tf.Qwen2AudioConfig(
        text_config=TEXT | {"num_hidden_layers": 2, "model_type": "qwen2"},
        audio_config={
            "d_model": 64,
            "encoder_layers": 2,
            "encoder_attention_heads": 4,
            "encoder_ffn_dim": 96,
        },
        audio_token_index=words.convert_tokens_to_ids("<|AUDIO|>"),
    )
    return _save(folder, tf.Qwen2AudioForConditionalGeneration, config, words)


def qwen3vl(folder):
    words = tokenizer(upstream.template("Qwen3.5-4B"))
    rope = {"rope_type": "default", "rope_theta": 100.0, "mrope_section": [3, 3, 2]}
    config = tf.Qwen3VLConfig(
        text_config=TEXT | {"num_hidden_layers": 3, "head_dim": 16, "rope_parameters": rope},
        vision_config=VISION | {"deepstack_visual_indexes": [0, 1]},
        **_picture_ids(words),
    )
    return _save(folder, tf.Qwen3VLForConditionalGeneration, config, words)


def qwen35(folder):
    words = tokenizer(upstream.template("Qwen3.5-4B"))
    rope = {
        "rope_type": "default",
        "rope_theta": 100.0,
        "mrope_section": [3, 3, 2],
        "partial_rotary_factor": 0.25,
    }
    text = {
        "num_hidden_layers": 4,
        "head_dim": 64,
        "rope_parameters": rope,
        "linear_num_key_heads": 2,
        "linear_num_value_heads": 4,
        "linear_key_head_dim": 16,
        "linear_value_head_dim": 16,
    }
    config = tf.Qwen3_5Config(text_config=TEXT | text, vision_config=VISION, **_picture_ids(words))
    return _save(folder, tf.Qwen3_5ForConditionalGeneration, config, words)
