"""Pictures, pages and speech, made for the tests."""

import hashlib
import subprocess

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from showtell.engine.request import Picture, Resolution, Sound


def shape(path, colour="red", size=(640, 480)):
    image = Image.new("RGB", size, "white")
    radius = min(size) // 3
    ImageDraw.Draw(image).circle((size[0] // 2, size[1] // 2), radius, fill=colour)
    image.save(path)
    return path


def noise(path, size=(192, 128), seed=0):
    pixels = np.random.default_rng(seed).integers(0, 256, (size[1] // 8, size[0] // 8, 3))
    Image.fromarray(pixels.astype(np.uint8)).resize(size, Image.Resampling.BICUBIC).save(path)
    return path


def font(size):
    return ImageFont.load_default(size)


def page(lines, size=(1000, 700), text_size=30, ink="black", paper="white"):
    image = Image.new("RGB", size, paper)
    draw = ImageDraw.Draw(image)
    for row, line in enumerate(lines):
        draw.text((60, 60 + row * text_size * 1.4), line, font=font(text_size), fill=ink)
    return image


def speech(path, words, voice="en-us"):
    subprocess.run(["espeak-ng", "-v", voice, "-s", "135", "-w", path, words], check=True)
    return path


def _digest(path):
    return hashlib.sha256(path.read_bytes()).hexdigest()


def picture_part(path, full=False):
    return Picture(path, path.name, _digest(path), Resolution.FULL if full else Resolution.QUICK)


def sound_part(path):
    return Sound(path, path.name, _digest(path))
