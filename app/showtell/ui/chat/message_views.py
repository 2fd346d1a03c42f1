"""The user's bubbles and the model's replies."""

from collections.abc import Callable
from dataclasses import dataclass

from PySide6.QtCore import QEvent, QObject, QSize, Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QFrame, QGraphicsOpacityEffect, QGridLayout, QWidget

from showtell.chat.conversation import ENDINGS
from showtell.jobs import Progress
from showtell.messages import Attachment, Ending, Kind, Message
from showtell.ui.chat.chips import describe
from showtell.ui.chat.text_view import TextView
from showtell.ui.desk import Desk
from showtell.ui.player import Player
from showtell.ui.previews import Thumbnail
from showtell.ui.widgets import (
    STRETCH,
    Button,
    Elided,
    Glyph,
    Meter,
    clear,
    column,
    frame,
    label,
    row,
)

LONGEST_SHOWN = 20_000


@dataclass(frozen=True)
class Actions:
    edit: Callable[[Message], None]
    retry: Callable[[Message], None]
    explain: Callable[[Message], None]
    look_closer: Callable[[Message], None]
    show_version: Callable[[str], None]


class MessageView(QWidget):
    """Its tools show on hover and on keyboard focus, or always once `pinned`."""

    def __init__(self, desk: Desk, message: Message, actions: Actions, *tools: QWidget) -> None:
        super().__init__()
        self.message = message
        self._pinned = False
        copy = Button(
            "Copy", lambda: QGuiApplication.clipboard().setText(message.text), "copy", "icon"
        )
        layout = row(copy, *tools, spacing=0)
        self._desk = desk
        self._facts = self._stored_facts()
        versions = self._facts[0]
        self._branches = len(versions) > 1
        if self._branches:
            at = versions.index(message.id)
            back = Button(
                "Earlier version",
                lambda: actions.show_version(versions[at - 1]),
                "caret-left",
                "icon",
            )
            on = Button(
                "Later version",
                lambda: actions.show_version(versions[at + 1]),
                "caret-right",
                "icon",
            )
            back.setEnabled(at > 0)
            on.setEnabled(at < len(versions) - 1)
            place = label(f"{at + 1} of {len(versions)}", "small", wrap=False)
            layout.insertLayout(0, row(back, place, on, spacing=0))
        self.tools = frame(layout)
        self._fade = QGraphicsOpacityEffect(self.tools)
        self.tools.setGraphicsEffect(self._fade)
        for watched in (self, *self.tools.findChildren(Button)):
            watched.installEventFilter(self)
        self._reveal()

    def shows(self, message: Message) -> bool:
        return message == self.message and self._facts == self._stored_facts()

    def _stored_facts(self) -> tuple[list[str], list[str | None]]:
        store, files = self._desk.store, self.message.attachments
        heard = [store.files.words(file.sha256) for file in files if file.kind is Kind.SOUND]
        return store.chats.versions(self.message), heard

    def pin(self, pinned: bool) -> None:
        self._pinned = pinned
        self._reveal()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() in (
            QEvent.Type.Enter,
            QEvent.Type.Leave,
            QEvent.Type.FocusIn,
            QEvent.Type.FocusOut,
        ):
            self._reveal()
        return False

    def _reveal(self) -> None:
        focused = any(button.hasFocus() for button in self.tools.findChildren(Button))
        self._fade.setOpacity(0)
        self._fade.setEnabled(not (self._pinned or self._branches or focused or self.underMouse()))


