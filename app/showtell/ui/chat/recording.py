"""One press of the microphone: a lane that records, and a lane that turns the sound into words."""

from PySide6.QtCore import QObject, Signal

from showtell import settings
from showtell.jobs import Event, Job, Notice
from showtell.models.library import Model
from showtell.ui.desk import Desk
from showtell.voice import microphone
from showtell.voice.dictation import Dictated, Dictation, FellSilent
from showtell.voice.speech import Hints


class Recording(QObject):
    moved = Signal(float, float)  # the loudness, and the seconds so far
    dictated = Signal(str, bool)  # words, and whether they are settled
    noticed = Signal(str)
    failed = Signal(object)
    stopped = Signal()
    finished = Signal()  # both lanes have let go of the sound

    def __init__(self, parent: QObject, desk: Desk, speech_model: Model | None) -> None:
        """With no model it gives no words, and only listens for silence."""
        super().__init__(parent)
        self.take = microphone.Take()
        self.has_words = self.has_failed = self.has_warned = False
        self._desk = desk
        self._settings = settings.load()
        hints = Hints(self._settings.language, self._settings.terms)
        self._dictation = Dictation(desk.workshop.transcriber, speech_model, hints)
        self._jobs = [
            desk.worker.run(lane, self, work, None, self._fail, self._happened, self._ended)
            for lane, work in (("microphone", self._record), ("dictation", self._dictation.run))
        ]
        self._running = len(self._jobs)

    def stop(self) -> None:
        if not self.take.stopped:
            self.take.stopped = True
            self.stopped.emit()

    def discard(self) -> None:
        self.stop()
        self.blockSignals(True)
        for job in self._jobs:
            job.cancel()
        take = self.take
        self._desk.worker.run("microphone", self._desk, lambda _: take.discard())

    def _record(self, job: Job) -> None:
        try:
            microphone.record(self.take, self._settings.microphone, self._dictation.feed, job)
        finally:
            self._dictation.end()

    def _happened(self, event: Event) -> None:
        if isinstance(event, microphone.Level):
            self.moved.emit(event.loudness, event.seconds)
        elif isinstance(event, Dictated):
            self.has_words |= event.settled and bool(event.text)
            self.dictated.emit(event.text, event.settled)
        elif isinstance(event, FellSilent) and self._settings.stop_on_silence:
            self.stop()
        elif isinstance(event, Notice):
            self.has_warned = True
            self.noticed.emit(event.text)

    def _fail(self, error: Exception) -> None:
        self.has_failed = True
        self.failed.emit(error)

    def _ended(self) -> None:
        self.stop()
        self._running -= 1
        if not self._running:
            # Through the worker, so that it comes after that lane's error, if it had one.
            self._desk.worker.run("microphone", self, lambda _: None, ended=self.finished.emit)
