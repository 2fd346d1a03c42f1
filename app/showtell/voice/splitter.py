"""Cuts a stream of sound at its pauses. Every frame of speech lands in exactly one stretch."""

from collections.abc import Iterator

import numpy as np

from showtell.media.mixing import Samples
from showtell.media.sound import RATE
from showtell.voice.speech import Stretch

FRAME = 512
FRAMES_PER_S = RATE / FRAME
SPEECH = 0.35  # the voice detector's chance above which a frame may hold speech
SURELY_SPEECH = 0.6
MARGIN = round(0.4 * FRAMES_PER_S)  # kept around speech, for soft first and last sounds


class Splitter:
    def __init__(self, pause_s: float, start_s: float = 0, longest_s: float = 29) -> None:
        self._longest = round(longest_s * FRAMES_PER_S)
        self._pause = max(round(pause_s * FRAMES_PER_S), MARGIN)
        self._start_s = start_s
        self._frames: list[Samples] = []
        self._chances: list[float] = []
        self._quiet = 0
        self.has_heard_speech = False

    @property
    def settled_s(self) -> float:
        """All before this moment has been given out, or was silence."""
        return self._start_s

    @property
    def quiet_s(self) -> float:
        return self._quiet / FRAMES_PER_S

    def feed(self, frames: Samples, chances: Samples) -> Iterator[Stretch]:
        """`frames` has a row of samples for each chance."""
        for frame, chance in zip(frames, chances, strict=True):
            self._frames.append(frame)
            self._chances.append(float(chance))
            self._quiet = 0 if chance > SPEECH else self._quiet + 1
            self.has_heard_speech |= bool(chance > SURELY_SPEECH)
            if self._quiet >= len(self._frames):
                self._drop(max(len(self._frames) - MARGIN, 0))
            elif self._quiet >= self._pause:
                yield from self._give(len(self._frames) - self._quiet + MARGIN)
            elif len(self._frames) >= self._longest:
                yield from self._give(self._best_pause())

    def finish(self) -> Iterator[Stretch]:
        return self._give(len(self._frames))

    def open_stretch(self) -> Stretch | None:
        """The phrase that is still being spoken."""
        return self._stretch(len(self._frames))

    def _best_pause(self) -> int:
        """The middle of the quietest half second, in the later part of the window."""
        chances = np.array(self._chances)
        loudness = np.array([np.abs(frame).mean() for frame in self._frames])
        busy = chances + 0.3 * loudness / (loudness.max() + 1e-9)
        smooth = np.convolve(busy, np.hanning(17), "same") - np.linspace(0, 0.3, len(busy))
        first = self._longest // 2
        return first + int(smooth[first:-8].argmin())

    def _give(self, count: int) -> Iterator[Stretch]:
        stretch = self._stretch(count)
        self._drop(count)
        if stretch:
            yield stretch

    def _stretch(self, count: int) -> Stretch | None:
        chances = np.array(self._chances[:count])
        if (chances > SURELY_SPEECH).sum() < 2:  # a click or a breath
            return None
        speech_end = (np.flatnonzero(chances > SURELY_SPEECH)[-1] + 1) / FRAMES_PER_S
        return Stretch(self._start_s, np.concatenate(self._frames[:count]), float(speech_end))

    def _drop(self, count: int) -> None:
        del self._frames[:count], self._chances[:count]
        self._start_s += count / FRAMES_PER_S
