"""The voice detector and Whisper, in a child process of their own.

CTranslate2's OpenMP runtime and llama.cpp's cannot share a process on every system.
"""

from pathlib import Path

import numpy as np
from faster_whisper.vad import get_vad_model

from showtell.jobs import Job
from showtell.media.mixing import Samples
from showtell.voice.speech import Hints, Segment, Stretch
from showtell.voice.whisper import Whisper


class Ears:
    def __init__(self) -> None:
        self._whisper: tuple[Path, Whisper] | None = None

    def speech_chances(self, frames: Samples, state: Samples, job: Job) -> tuple[Samples, Samples]:
        """Each frame starts with the end of the one before. The caller keeps the state."""
        inputs = {"input": frames, "h": state[0], "c": state[1]}
        chances, hidden, cell = get_vad_model().session.run(None, inputs)
        return chances.ravel(), np.stack([hidden, cell])

    def load(self, folder: Path, job: Job) -> None:
        if self._whisper is None or self._whisper[0] != folder:
            self._whisper = None
            self._whisper = (folder, Whisper(folder))

    def transcribe(self, folder: Path, stretch: Stretch, hints: Hints, job: Job) -> list[Segment]:
        self.load(folder, job)
        assert self._whisper
        return self._whisper[1].transcribe(stretch, hints, job)
