"""One model: what it does, and its download."""

from typing import TYPE_CHECKING

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFrame, QMessageBox, QSizePolicy

from showtell.errors import explain
from showtell.models import library
from showtell.ui.desk import Desk
from showtell.ui.widgets import STRETCH, Button, Elided, Glyph, Meter, column, label, row, tip
from showtell.wording import size_words

if TYPE_CHECKING:
    from showtell.models.catalog import Entry

BADGES = {"recommended": "Recommended", "quick": "Quick start"}


class ModelCard(QFrame):
    chosen = Signal()

    def __init__(self, desk: Desk, about: "Entry | library.Model") -> None:
        super().__init__()
        self.setObjectName("card")
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self._desk, self.id, self.name = desk, about.id, about.name
        heading = row(Elided(about.name, "title"), STRETCH)
        if isinstance(about, library.Model):
            summary, facts = "Added by you.", about.abilities.capitalize()
            self._is_speech, sees = about.is_whisper, about.sees
        else:
            self._is_speech, sees = about.purpose == "speech", "sees" in about.abilities
            ability = "Can see pictures" if sees else "Can hear" if about.abilities else "Text"
            summary = about.summary
            facts = f"{ability} · {size_words(about.download_megabytes * 1e6)} · {about.licence}"
            if about.welcome:
                heading.addWidget(label(BADGES[about.welcome], "badge", wrap=False))
            self.setProperty("featured", about.welcome == "recommended")
        mark = Glyph("eye" if sees else "ear" if self._is_speech else "chat", size=16)
        facts_label = label(facts, "small")
        self.status = label(look="small")
        self.problem = label(look="warning")
        self._meter = Meter()
        self.button = Button("", self._act, look="primary")
        self.cancel = Button("Cancel", lambda: desk.cancel_download(self.id))
        self._remove = Button(f"Remove {about.name}", self._confirm_removal, "trash", "icon")
        self.setLayout(
            column(
                heading,
                label(summary, "muted"),
                row(mark, facts_label, grow=facts_label),
                STRETCH,
                self.problem,
                self._meter,
                row(self.button, self.cancel, self.status, STRETCH, self._remove, grow=self.status),
                spacing=12,
                margins=20,
            )
        )
        desk.download_changed.connect(self._refresh)
        desk.models_changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        desk = self._desk
        download, refusal = desk.downloads.get(self.id), desk.refusals.get(self.id)
        have = None if download else library.find(self.id)
        in_use = have is not None and have == (
            desk.speech_model() if self._is_speech else desk.chat_model()
        )
        self._meter.follow(download.progress if download else None)
        self.status.setText(download.words if download else "✓ In use" if in_use else "")
        self.problem.setVisible(refusal is not None)
        if refusal:
            self.problem.setText(
                explain(refusal) or f"Something went wrong in Showtell ({refusal!r})."
            )
        self.cancel.setVisible(download is not None)
        self.button.setVisible(download is None and not in_use)
        self.button.become("Use" if have else "Retry" if refusal else "Download")
        self._remove.setVisible(have is not None)

    def _act(self) -> None:
        if library.find(self.id):
            self._desk.choose(**{"speech_model" if self._is_speech else "chat_model": self.id})
            self.chosen.emit()
        else:
            self._desk.download(self.id)

    def _confirm_removal(self) -> None:
        question = tip(f"Remove {self.name} from this computer? Your chats stay.")
        if QMessageBox.question(self, "Remove a model", question) == QMessageBox.StandardButton.Yes:
            desk, model_id = self._desk, self.id
            desk.worker.run(
                "model",
                desk,
                lambda _: desk.workshop.remove_model(model_id),
                ended=desk.models_changed.emit,
            )
