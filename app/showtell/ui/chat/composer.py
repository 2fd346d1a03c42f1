"""Where the user writes, attaches and speaks."""

import functools
import math

from PySide6.QtCore import QMimeData, Qt, Signal
from PySide6.QtGui import QKeyEvent, QTextCursor
from PySide6.QtWidgets import QFrame, QMenu, QTextEdit

from showtell import settings
from showtell.messages import Detail, Draft, Kind
from showtell.ui import intake
from showtell.ui.chat.chips import Chips
from showtell.ui.desk import Desk
from showtell.ui.previews import Waveform
from showtell.ui.widgets import STRETCH, Button, add_action, column, frame, label, row

DETAILS = {
    Detail.AUTO: "Auto: quick for photos, and reads any print",
    Detail.QUICK: "Quick: one glance at each picture",
    Detail.FULL: "Full: every detail, and much slower",
}
MOST_LINES = 9


class Editor(QTextEdit):
    submitted = Signal()
    files_pasted = Signal(list)

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Message")
        self.setPlaceholderText("Ask anything, or drop a picture")
        self.setAcceptRichText(False)
        self.setAcceptDrops(False)  # the window's two targets take them
        self.setTabChangesFocus(True)
        self.document().documentLayout().documentSizeChanged.connect(self._grow)
        self._grow()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        layout = self.textCursor().block().layout()
        if event.key() not in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            super().keyPressEvent(event)
        elif event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            self.insertPlainText("\n")
        elif not layout.preeditAreaText():  # otherwise Enter belongs to the input method
            self.submitted.emit()

    def canInsertFromMimeData(self, source: QMimeData) -> bool:
        return intake.offers_files(source) or source.hasText()

    def insertFromMimeData(self, source: QMimeData) -> None:
        if intake.offers_files(source):
            self.files_pasted.emit(intake.from_mime(source))
        else:
            self.insertPlainText(source.text())

    def _grow(self) -> None:
        line = self.fontMetrics().lineSpacing()
        self.setFixedHeight(
            min(max(math.ceil(self.document().size().height()), line + 8), MOST_LINES * line)
        )


class Composer(QFrame):
    submitted = Signal()
    stopped = Signal()
    changed = Signal()
    detail_changed = Signal()
    capture_wanted = Signal()

    def __init__(self, desk: Desk) -> None:
        super().__init__()
        self.setObjectName("composer")
        self._busy = False
        self._detail = Detail.AUTO
        self.chips = Chips(desk)
        self.editor = Editor()
        self.attach = Button("Attach files", self.pick_files, "paperclip", "icon")
        capture = Button("Capture part of the screen", self.capture_wanted.emit, "crop", "icon")
        self.detail_button = Button("", look="link").with_menu(self._fill_details)
        self.microphone = Button("Speak", None, "microphone", "icon")
        self.voice_menu = Button("Voice options", None, "caret-down", "icon")
        self.voice_menu.setFixedWidth(20)
        self.send = Button("Send", self._press_send, "arrow-up", "send")
        voice = row(self.microphone, self.voice_menu, spacing=0)
        self.tools = frame(
            row(self.attach, capture, self.detail_button, STRETCH, voice, self.send, spacing=4)
        )

        self.level = Waveform()
        self.timer = label("0:00", "muted", wrap=False)
        self.discard = Button("Discard the recording", None, "x", "icon")
        self.finish = Button("Stop recording", None, "check", "send")
        self.recorder = frame(row(self.discard, self.level, self.timer, self.finish))
        self.recorder.hide()
        self.setLayout(
            column(
                self.chips,
                row(self.editor, margins=(4, 0, 0, 0)),
                self.tools,
                self.recorder,
                margins=12,
            )
        )
        self.setFocusProxy(self.editor)

        self.editor.submitted.connect(self.submitted)
        self.editor.files_pasted.connect(self.take)
        for signal in (
            self.editor.textChanged,
            self.chips.added,
            self.chips.removed,
            self.chips.refused,
        ):
            signal.connect(self._on_change)
        self._refresh()

    def draft(self) -> Draft:
        return Draft(self.editor.toPlainText(), self.chips.attachments, self._detail)

    def show_draft(self, draft: Draft | None) -> None:
        preferred = next((d for d in Detail if d == settings.load().detail), Detail.AUTO)
        draft = draft or Draft(detail=preferred)
        self._detail = draft.detail
        self.chips.show_attachments(draft.attachments)
        self.editor.setPlainText(draft.text)
        self.editor.moveCursor(QTextCursor.MoveOperation.End)
        self._refresh()

    def take(self, files: list[intake.Incoming]) -> None:
        for incoming in files:
            self.chips.take(incoming)
        self.editor.setFocus()

    def pick_files(self) -> None:
        self.take(intake.pick(self, "Ask about files"))

    def set_busy(self, busy: bool) -> None:
        self._busy = busy
        self.send.become(*(("Stop", "stop-fill") if busy else ("Send", "arrow-up")))
        self._refresh()

    def set_recording(self, recording: bool) -> None:
        self.level.show_levels(())
        self.timer.setText("0:00")
        self.tools.setVisible(not recording)
        self.recorder.setVisible(recording)
        self.editor.setFocus()

    def set_detail(self, detail: Detail) -> None:
        self._detail = detail
        self._on_change()
        self.detail_changed.emit()

    def _press_send(self) -> None:
        (self.stopped if self._busy else self.submitted).emit()

    def _fill_details(self, menu: QMenu) -> None:
        for detail, words in DETAILS.items():
            add_action(
                menu, words, functools.partial(self.set_detail, detail), detail is self._detail
            )

    def _on_change(self) -> None:
        self._refresh()
        self.changed.emit()

    def _refresh(self) -> None:
        self.send.setEnabled(
            self._busy or bool(self.chips.chips) or not self.editor.document().isEmpty()
        )
        self.detail_button.become(f"Detail: {self._detail.capitalize()}")
        self.detail_button.setVisible(
            any(file.kind is Kind.PICTURE for file in self.chips.attachments)
        )
