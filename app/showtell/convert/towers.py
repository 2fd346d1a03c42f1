"""What the encoders for pictures and sound have in common."""

from typing import Any

from showtell.convert.checkpoint import Checkpoint
from showtell.convert.plan import Plan

ATTENTION = {
    "self_attn.q_proj": "attn_q",
    "self_attn.k_proj": "attn_k",
    "self_attn.v_proj": "attn_v",
    "self_attn.out_proj": "attn_out",
}


def preprocessor(checkpoint: Checkpoint) -> dict[str, Any]:
    combined = checkpoint.json("processor_config.json", required=False)
    found: dict[str, Any] | None = combined.get("image_processor")
    return found or checkpoint.json("preprocessor_config.json")


class Tower(Plan):
    """A projector file with one transformer encoder. `sense` is "vision" or "audio"."""

    def __init__(self, checkpoint: Checkpoint, sense: str, projector: str, text_width: int) -> None:
        super().__init__(checkpoint, "clip")
        self._sense = sense
        self.keys["general.type"] = "mmproj"
        self.set("clip", {f"has_{sense}_encoder": True, "projector_type": projector})
        self.describe({"projection_dim": text_width})

    def describe(self, values: dict[str, Any]) -> None:
        self.set(f"clip.{self._sense}", values)

    def copy_layers(self, prefix: str, names: dict[str, str], heads: int, epsilon: float) -> None:
        letter = self._sense[0]
        layers = self.checkpoint.count_layers(prefix)
        for layer in range(layers):
            self.copy(f"{prefix}{layer}.", f"{letter}.blk.{layer}.", names)
        inner, width = self.tensors[f"{letter}.blk.0.ffn_up.weight"].shape
        self.describe(
            {
                "block_count": layers,
                "embedding_length": width,
                "feed_forward_length": inner,
                "attention.head_count": heads,
                "attention.layer_norm_epsilon": float(epsilon),
            }
        )

    def describe_pixels(self, image_size: int, patch_size: int) -> None:
        colours = preprocessor(self.checkpoint)
        self.describe({"image_size": image_size, "patch_size": patch_size})
        self.describe({key: list(map(float, colours[key])) for key in ("image_mean", "image_std")})
