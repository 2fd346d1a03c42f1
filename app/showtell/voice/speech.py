"""What every kind of speech model takes and gives."""

from dataclasses import dataclass
from typing import Protocol

from showtell.jobs import Job
from showtell.media.mixing import Samples
from showtell.media.sound import RATE


@dataclass(frozen=True)
class Stretch:
    """At most 30 seconds of sound that begin and end at a pause."""

    start: float
    samples: Samples
    speech_end: float  # seconds into it after which nobody speaks

    @property
    def seconds(self) -> float:
        return len(self.samples) / RATE


@dataclass(frozen=True)
class Segment:
    start: float
    end: float
    text: str
    language: str = ""


@dataclass(frozen=True)
class Hints:
    language: str = ""  # a code such as "es"; "" to detect it
    terms: str = ""  # names and words to favour
    before: str = ""  # what was said just before
    likely_language: str = ""  # for a stretch too short to tell
    draft: bool = False  # speed matters more, as a better reading will follow


class SpeechModel(Protocol):
    def load(self, job: Job) -> None: ...

    def transcribe(self, stretch: Stretch, hints: Hints, job: Job) -> list[Segment]:
        """Times count from the start of the stretch."""
        ...
