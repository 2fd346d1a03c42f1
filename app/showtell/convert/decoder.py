"""What the Llama-like text models have in common."""

from typing import Any

import numpy as np

from showtell.convert import tokenizer
from showtell.convert.checkpoint import Checkpoint, Tensor
from showtell.convert.plan import Plan

ATTENTION = {
    "self_attn.q_proj": "attn_q",
    "self_attn.k_proj": "attn_k",
    "self_attn.v_proj": "attn_v",
    "self_attn.o_proj": "attn_output",
}
HEAD_NORMS = {"self_attn.q_norm": "attn_q_norm", "self_attn.k_norm": "attn_k_norm"}
FEED_FORWARD = {"mlp.gate_proj": "ffn_gate", "mlp.up_proj": "ffn_up", "mlp.down_proj": "ffn_down"}
NORMS = {"input_layernorm": "attn_norm", "post_attention_layernorm": "ffn_norm"}


class Decoder(Plan):
    """Plans all but the layers. Sizes come from the weights, as configs leave defaults out."""

    def __init__(self, checkpoint: Checkpoint, architecture: str) -> None:
        super().__init__(checkpoint, architecture)
        self.config: dict[str, Any] = checkpoint.config.get("text_config", checkpoint.config)
        config = self.config
        self.rope = config | (config.get("rope_parameters") or config.get("rope_scaling") or {})
        scaling = self.rope.get("rope_type", self.rope.get("type", "default"))
        if scaling not in ("default", "mrope"):
            raise checkpoint.refusal(f"its position scaling, {scaling}, is not supported")
        if config.get("hidden_act", "silu") != "silu" or config.get("use_sliding_window"):
            raise checkpoint.refusal("its layers are of an unknown kind")

        self.root = checkpoint.prefix_of("embed_tokens.weight")
        self.layers = checkpoint.count_layers(f"{self.root}layers.")
        self.copy(self.root, "", {"embed_tokens": "token_embd", "norm": "output_norm"})
        if any(name.endswith("lm_head.weight") for name in checkpoint.tensors):
            self.copy(checkpoint.prefix_of("lm_head.weight"), "", {"lm_head": "output"})
        checkpoint.skip(lambda name: name.endswith("rotary_emb.inv_freq"))
        vocabulary, self.width = self.tensors["token_embd.weight"].shape
        self.heads: int = config.get("num_attention_heads", 32)
        self.kv_heads: int = config.get("num_key_value_heads") or self.heads
        self.head_size: int = config.get("head_dim") or self.width // self.heads
        self.describe(
            {
                "block_count": self.layers,
                "context_length": config.get("max_position_embeddings", 32768),
                "embedding_length": self.width,
                "feed_forward_length": config.get("intermediate_size", 0),
                "vocab_size": vocabulary,
                "attention.head_count": self.heads,
                "attention.head_count_kv": self.kv_heads,
                "attention.key_length": self.head_size,
                "attention.value_length": self.head_size,
                "attention.layer_norm_rms_epsilon": float(config.get("rms_norm_eps", 1e-6)),
                "rope.freq_base": float(self.rope.get("rope_theta", 10000)),
                "rope.dimension_count": self.head_size,
            }
        )
        self.set("general.sampling", _sampling(checkpoint))
        self.set("tokenizer", tokenizer.keys(checkpoint, vocabulary))

    def describe(self, values: dict[str, Any]) -> None:
        self.set(self.architecture, values)

    def copy_layer(self, layer: int, names: dict[str, str]) -> None:
        self.copy(f"{self.root}layers.{layer}.", f"blk.{layer}.", names)
        if up := self.tensors.get(f"blk.{layer}.ffn_up.weight"):
            self.describe({"feed_forward_length": up.shape[0]})


def llama(checkpoint: Checkpoint) -> Decoder:
    plan = Decoder(checkpoint, "llama")

    def pair_up(tensor: Tensor) -> Tensor:
        # transformers rotates a head's two halves together; llama.cpp rotates neighbours.
        rows = np.arange(tensor.shape[0]).reshape(-1, 2, plan.head_size // 2)
        return tensor.reorder(rows.swapaxes(1, 2).ravel())

    for layer in range(plan.layers):
        plan.copy_layer(layer, ATTENTION | FEED_FORWARD | NORMS)
    for name in plan.tensors:
        if ".attn_q." in name or ".attn_k." in name:
            plan.change(name, pair_up)
    return plan


def qwen2(checkpoint: Checkpoint) -> Decoder:
    plan = Decoder(checkpoint, "qwen2")
    for layer in range(plan.layers):
        plan.copy_layer(layer, ATTENTION | FEED_FORWARD | NORMS)
    return plan


def qwen3(checkpoint: Checkpoint, architecture: str = "qwen3") -> Decoder:
    plan = Decoder(checkpoint, architecture)
    for layer in range(plan.layers):
        plan.copy_layer(layer, ATTENTION | HEAD_NORMS | FEED_FORWARD | NORMS)
    return plan


def _sampling(checkpoint: Checkpoint) -> dict[str, Any]:
    """The makers' settings, with transformers' meaning for those they leave out."""
    made = checkpoint.json("generation_config.json", required=False)
    if not made:
        return {}
    if not made.get("do_sample"):
        return {"temp": 0.0}
    return {
        "temp": float(made.get("temperature", 1)),
        "top_k": int(made.get("top_k", 50)),
        "top_p": float(made.get("top_p", 1)),
        "min_p": float(made.get("min_p") or 0),
    }
