"""What Quick and Full cost on Qwen3.5-2B's shape, with random weights: no answer is scored."""

import json
import math
import time
from contextlib import closing

import measuring
import numpy as np
import torch
import transformers as tf

from showtell.convert.converter import Converter
from showtell.engine.client import EngineClient
from showtell.engine.request import ModelFiles, Tuning
from showtell.jobs import Job
from support import made, tiny, upstream
from support.talking import Heard, request

TEXT = {
    "vocab_size": tiny.VOCABULARY,  # the vocabulary costs one row for each prompt, and much disk
    "hidden_size": 2048,
    "intermediate_size": 6144,
    "num_hidden_layers": 24,
    "num_attention_heads": 8,
    "num_key_value_heads": 2,
    "head_dim": 256,
    "linear_num_value_heads": 16,
}
VISION = {
    "depth": 24,
    "hidden_size": 1024,
    "intermediate_size": 4096,
    "num_heads": 16,
    "out_hidden_size": 2048,
}


def write_checkpoint(folder):
    config = tf.Qwen3_5Config(
        text_config=TEXT, vision_config=VISION, architectures=["Qwen3_5ForConditionalGeneration"]
    )
    with torch.device("meta"):
        shapes = {
            k: list(v.shape)
            for k, v in tf.Qwen3_5ForConditionalGeneration(config).state_dict().items()
        }
    header, end = {}, 0
    for name, shape in shapes.items():
        header[name] = {
            "dtype": "F16",
            "shape": shape,
            "data_offsets": [end, end := end + 2 * math.prod(shape)],
        }
    described = json.dumps(header).encode()
    noise = np.random.default_rng(0).normal(0, 0.02, 1 << 24).astype(np.float16).tobytes()
    with (folder / "model.safetensors").open("wb") as file:
        file.write(len(described).to_bytes(8, "little") + described)
        file.writelines([noise] * math.ceil(end / len(noise)))
    config.save_pretrained(folder)
    tiny.tokenizer(upstream.template("Qwen3.5-4B")).save_pretrained(folder)
    (folder / "preprocessor_config.json").write_text(
        json.dumps({"image_mean": [0.5] * 3, "image_std": [0.5] * 3})
    )


def main():
    photo = measuring.arguments(__doc__).samples / "photos" / "bus.jpg"
    with measuring.fresh_home() as home, closing(EngineClient(Tuning())) as engine:
        write_checkpoint(home)
        Converter().convert(home, home, "shape", "Q8_0", Job())
        files = ModelFiles("shape", home / "model.gguf", home / "mmproj.gguf")
        engine.answer(files, request("Hi", max_tokens=1), Job())
        for detail in ("Quick", "Full"):
            job, started = Heard(), time.perf_counter()
            engine.answer(
                files,
                request((made.picture_part(photo, detail == "Full"), "What is it?"), max_tokens=1),
                job,
            )
            print(
                f"{detail}: {job.fitted.seen[0].tokens} tokens, "
                f"{time.perf_counter() - started:.1f} s to the first token"
            )


if __name__ == "__main__":
    main()
