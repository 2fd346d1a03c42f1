"""One small module for each family, found by the architecture in its config.json."""

from collections.abc import Callable

from showtell.convert import decoder
from showtell.convert.checkpoint import Checkpoint
from showtell.convert.families import qwen2audio, qwen3vl, qwen35, smolvlm
from showtell.convert.plan import Plan

# Each gives the text model, and the projector if the family has one.
FAMILIES: dict[str, Callable[[Checkpoint], tuple[Plan, Plan | None]]] = {
    "LlamaForCausalLM": lambda checkpoint: (decoder.llama(checkpoint), None),
    "Qwen2ForCausalLM": lambda checkpoint: (decoder.qwen2(checkpoint), None),
    "Qwen3ForCausalLM": lambda checkpoint: (decoder.qwen3(checkpoint), None),
    "Idefics3ForConditionalGeneration": smolvlm.plan,
    "SmolVLMForConditionalGeneration": smolvlm.plan,
    "Qwen2AudioForConditionalGeneration": qwen2audio.plan,
    "Qwen3VLForConditionalGeneration": qwen3vl.plan,
    "Qwen3_5ForConditionalGeneration": qwen35.plan,
}
