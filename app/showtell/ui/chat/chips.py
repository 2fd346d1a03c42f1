"""The files in the composer."""

from collections.abc import Callable

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtWidgets import QFrame, QScrollArea

from showtell.chat.words import read_if_locked
from showtell.errors import PasswordNeeded
from showtell.jobs import Job, Progress
from showtell.messages import Attachment, Kind, Source
from showtell.ui import intake
from showtell.ui.desk import Desk
from showtell.ui.previews import Thumbnail
from showtell.ui.widgets import STRETCH, Button, Elided, Meter, column, frame, row, scrolling, tip
from showtell.wording import clock, counted

MOST_FILES = 50


def describe(file: Attachment) -> str:
    if file.kind is Kind.SOUND:
        return clock(file.seconds)
    if file.kind is Kind.PDF or file.pages > 1:
        return counted(file.pages, "page")
    return f"{file.width} × {file.height}" if file.kind is Kind.PICTURE else "Text"


class Chip(QFrame):
    def __init__(self, name: str, remove: Callable[["Chip"], None]) -> None:
        super().__init__()
        self.setObjectName("chip")
        self.setFixedWidth(256)
        self.source: Source | None = None
        self.job = Job()
        self.thumbnail = Thumbnail(QSize(40, 40))
        self.status = Elided("Opening…", "small")
        self._meter = Meter()
        words = column(STRETCH, Elided(name), self.status, self._meter, STRETCH, spacing=0)
        close = Button(f"Remove {name}", lambda: remove(self), "x", "icon")
        self.setLayout(row(self.thumbnail, words, close, margins=(8, 4, 4, 4), grow=words))

    def say(self, text: str, progress: Progress | None = None) -> None:
        self.status.setText(text)
        self.setToolTip(tip(text))
        self._meter.follow(progress)


class Chips(QScrollArea):
    added = Signal()
    removed = Signal()
    refused = Signal(object)
    noticed = Signal(str)

    def __init__(self, desk: Desk) -> None:
        super().__init__()
        self._desk = desk
        self.chips: list[Chip] = []
        self._row = row()
        scrolling(frame(row(self._row, STRETCH)), self)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAsNeeded)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.horizontalScrollBar().rangeChanged.connect(self._fit)
        self._fit()

    @property
    def attachments(self) -> tuple[Attachment, ...]:
        return tuple(chip.source.attachment for chip in self.chips if chip.source)

    @property
    def is_opening(self) -> bool:
        return any(chip.source is None for chip in self.chips)

    def take(
        self,
        incoming: intake.Incoming,
        password: str = "",
        stored: Callable[[], object] | None = None,
    ) -> None:
        if len(self.chips) >= MOST_FILES:
            self.noticed.emit(f"A message takes {MOST_FILES} files; send these, then add the rest.")
            return
        chip, workshop = self._add(incoming.name), self._desk.workshop

        def store(job: Job) -> Source:
            job.check()
            source = incoming.stored(workshop, password)
            read_if_locked(workshop, source, job)
            return source

        def done(source: Source) -> None:
            if stored:
                stored()
            if chip in self.chips:
                self._fill(chip, source)
                if source.attachment.notice:
                    self.noticed.emit(source.attachment.notice)
                self.added.emit()

        def failed(error: Exception) -> None:
            self._drop(chip)
            self.refused.emit(error)
            if isinstance(error, PasswordNeeded):
                intake.ask_password(self, str(error), lambda given: self.take(incoming, given))

        chip.job = self._desk.worker.run("files", self, store, done, failed)

    def add_stored(self, file: Attachment) -> None:
        self._fill(self._add(file.name), self._desk.store.files.source(file))
        self.added.emit()

    def show_attachments(self, attachments: tuple[Attachment, ...]) -> None:
        """Files that are still being opened stay, and join the new draft."""
        for chip in [chip for chip in self.chips if chip.source]:
            self._drop(chip)
        for file in attachments:
            self._fill(self._add(file.name), self._desk.store.files.source(file))

    def _add(self, name: str) -> Chip:
        chip = Chip(name, self._remove)
        self.chips.append(chip)
        self._row.addWidget(chip)
        self._fit()
        return chip

    def _fill(self, chip: Chip, source: Source) -> None:
        chip.source = source
        chip.say(describe(source.attachment))
        chip.thumbnail.show_source(self._desk, source)

    def _remove(self, chip: Chip) -> None:
        self._drop(chip)
        self.removed.emit()

    def _drop(self, chip: Chip) -> None:
        if chip in self.chips:
            chip.job.cancel()
            self.chips.remove(chip)
            chip.hide()
            chip.deleteLater()
            self._fit()

    def _fit(self) -> None:
        self.setVisible(bool(self.chips))
        height = max(56, 3 * self.fontMetrics().height())
        self.setFixedHeight(height + 12 * (self.horizontalScrollBar().maximum() > 0))
