"""The bar that reads a text aloud, with its pause, skip, speed and saving."""

import functools
from pathlib import Path

import shiboken6
from PySide6.QtWidgets import QFrame, QMenu

from showtell.core import paths, settings
from showtell.core.errors import UserError
from showtell.core.jobs import Event, Job, Notice, Progress
from showtell.models import library
from showtell.speech.speaking import sound_files
from showtell.speech.speaking.narration import Narration, SentenceBegan
from showtell.speech.speaking.sentences import Sentence
from showtell.tasks import speak
from showtell.tasks.document_exports import safe_stem
from showtell.ui import saving
from showtell.ui.context import UiContext
from showtell.ui.models.offer import DownloadOffer
from showtell.ui.speaking.readable import Readable
from showtell.ui.translation import format_speed, tr, translate
from showtell.ui.widgets.banner import Banner
from showtell.ui.widgets.basic import Button, Elided, IconLabel, add_action, row
from showtell.ui.widgets.player import Player
from showtell.ui.worker import Lane

PERCENTS = (75, 100, 125, 150, 175, 200)


class Narrator(QFrame):
    """Reads one text at a time, and is hidden while it reads none."""

    def __init__(self, context: UiContext, banner: Banner) -> None:
        super().__init__()
        self.setObjectName("voiceBar")
        self._context, self._banner = context, banner
        self._readable: Readable | None = None
        self._narration: Narration | None = None
        self._job = Job()
        self._offer = DownloadOffer(context, banner, library.DEFAULT_VOICE)
        self._offer.ready.connect(self._read_again)
        self.words = Elided(look="muted")
        self._pause = Button(tr("Pause"), self.toggle_pause, "pause", "icon")
        self.speed = Button("", look="choice").with_menu(self._fill_speeds)
        self.setLayout(
            row(
                IconLabel("speaker-high", size=20),
                self.words,
                Button(tr("Previous sentence"), lambda: self.skip(-1), "skip-back", "icon"),
                self._pause,
                Button(tr("Next sentence"), lambda: self.skip(1), "skip-forward", "icon"),
                self.speed,
                Button(tr("Save as sound"), self._choose_file, "download-simple", "tool"),
                Button(tr("Stop reading"), self.stop, "x", "icon"),
                spacing=4,
                margins=(16, 6, 8, 6),
                grow=self.words,
            )
        )
        self.hide()

    @property
    def is_reading(self) -> bool:
        return self._narration is not None

    def read(self, readable: Readable) -> None:
        def ended() -> None:
            if self._narration is narration:
                self.stop()

        def play(job: Job) -> None:
            speak.aloud(narration, readable.script, job)
            speaker.require_spoken()

        def follow(event: Event) -> None:
            if self._narration is narration:
                self._follow(event)

        self.stop()
        self._readable = readable
        try:
            speaker = speak.Speaker(self._context.services.engines)
        except UserError:
            self._offer.present(tr("Reading aloud needs a voice."))
            return
        for player in self.window().findChildren(Player):
            player.pause()
        speed = settings.load().voice_percent / 100
        narration = self._narration = Narration(speaker.say, speed, lambda e: job.report(e))
        narration.is_paused = True  # until there is a job to report to
        job = self._job = self._context.worker.run(
            Lane.SPEAKERS, self, play, None, self._banner.fail, follow, ended, after_writes=True
        )
        self.words.setText(tr("Getting the voice ready…"))
        self._set_paused(False)
        self._show_speed()
        self.show()

    def stop(self) -> None:
        self._job.cancel()
        if self._narration:
            self._narration = None
            self._highlight(None)
        self.hide()

    def toggle_pause(self) -> None:
        if self._narration:
            self._set_paused(not self._narration.is_paused)

    def skip(self, by: int) -> None:
        if self._narration:
            self._narration.skip(by)
            self._set_paused(False)

    def save(self, readable: Readable, target: Path) -> None:
        """Write the whole text as the kind of sound file that `target` is named as."""
        speed, notices = settings.load().voice_percent / 100, list[str]()
        if (form := target.suffix.lower()[1:]) not in sound_files.FORMATS:
            form, target = "mp3", target.with_name(f"{target.name}.mp3")

        def write(job: Job) -> None:
            speaker = speak.Speaker(self._context.services.engines)
            with paths.replacing(target) as partial, partial.open("w+b") as file:
                speak.into_file(speaker, readable.script, speed, file, form, job)

        def follow(event: Event) -> None:
            if isinstance(event, Progress):
                self._banner.meter.follow(event)
            elif isinstance(event, Notice):
                notices.append(translate(event.text))

        def tell(_: None) -> None:
            saving.announce(self._banner, target, *notices)

        job = self._context.worker.run(Lane.EXPORTS, self, write, tell, self._banner.fail, follow)
        self._banner.tell(tr("Making the sound file…"), (tr("Cancel"), job.cancel))

    def _read_again(self) -> None:
        if self._readable and shiboken6.isValid(self._readable.owner):
            self.read(self._readable)

    def _follow(self, event: Event) -> None:
        if isinstance(event, SentenceBegan):
            self.words.setText(" ".join(event.sentence.shown.replace("\ufffc", "").split()))
            self._highlight(event.sentence)
        elif isinstance(event, Notice):
            self._banner.tell(event.text)

    def _highlight(self, sentence: Sentence | None) -> None:
        if self._readable and shiboken6.isValid(self._readable.owner):
            self._readable.highlight(sentence)

    def _set_paused(self, is_paused: bool) -> None:
        assert self._narration
        self._narration.is_paused = is_paused
        self._pause.set_label(*((tr("Go on"), "play") if is_paused else (tr("Pause"), "pause")))

    def _fill_speeds(self, menu: QMenu) -> None:
        chosen = settings.load().voice_percent
        for percent in PERCENTS:
            choose = functools.partial(self._set_speed, percent)
            add_action(menu, format_speed(percent / 100), choose, percent == chosen)

    def _set_speed(self, percent: int) -> None:
        settings.update(voice_percent=percent)
        self._show_speed()
        if self._narration:
            self._narration.set_speed(percent / 100)

    def _show_speed(self) -> None:
        self.speed.set_label(
            tr("Speed {speed}", speed=format_speed(settings.load().voice_percent / 100))
        )

    def _choose_file(self) -> None:
        readable = self._readable
        assert readable
        kinds = tr("Sound (*.mp3 *.wav *.flac *.opus)")
        name = f"{safe_stem(readable.name)}.mp3"
        if chosen := saving.choose_file(self, tr("Save as sound"), name, kinds):
            self.save(readable, chosen)