class QuestionView(MessageView):
    def __init__(self, desk: Desk, message: Message, actions: Actions) -> None:
        edit = Button("Edit", lambda: actions.edit(message), "pencil-simple", "icon")
        super().__init__(desk, message, actions, edit)
        layout = column(margins=(96, 0, 0, 0))
        pictures = [file for file in message.attachments if file.kind is Kind.PICTURE]
        if pictures:
            layout.addLayout(row(STRETCH, self._gallery(pictures)))
        for file in message.attachments:
            if file.kind is not Kind.PICTURE:
                layout.addLayout(row(STRETCH, self._file(file)))
            if file.notice:
                layout.addWidget(label(file.notice, "small"), alignment=Qt.AlignmentFlag.AlignRight)
        if message.text:
            text = TextView("Your message")
            more = len(message.text) - LONGEST_SHOWN
            cut = f"\n\n… and {more:,} more characters, which Copy includes." * (more > 0)
            text.show_plain(message.text[:LONGEST_SHOWN] + cut)
            layout.addLayout(row(STRETCH, frame(row(text, margins=(16, 12, 16, 12)), "bubble")))
        self.setLayout(column(layout, row(STRETCH, self.tools), spacing=0))

    def _gallery(self, pictures: list[Attachment]) -> QGridLayout:
        grid = QGridLayout()
        grid.setSpacing(8)
        for at, file in enumerate(pictures):
            room = QSize(320, 240) if len(pictures) == 1 else QSize(128, 128)
            size = QSize(file.width, file.height).scaled(room, Qt.AspectRatioMode.KeepAspectRatio)
            thumbnail = Thumbnail(size.expandedTo(QSize(48, 48)) if len(pictures) == 1 else room)
            thumbnail.show_source(self._desk, self._desk.store.files.source(file))
            grid.addWidget(thumbnail, *divmod(at, 3))
        return grid

    def _file(self, file: Attachment) -> QFrame:
        source = self._desk.store.files.source(file)
        if file.kind is Kind.SOUND:
            layout = column(Player(self._desk, source), margins=(8, 8, 16, 8))
            if words_heard := self._desk.store.files.words(file.sha256):
                heard = label(words_heard[:400] + "…" * (len(words_heard) > 400), "muted")
                heard.setContentsMargins(8, 0, 0, 4)
                layout.addWidget(heard)
            bubble = frame(layout, "bubble")
            bubble.setFixedWidth(336)
            return bubble
        thumbnail = Thumbnail(QSize(40, 40))
        thumbnail.show_source(self._desk, source)
        words = column(Elided(file.name), label(describe(file), "small", wrap=False), spacing=0)
        return frame(row(thumbnail, words, margins=(8, 8, 16, 8)), "chip")


class ReplyView(MessageView):
    def __init__(self, desk: Desk, message: Message, actions: Actions, offers_full: bool) -> None:
        retry = Button("Retry", lambda: actions.retry(message), "arrow-clockwise", "icon")
        given = Button("What the model got", lambda: actions.explain(message), look="link")
        closer = Button(
            "Ask again at Full detail", lambda: actions.look_closer(message), look="link"
        )
        about = Elided(look="small")
        super().__init__(
            desk, message, actions, retry, given, closer, frame(row(about, margins=(8, 0, 0, 0)))
        )
        self._given, self._closer, self._about = given, closer, about
        self._offers_full = offers_full
        self._thoughts = TextView("The model's thinking")
        self._thoughts.hide()
        self._unfold = Button("Thinking", self._toggle_thoughts, "lightbulb", "link")
        self.text = TextView("The model's reply")
        self.stage = label(look="muted")
        self._meter = Meter()
        self._meter.setFixedWidth(240)
        self._notices = column(spacing=4)
        self.notices: tuple[str, ...] = ()
        self._try_again = Button("Retry", lambda: actions.retry(message), "arrow-clockwise")
        self.setLayout(
            column(
                row(self._unfold, STRETCH),
                self._thoughts,
                self.text,
                self.stage,
                self._meter,
                self._notices,
                row(self._try_again, STRETCH),
                row(self.tools, STRETCH),
                spacing=4,
            )
        )

    def refresh(self, stage: Progress | None, running: bool) -> None:
        message = self.message
        self.text.show_markdown(message.text)
        self.text.setVisible(bool(message.text))
        self._unfold.setVisible(bool(message.thinking))
        if not self._thoughts.isHidden():
            self._thoughts.show_markdown(message.thinking)
        waiting = running and not message.text and not message.thinking
        self.stage.setVisible(waiting)
        self.stage.setText(f"{stage.stage if stage else 'Reading'}…")
        self._meter.follow(stage if waiting and stage and stage.total > 1 else None)
        self.tools.setVisible(not running)
        ending = "Stopped." if message.ending is Ending.STOPPED else ENDINGS.get(message.ending)
        if message.ending is Ending.DONE and not message.text:
            ending = "The model gave no answer; retry, or put the question another way."
        self._show_notices(
            (*message.notices, ending) if ending and not running else message.notices
        )
        self._try_again.setVisible(not running and message.ending in (Ending.FAILED, Ending.OPEN))
        self._given.setVisible(bool(message.given))
        self._closer.setVisible(self._offers_full and any(given.width for given in message.given))
        speed = f" · {message.tokens_per_s:.0f} tokens a second" if message.tokens_per_s else ""
        self._about.setText("" if running else message.model + speed)

    def _toggle_thoughts(self) -> None:
        self._thoughts.show_markdown(self.message.thinking)
        self._thoughts.setVisible(self._thoughts.isHidden())

    def _show_notices(self, notices: tuple[str, ...]) -> None:
        if notices != self.notices:
            self.notices = notices
            clear(self._notices)
            for at, notice in enumerate(notices, 1):
                grave = self.message.ending is Ending.FAILED and at == len(notices)
                glyph = Glyph("warning", "warning", 16) if grave else Glyph("info", "muted", 16)
                words = label(notice, "warning" if grave else "small")
                self._notices.addWidget(frame(row(glyph, words, margins=(0, 2, 0, 2), grow=words)))
