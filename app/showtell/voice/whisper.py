"""Whisper on one stretch. It is encoded once, for both the language and the words."""

import itertools
import zlib
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from faster_whisper import WhisperModel
from faster_whisper.tokenizer import Tokenizer

from showtell import computer
from showtell.errors import UserError
from showtell.jobs import Job
from showtell.media.sound import RATE
from showtell.voice.speech import Hints, Segment, Stretch

WINDOW_S = 30
TICK_S = 0.02
# Whisper's own tests of a failed reading.
POOR_LOG_CHANCE = -1.0
REPETITIVE = 2.4
UNSURE_LOG_CHANCE = -0.55
SURE_OF_LANGUAGE = 0.7
# A window shorter than Whisper's own is safe with this much silence, and this long in all.
PADDING_S, SHORTEST_S, SHORTEST_DRAFT_S = 3, 12, 6
BEAMS = 3


@dataclass(frozen=True)
class _Attempt:
    segments: list[Segment]
    log_chance: float
    silence_chance: float

    @property
    def loops(self) -> bool:
        text = " ".join(segment.text for segment in self.segments).encode()
        return len(text) > REPETITIVE * len(zlib.compress(text))


class Whisper:
    def __init__(self, folder: Path) -> None:
        try:
            self._model = WhisperModel(
                str(folder),
                "cpu",
                compute_type="int8",
                cpu_threads=computer.threads(),
                local_files_only=True,
            )
        except RuntimeError as error:
            raise UserError(
                f"The speech model {folder.name} is damaged; remove it and download it again."
            ) from error

    def transcribe(self, stretch: Stretch, hints: Hints, job: Job) -> list[Segment]:
        segments: list[Segment] = []
        offset = 0.0
        while True:
            job.check()
            samples = stretch.samples[round(offset * RATE) :]
            found = self._window(samples, hints)
            segments += (replace(s, start=s.start + offset, end=s.end + offset) for s in found)
            # It sometimes stops at the end of a sentence, with more still to come.
            if not found or found[-1].end < 1 or segments[-1].end > stretch.speech_end - 1:
                return segments
            offset = segments[-1].end
            hints = replace(hints, likely_language=found[-1].language, before=found[-1].text)

    def _window(self, samples: Any, hints: Hints) -> list[Segment]:
        seconds = len(samples) / RATE
        # The encoder's time grows with its window, and most of a full one would be padding.
        shortest = SHORTEST_DRAFT_S if hints.draft else SHORTEST_S
        short = min(max(seconds + PADDING_S, shortest), WINDOW_S)
        attempt = self._attempt(samples, short, hints, beams=1 if hints.draft else BEAMS)
        # Whisper was trained on whole windows, and hears difficult speech better in one.
        least = UNSURE_LOG_CHANCE if short < WINDOW_S else POOR_LOG_CHANCE
        if not hints.draft and (attempt.loops or attempt.log_chance < least):
            attempt = self._attempt(samples, WINDOW_S, replace(hints, before=""), beams=5)
        if attempt.silence_chance > 0.6 and attempt.log_chance < POOR_LOG_CHANCE:
            return []
        if attempt.loops:
            return [next(same) for _, same in itertools.groupby(attempt.segments, lambda s: s.text)]
        return attempt.segments

    def _attempt(self, samples: Any, window_s: float, hints: Hints, beams: int) -> _Attempt:
        model, seconds = self._model, len(samples) / RATE
        padded = np.pad(samples, (0, max(round(window_s * 50) * RATE // 50 - len(samples), 0)))
        encoded = model.encode(model.feature_extractor(padded, padding=0)[:, : WINDOW_S * 100])
        language = self._language(encoded, hints)
        try:
            words = Tokenizer(
                model.hf_tokenizer, model.model.is_multilingual, "transcribe", language
            )
        except ValueError:
            raise UserError(
                f"The speech model knows no language “{language}”; use a code such as en or es."
            ) from None
        before = words.encode(" " + hints.before)[-48:] if hints.before else []
        prompt = model.get_prompt(words, before, hotwords=hints.terms[:600] or None)
        result = model.model.generate(
            encoded,
            [prompt],
            beam_size=beams,
            # Nobody says 16 tokens a second, so a loop ends early.
            max_length=min(448, 2 * (len(prompt) + 24 + round(16 * seconds))),
            return_scores=True,
            return_no_speech_prob=True,
        )[0]
        segments = _segments(result.sequences_ids[0], words, seconds, language)
        return _Attempt(segments, result.scores[0], result.no_speech_prob)

    def _language(self, encoded: Any, hints: Hints) -> str:
        if hints.language or not self._model.model.is_multilingual:
            return hints.language or "en"
        token, chance = self._model.model.detect_language(encoded)[0][0]
        detected: str = token.strip("<|>")
        return detected if chance > SURE_OF_LANGUAGE else hints.likely_language or detected


def _segments(tokens: list[int], words: Any, seconds: float, language: str) -> list[Segment]:
    segments = []
    start, said = 0.0, []
    for token in [*tokens, words.timestamp_begin + round(seconds / TICK_S)]:
        if token < words.timestamp_begin:
            said.append(token)
            continue
        moment = min(max((token - words.timestamp_begin) * TICK_S, start), seconds)
        text = words.decode(said).strip()
        # Words that begin after the sound has ended are invented.
        if any(map(str.isalnum, text)) and start < seconds - 0.1:
            segments.append(Segment(start, max(moment, start + 0.1), text, language))
        start, said = moment, []
    return segments
