"""The microphone button: records, and gives the composer either words or the voice itself."""

import contextlib
import functools
import time
from collections.abc import Callable
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QMenu

from showtell import paths, settings
from showtell.errors import UserError
from showtell.jobs import Event, Job, Notice
from showtell.models.library import DEFAULT_SPEECH_MODEL
from showtell.ui.banner import Banner
from showtell.ui.chat.composer import Composer
from showtell.ui.chat.dictated_text import DictatedText
from showtell.ui.desk import Desk
from showtell.ui.intake import Incoming
from showtell.ui.models.offer import DownloadOffer
from showtell.ui.widgets import add_action
from showtell.wording import clock

if TYPE_CHECKING:
    from showtell.voice.microphone import Take

SHORTEST_S = 0.3


class Voice(QObject):
    settled = Signal()  # nothing more is on its way to the composer

    def __init__(self, desk: Desk, composer: Composer, banner: Banner) -> None:
        super().__init__(composer)
        self._desk, self._composer, self._banner = desk, composer, banner
        self._offer = DownloadOffer(desk, banner, DEFAULT_SPEECH_MODEL)
        self._offer.ready.connect(
            lambda: banner.tell("Showtell can hear now.", ("Speak", self.start))
        )
        self._take: Take | None = None
        self._text = DictatedText(composer.editor)
        self._jobs: list[Job] = []
        self._noticed = False
        composer.microphone.clicked.connect(self.start)
        composer.finish.clicked.connect(self.stop)
        composer.discard.clicked.connect(self.discard)
        composer.voice_menu.with_menu(self._fill_menu)

    @property
    def is_busy(self) -> bool:
        return self._take is not None

    @property
    def is_recording(self) -> bool:
        return self._take is not None and not self._take.stopped

    def start(self) -> None:
        if self.is_busy:
            return
        chosen, model, speech_model = (
            settings.load(),
            self._desk.chat_model(),
            self._desk.speech_model(),
        )
        as_voice = bool(model and model.hears and chosen.send_voice)
        if not as_voice and speech_model is None:
            self._offer.make("To turn your speech into words")
            return

        from showtell.voice import dictation, microphone
        from showtell.voice.speech import Hints

        take = self._take = microphone.Take()
        self._text, self._noticed = DictatedText(self._composer.editor), False
        self._banner.hide()
        self._composer.set_recording(True)
        # With no model, it only listens for silence.
        hints, transcriber = Hints(chosen.language, chosen.terms), self._desk.workshop.transcriber
        listening = dictation.Dictation(transcriber, None if as_voice else speech_model, hints)

        def record(job: Job) -> None:
            try:
                microphone.record(take, chosen.microphone, listening.feed, job)
            finally:
                listening.end()

        def happened(event: Event) -> None:
            if self._take is not take:
                return
            if isinstance(event, microphone.Level):
                self._composer.level.add_level(event.loudness)
                self._composer.timer.setText(clock(event.seconds))
            elif isinstance(event, dictation.Dictated):
                self._text.put(event.text, event.settled)
            elif isinstance(event, dictation.FellSilent) and chosen.stop_on_silence:
                self.stop()
            elif isinstance(event, Notice):
                self._tell(event.text)

        def then(step: Callable[[], None]) -> None:
            """Once the recorder has let go of the file."""
            self._desk.worker.run(
                "microphone", self, lambda _: None, lambda _: step() if self._take is take else None
            )

        def failed(error: Exception) -> None:
            if self._take is take:
                self._noticed = True
                self._banner.fail(error)
                self.stop()
                then(lambda: self._finish(keep=True))

        def heard(words: str) -> None:
            if self._take is take and not as_voice and not words and not self._noticed:
                self._banner.tell("No speech heard. Try again, a little closer to the microphone.")
            then(lambda: self._finish(keep=as_voice))

        worker = self._desk.worker
        self._jobs = [
            worker.run(
                "microphone",
                self,
                record,
                None,
                failed,
                happened,
                lambda: self.stop() if self._take is take else None,
            ),
            worker.run("dictation", self, listening.run, heard, failed, happened),
        ]

    def stop(self) -> None:
        if self._take and not self._take.stopped:
            self._take.stopped = True
            self._composer.set_recording(False)
            self._composer.microphone.setEnabled(False)

    def discard(self) -> None:
        if take := self._take:
            self.stop()
            for job in self._jobs:
                job.cancel()
            self._text.withdraw(settled_too=True)
            self._desk.worker.run("microphone", self, lambda _: take.discard())
            self._release()

    def recover(self) -> None:
        """Attach what was being recorded when Showtell last closed."""
        if any((paths.data_dir() / "recordings").glob("*.pcm")):
            from showtell.voice.microphone import Take

            for take in Take.abandoned():
                if take.seconds >= SHORTEST_S:
                    self._banner.tell(
                        "Showtell closed while recording, so the recording is attached."
                    )
                self._attach(take)

    def close(self) -> None:
        if self._take:
            self._take.release()

    def _tell(self, text: str) -> None:
        self._noticed = True
        self._banner.warn(text)

    def _finish(self, keep: bool) -> None:
        assert self._take
        self._text.withdraw(settled_too=False)
        if keep:
            self._attach(self._take)
        else:
            self._take.discard()
        self._release()

    def _release(self) -> None:
        self._take = None
        self._composer.microphone.setEnabled(True)
        self.settled.emit()

    def _attach(self, take: "Take") -> None:
        if take.seconds < SHORTEST_S:
            take.discard()
        else:
            incoming = Incoming(f"Voice {time.strftime('%Y-%m-%d %H.%M.%S')}.flac", take.as_file)
            self._composer.chips.take(incoming, stored=take.discard)

    def _fill_menu(self, menu: QMenu) -> None:
        from showtell.voice.devices import microphones

        def option(title: str, name: str, value: str | bool, checked: bool) -> None:
            add_action(menu, title, functools.partial(settings.update, **{name: value}), checked)

        chosen, model = settings.load(), self._desk.chat_model()
        option("The system's microphone", "microphone", "", not chosen.microphone)
        with contextlib.suppress(UserError):  # pressing the microphone says what is missing
            for name in microphones():
                option(name, "microphone", name, name == chosen.microphone)
        menu.addSeparator()
        option(
            "Stop when I fall silent",
            "stop_on_silence",
            not chosen.stop_on_silence,
            chosen.stop_on_silence,
        )
        if model and model.hears:
            menu.addSeparator()
            option("Send my voice", "send_voice", True, chosen.send_voice)
            option("Send my words", "send_voice", False, not chosen.send_voice)
