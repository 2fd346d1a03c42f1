"""The main window, which only wires the pages together. Each is built when it is first shown."""

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import (
    QCloseEvent,
    QDragEnterEvent,
    QDragLeaveEvent,
    QDragMoveEvent,
    QDropEvent,
    QGuiApplication,
    QKeyEvent,
    QKeySequence,
    QPaintEvent,
    QShortcut,
)
from PySide6.QtWidgets import QMainWindow, QStackedWidget, QWidget

from showtell.messages import Attachment
from showtell.ui import intake
from showtell.ui.banner import Banner
from showtell.ui.capture import Capture
from showtell.ui.desk import Desk
from showtell.ui.drop import DropTargets
from showtell.ui.sidebar import Sidebar
from showtell.ui.widgets import STRETCH, Button, column, frame, row

if TYPE_CHECKING:
    from showtell.ui.chat.page import ChatPage
    from showtell.ui.documents.page import DocumentsPage
    from showtell.ui.models.pages import ModelsPage, WelcomePage
    from showtell.ui.settings_page import SettingsPage

TALK_KEY = Qt.Key.Key_F9


class Window(QMainWindow):
    def __init__(self) -> None:
        super().__init__()
        self.desk = Desk()
        self._closed = self._painted = False
        self.setWindowTitle("Showtell")
        self.setMinimumSize(800, 600)
        self.resize(1180, 780)
        self.setAcceptDrops(True)
        self.banner = Banner()
        self.sidebar = Sidebar(self.desk)
        self._rail = frame(
            column(
                Button("Show the sidebar", self.toggle_sidebar, "list", "icon"),
                STRETCH,
                margins=(8, 12, 0, 0),
            )
        )
        self._rail.hide()
        self._pages = QStackedWidget()
        main = column(
            row(self.banner, margins=(16, 0, 16, 0)), self._pages, spacing=0, grow=self._pages
        )
        self.banner.setStyleSheet("#banner { margin-top: 12px; }")
        self.setCentralWidget(
            frame(row(self.sidebar, self._rail, main, spacing=0, grow=main), "page")
        )
        self.targets = DropTargets(self)
        self._connect()
        self.sidebar.chats.refresh()
        self.show_page("chat")

    @cached_property
    def chat(self) -> "ChatPage":
        from showtell.ui.chat.page import ChatPage

        page = ChatPage(self.desk)
        page.reading_wanted.connect(self._pick_documents)
        page.header.models_wanted.connect(lambda: self.show_page("models"))
        page.composer.capture_wanted.connect(lambda: self.capture(self.ask_about))
        self._pages.addWidget(page)
        return page

    @cached_property
    def documents(self) -> "DocumentsPage":
        from showtell.ui.documents.page import DocumentsPage

        page = DocumentsPage(self.desk)
        page.capture_wanted.connect(lambda: self.capture(self.read))
        page.chat_wanted.connect(self._chat_about)
        self._pages.addWidget(page)
        return page

    @cached_property
    def welcome(self) -> "WelcomePage":
        from showtell.ui.models.pages import WelcomePage

        page = WelcomePage(self.desk)
        page.reading_wanted.connect(lambda: self.show_page("documents"))
        self._pages.addWidget(page)
        return page

    @cached_property
    def models(self) -> "ModelsPage":
        from showtell.ui.models.pages import ModelsPage

        self._pages.addWidget(page := ModelsPage(self.desk))
        return page

    @cached_property
    def settings(self) -> "SettingsPage":
        from showtell.ui.settings_page import SettingsPage

        self._pages.addWidget(page := SettingsPage(self.desk))
        return page

    @property
    def page(self) -> QWidget | None:
        return self._pages.currentWidget()

    def show_page(self, name: str, welcome: bool = True) -> None:
        """Until there is a model, the welcome page stands in for an empty chat."""
        greet = name == "chat" and welcome and not self.desk.chat_model()
        greet = greet and not (self._is_built("chat") and self.chat.is_in_use)
        page = getattr(self, "welcome" if greet else name)
        self._pages.setCurrentWidget(page)
        self.sidebar.show_page(name, self.documents.list if name == "documents" else None)
        page.setFocus()

    def open_chat(self, chat_id: str | None) -> None:
        self.chat.open(chat_id)
        self.sidebar.chats.select(self.chat.chat.id)
        self.show_page("chat")

    def ask_about(self, files: list[intake.Incoming]) -> None:
        self.show_page("chat", welcome=False)
        self.chat.composer.take(files)

    def read(self, files: list[intake.Incoming]) -> None:
        self.show_page("documents")
        self.documents.take(files)

    def take(self, files: list[intake.Incoming]) -> None:
        """For files that came with no choice of target."""
        if files:
            reading = self._is_showing("documents") or not self.desk.chat_model()
            (self.read if reading else self.ask_about)(files)

    def capture(self, then: Callable[[list[intake.Incoming]], None]) -> None:
        if not self.findChild(Capture):
            capture = Capture(self, self.desk.worker)
            capture.captured.connect(
                lambda image: then([intake.from_image(image, "Screen capture")])
            )
            capture.refused.connect(self.banner.fail)
            capture.start()

    def toggle_sidebar(self) -> None:
        self._rail.setVisible(self._rail.isHidden())
        self.sidebar.setVisible(self._rail.isHidden())

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self._painted:
            self._painted = True
            QTimer.singleShot(50, self, self._pick_up)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if intake.offers_files(event.mimeData()):
            self.targets.enter(event.mimeData())
            self.dragMoveEvent(event)

    def dragMoveEvent(self, event: QDragMoveEvent) -> None:
        self.targets.hover(event.position())
        event.setDropAction(Qt.DropAction.CopyAction)  # a move would delete the original
        event.accept()

    def dragLeaveEvent(self, event: QDragLeaveEvent) -> None:
        self.targets.hide()

    def dropEvent(self, event: QDropEvent) -> None:
        self.targets.drop(event.position(), event.mimeData())
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == TALK_KEY and not event.isAutoRepeat() and self._is_showing("chat"):
            self.chat.voice.start()

    def keyReleaseEvent(self, event: QKeyEvent) -> None:
        if event.key() == TALK_KEY and not event.isAutoRepeat() and self._is_built("chat"):
            self.chat.voice.stop()

    def closeEvent(self, event: QCloseEvent) -> None:
        if self._closed:
            return
        self._closed = True
        try:
            for name in filter(self._is_built, ("chat", "documents")):
                getattr(self, name).save()
        finally:
            for timer in self.findChildren(QTimer):
                timer.stop()
            self.desk.close()
            if self._is_built("chat"):
                self.chat.voice.close()

    def _connect(self) -> None:
        desk, sidebar = self.desk, self.sidebar
        desk.worker.failed.connect(self.banner.fail)
        desk.chats_changed.connect(self._show_chats)
        desk.download_finished.connect(
            lambda: self.show_page("chat") if self._is_showing("welcome") else None
        )
        sidebar.page_wanted.connect(self.show_page)
        sidebar.new_chat_wanted.connect(lambda: self.open_chat(None))
        sidebar.collapse_wanted.connect(self.toggle_sidebar)
        sidebar.chats.opened.connect(self.open_chat)
        sidebar.chats.removal_wanted.connect(self.remove_chat)
        self.targets.asked.connect(self.ask_about)
        self.targets.read.connect(self.read)
        standard = QKeySequence.StandardKey
        keys: dict[QKeySequence.StandardKey | str, Callable[[], object]] = {
            standard.New: lambda: self.open_chat(None),
            standard.Open: lambda: self.take(intake.pick(self, "Open files")),
            standard.Paste: lambda: self.take(
                intake.from_mime(QGuiApplication.clipboard().mimeData())
            ),
            standard.Find: sidebar.search.setFocus,
            "Ctrl+B": self.toggle_sidebar,
            "Ctrl+,": lambda: self.show_page("settings"),
            "Ctrl+Q": self.close,
            "Esc": lambda: self.chat.escape() if self._is_showing("chat") else None,
        }
        for key, act in keys.items():
            QShortcut(QKeySequence(key), self).activated.connect(act)

    def remove_chat(self, chat_id: str) -> None:
        def set_removed(removed: bool) -> None:
            self.desk.store.chats.set_removed(chat_id, removed)
            self._show_chats()

        self.chat.replies.stop(chat_id)
        if self.chat.chat.id == chat_id:
            self.open_chat(None)
        set_removed(True)
        self.banner.tell("The chat was deleted.", ("Undo", lambda: set_removed(False)))

    def _is_built(self, name: str) -> bool:
        return name in vars(self)

    def _is_showing(self, name: str) -> bool:
        return self._is_built(name) and self.page is getattr(self, name)

    def _show_chats(self) -> None:
        self.sidebar.chats.refresh()
        self.sidebar.chats.select(self.chat.chat.id)

    def _pick_documents(self) -> None:
        if files := intake.pick(self, "Read documents"):
            self.read(files)

    def _chat_about(self, attachment: Attachment) -> None:
        self.open_chat(None)
        self.show_page("chat", welcome=False)
        self.chat.composer.chips.add_stored(attachment)

    def _pick_up(self) -> None:
        """Go on with whatever the last run left unfinished."""
        if self._closed:
            return
        self.desk.worker.run("upkeep", self, lambda _: self.desk.workshop.tidy())
        if self.desk.store.documents.has_waiting():
            self.documents.queue.advance()
        self.chat.voice.recover()
