"""Our converter and engine against transformers, from the file to the next token's logits."""

from dataclasses import dataclass

import numpy as np
import pytest
import soundfile
import torch
import transformers as tf
from PIL import Image
from transformers.models.idefics3.image_processing_pil_idefics3 import Idefics3ImageProcessorPil
from transformers.models.qwen2_vl.image_processing_pil_qwen2_vl import Qwen2VLImageProcessorPil

from showtell.convert.converter import Converter
from showtell.engine.request import ModelFiles, Request, Turn
from showtell.jobs import Job
from showtell.messages import Role
from support import made

pytestmark = pytest.mark.parity
QUESTION = "What is in this picture?"


@dataclass
class Case:
    files: ModelFiles
    parts: tuple
    expected: np.ndarray
    control: np.ndarray  # the reference again, with one thing wrong


def last_logits(model, **inputs):
    with torch.no_grad():
        return model(**inputs).logits[0, -1].float().numpy()


def text_case(model, folder):
    def logits(question):
        messages = [{"role": "user", "content": question}]
        inputs = model.tokenizer.apply_chat_template(
            messages, add_generation_prompt=True, return_tensors="pt", return_dict=True
        )
        return last_logits(model.reference, input_ids=inputs["input_ids"])

    return Case(model.files, (QUESTION,), logits(QUESTION), logits("picture this in is What?"))


def qwen_picture_case(model, folder):
    path = made.noise(folder / "picture.png")
    processor = Qwen2VLImageProcessorPil(patch_size=16, image_mean=[0.5] * 3, image_std=[0.5] * 3)

    def logits(image):
        pixels = processor(images=[image], return_tensors="pt")
        content = [{"type": "image"}, {"type": "text", "text": QUESTION}]
        prompt = model.tokenizer.apply_chat_template(
            [{"role": "user", "content": content}],
            add_generation_prompt=True,
            tokenize=False,
            enable_thinking=False,
        )
        pads = "<|image_pad|>" * (int(pixels["image_grid_thw"].prod()) // 4)
        ids = model.tokenizer(prompt.replace("<|image_pad|>", pads), return_tensors="pt").input_ids
        kinds = (ids == model.reference.config.image_token_id).int()
        return last_logits(model.reference, input_ids=ids, mm_token_type_ids=kinds, **pixels)

    with Image.open(path) as image:
        expected, control = logits(image), logits(image.rotate(180))
    return Case(model.files, (made.picture_part(path), QUESTION), expected, control)


def qwen2audio_case(model, folder):
    # A whole window: libmtmd attends to the padding of a shorter clip, and transformers does not.
    time = np.arange(30 * 16000) / 16000
    hiss = np.random.default_rng(0).normal(0, 0.02, len(time))
    wave = (0.3 * np.sin(2 * np.pi * (200 + 15 * time) * time) + hiss).astype(np.float32)
    soundfile.write(folder / "sweep.wav", wave, 16000, subtype="FLOAT")
    processor = tf.Qwen2AudioProcessor(
        tf.WhisperFeatureExtractor(feature_size=128), model.tokenizer
    )

    def logits(samples):
        content = [{"type": "audio", "audio_url": ""}, {"type": "text", "text": QUESTION}]
        prompt = processor.apply_chat_template(
            [{"role": "user", "content": content}], add_generation_prompt=True, tokenize=False
        )
        inputs = processor(text=prompt, audio=[samples], sampling_rate=16000, return_tensors="pt")
        return last_logits(model.reference, **inputs)

    parts = (made.sound_part(folder / "sweep.wav"), QUESTION)
    return Case(model.files, parts, logits(wave), logits(hiss.astype(np.float32)))


def smolvlm_case(source, folder, full):
    Converter().convert(source, folder, "SmolVLM", "F16", Job())
    path = made.shape(folder / "strip.png", size=(900, 200) if full else (512, 512))
    pictures = Idefics3ImageProcessorPil.from_pretrained(source, do_image_splitting=full)
    if not full:
        pictures.size = type(pictures.size)(longest_edge=512)
    words = tf.AutoTokenizer.from_pretrained(source)
    processor = tf.Idefics3Processor(pictures, words, 64, words.chat_template)
    reference = tf.Idefics3ForConditionalGeneration.from_pretrained(source, dtype=torch.float32)

    def logits(image):
        content = [{"type": "image"}, {"type": "text", "text": QUESTION}]
        prompt = processor.apply_chat_template(
            [{"role": "user", "content": content}], add_generation_prompt=True
        )
        return last_logits(reference, **processor(text=prompt, images=[image], return_tensors="pt"))

    with Image.open(path) as image:
        expected, control = logits(image), logits(made.page(["Invoice"], image.size))
    files = ModelFiles("SmolVLM", folder / "model.gguf", folder / "mmproj.gguf")
    return Case(files, (made.picture_part(path, full), QUESTION), expected, control)


TINY_CASES = {
    "llama": text_case,
    "qwen2": text_case,
    "qwen3": text_case,
    "qwen2audio": qwen2audio_case,
    "qwen3vl": qwen_picture_case,
    "qwen35": qwen_picture_case,
}


def assert_matches(engine, case):
    request = Request((Turn(Role.USER, case.parts),))
    ours, _ = engine.call("logits", case.files, request, Job())
    spread = np.ptp(case.expected)
    miss = np.abs(ours - case.expected).max() / spread
    control = np.abs(ours - case.control).max() / spread
    print(f"miss {miss:.3%} of the spread, control {control:.3%}")
    assert miss < 0.01
    assert control > max(0.01, 10 * miss)


@pytest.mark.parametrize("family", TINY_CASES)
def test_logits(family, tiny, engine, tmp_path):
    assert_matches(engine, TINY_CASES[family](tiny(family), tmp_path))


@pytest.mark.parametrize("detail", ["quick", "full"])
@pytest.mark.parametrize("family", ["smolvlm"])
def test_logits_on_real_weights(family, detail, checkpoint, engine, tmp_path):
    source = checkpoint("HuggingFaceTB/SmolVLM-256M-Instruct")
    assert_matches(engine, smolvlm_case(source, tmp_path, full=detail == "full"))
