"""The chat page: wires the composer and the transcript to one chat."""

from dataclasses import replace

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QStackedWidget, QWidget

from showtell.chat import conversation
from showtell.errors import explain
from showtell.messages import Chat, Detail, Draft, Message
from showtell.models.library import Model
from showtell.ui.banner import Banner
from showtell.ui.cards import Choice, invitation
from showtell.ui.chat.composer import Composer
from showtell.ui.chat.dialogs import GivenDialog, OptionsDialog
from showtell.ui.chat.header import Header
from showtell.ui.chat.message_views import Actions
from showtell.ui.chat.read_ahead import ReadAhead
from showtell.ui.chat.replies import Replies
from showtell.ui.chat.transcript import Transcript
from showtell.ui.chat.voice import Voice
from showtell.ui.desk import Desk
from showtell.ui.widgets import column, reading_column

# Every redraw takes a core from the model for a moment.
REDRAW_MS = 100
SAVE_DRAFT_MS = 1000


class ChatPage(QWidget):
    reading_wanted = Signal()

    def __init__(self, desk: Desk) -> None:
        super().__init__()
        self._desk = desk
        self.chat = Chat("")
        self._parent_id: str | None = None  # the message that the draft will follow
        self._set_aside: Draft | None = None  # the user's draft, while they edit an old message
        self._send_when_ready = False
        self.replies = Replies(desk)
        self.header = Header(desk)
        self.banner = Banner()
        self.composer = Composer(desk)
        self.voice = Voice(desk, self.composer, self.banner)
        self._editing = Banner(closable=False)
        self._ahead = ReadAhead(desk, self.replies, self.composer, self.banner)
        actions = Actions(
            self._edit, self._retry, self._explain, self._look_closer, self._show_version
        )
        self.transcript = Transcript(desk, self.replies, actions)
        self._body = QStackedWidget()
        self._body.addWidget(self._empty_state())
        self._body.addWidget(self.transcript)
        foot = reading_column(column(self.banner, self._editing, self.composer), 0, 24)
        self.setLayout(column(self.header, self._body, foot, spacing=0, grow=self._body))
        self.setFocusProxy(self.composer)
        self._connect()
        self.composer.show_draft(desk.store.drafts.get(""))

    def open(self, chat_id: str | None) -> None:
        """None opens a new chat."""
        self.voice.stop()
        self._stop_editing()
        self.save()
        if self.chat.id not in self.replies.running:
            self.replies.stop_preparing()
        self._send_when_ready = False
        self.chat = (chat_id and self._desk.store.chats.get(chat_id)) or Chat("")
        self.banner.hide()
        self.composer.show_draft(self._desk.store.drafts.get(self._draft_id))
        self._reload()
        self.composer.setFocus()

    @property
    def is_in_use(self) -> bool:
        draft = self.composer.draft()
        return bool(self.chat.title or draft.text or draft.attachments)

    def save(self) -> None:
        self._draft_timer.stop()
        self._desk.store.drafts.set(self._draft_id, self._set_aside or self.composer.draft())

    def send(self) -> None:
        self.voice.stop()
        self._send_when_ready = self.voice.is_busy or self.composer.chips.is_opening
        draft = self.composer.draft()
        if self._send_when_ready or not (draft.text.strip() or draft.attachments):
            return
        draft_id = self._draft_id
        if self._ask(self._parent_id, replace(draft, text=draft.text.strip())):
            self.composer.show_draft(self._set_aside)
            self._set_aside = None
            self._editing.hide()
            self._desk.store.drafts.set(draft_id, Draft())
            self._reload()

    def escape(self) -> None:
        if self.voice.is_busy:
            self._send_when_ready = False
            self.voice.discard()
        elif self.chat.id in self.replies.running:
            self.replies.stop(self.chat.id)
        else:
            self._stop_editing()

    @property
    def _draft_id(self) -> str:
        return self.chat.id if self.chat.title else ""

    def _empty_state(self) -> QWidget:
        return invitation(
            "Show me something",
            "Everything stays on this computer.",
            Choice(
                "image",
                "Ask about a picture",
                "Drop, paste or pick one or more.",
                self.composer.pick_files,
            ),
            Choice(
                "text-aa",
                "Read a document",
                "Get the text of a scan, a PDF or a photo.",
                self.reading_wanted.emit,
            ),
            Choice(
                "microphone", "Speak", "Say your question instead of typing it.", self.voice.start
            ),
        )

    def _connect(self) -> None:
        self._redraw = QTimer(self, singleShot=True, interval=REDRAW_MS)
        self._redraw.timeout.connect(self._on_redraw)
        self._stale = False
        self._draft_timer = QTimer(self, singleShot=True, interval=SAVE_DRAFT_MS)
        self._draft_timer.timeout.connect(self.save)
        composer, chips = self.composer, self.composer.chips
        composer.changed.connect(self._draft_timer.start)
        composer.submitted.connect(self.send)
        composer.stopped.connect(lambda: self.replies.stop(self.chat.id))
        chips.noticed.connect(self.banner.tell)
        chips.refused.connect(self._on_refused)
        chips.added.connect(lambda: self._on_files_changed(restart=False))
        for signal in (chips.removed, composer.detail_changed, self._desk.models_changed):
            signal.connect(lambda: self._on_files_changed(restart=True))
        self.voice.settled.connect(lambda: self.send() if self._send_when_ready else None)
        self.replies.changed.connect(self._on_reply_changed)
        self.replies.finished.connect(self._on_reply_finished)
        self.header.options_wanted.connect(self._edit_options)

    def _on_refused(self, error: Exception) -> None:
        self._send_when_ready = False
        self.banner.fail(error)

    def _on_files_changed(self, restart: bool) -> None:
        if self._send_when_ready:
            self.send()
        else:
            self._ahead.begin(self.chat, self._parent_id, restart)

    def _on_reply_changed(self, chat_id: str) -> None:
        """The first word shows at once, and later ones in batches."""
        if chat_id == self.chat.id:
            self._stale = True
            if not self._redraw.isActive() or not self.transcript.has_begun:
                self._on_redraw()

    def _on_redraw(self) -> None:
        if self._stale:
            self._stale = False
            self.transcript.refresh_last()
            self._redraw.start()

    def _on_reply_finished(self, chat_id: str) -> None:
        if chat_id == self.chat.id:
            self._reload(from_the_end=False)

    def _reload(self, from_the_end: bool = True) -> None:
        messages = self._desk.store.chats.branch(self.chat.id)
        if self._set_aside is None:
            self._parent_id = messages[-1].id if messages else None
        self.transcript.show_messages(messages, from_the_end)
        self._body.setCurrentIndex(bool(messages))
        self.composer.set_busy(self.chat.id in self.replies.running)

    def _free_model(self) -> Model | None:
        """The model to answer with, unless the user must first be told something."""
        model = self._desk.chat_model()
        if model is None:
            self.banner.tell(
                "Chatting needs a model.", ("Choose one", self.header.models_wanted.emit)
            )
        elif self.chat.id in self.replies.running:
            self.banner.tell("The model is still answering; wait for it, or press Stop.")
            return None
        return model

    def _ask(self, parent_id: str | None, draft: Draft) -> bool:
        if not (model := self._free_model()) or not self._ahead.can_use(draft, model):
            return False
        chat = replace(self.chat)
        try:
            question = conversation.post(self._desk.workshop, chat, parent_id, draft, model)
            self.chat = chat
            self.replies.start(chat, question, model)
        except Exception as error:
            if not explain(error):
                raise
            self.banner.fail(error)
            return False
        self.banner.hide()
        self._desk.chats_changed.emit()
        return True

    def _question_of(self, reply: Message) -> Message:
        return self._desk.store.chats.branch(self.chat.id, reply.parent_id)[-1]

    def _retry(self, reply: Message) -> None:
        if model := self._free_model():
            self.replies.start(self.chat, self._question_of(reply), model)
            self._reload()

    def _look_closer(self, reply: Message) -> None:
        question = self._question_of(reply)
        if self._ask(question.parent_id, Draft(question.text, question.attachments, Detail.FULL)):
            self._reload()

    def _explain(self, reply: Message) -> None:
        GivenDialog(self, self._desk, self._question_of(reply), reply).open()

    def _show_version(self, message_id: str) -> None:
        self._desk.store.chats.show_version(self.chat.id, message_id)
        self._reload(from_the_end=False)

    def _edit(self, question: Message) -> None:
        self._set_aside = self._set_aside or self.composer.draft()
        self._parent_id = question.parent_id
        self.composer.show_draft(Draft(question.text, question.attachments, question.detail))
        self._editing.tell(
            "You are editing a message. The old version stays.", ("Cancel", self._stop_editing)
        )
        self.composer.setFocus()

    def _stop_editing(self) -> None:
        if self._set_aside is not None:
            self.composer.show_draft(self._set_aside)
            self._set_aside = None
            self._editing.hide()
            self._reload(from_the_end=False)

    def _edit_options(self) -> None:
        dialog = OptionsDialog(self, self.chat.options)

        def keep() -> None:
            self.chat.options = dialog.options()
            self._desk.store.chats.set_options(self.chat.id, self.chat.options)

        dialog.accepted.connect(keep)
        dialog.open()
