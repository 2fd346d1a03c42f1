"""The scrolling column of messages."""

from PySide6.QtWidgets import QScrollArea, QWidget

from showtell.messages import Detail, Message, Role
from showtell.ui.chat.message_views import Actions, MessageView, QuestionView, ReplyView
from showtell.ui.chat.replies import Replies
from showtell.ui.desk import Desk
from showtell.ui.widgets import STRETCH, Button, column, label, reading_column, scrolling

PAGE = 40
FORGOTTEN = "The messages above no longer fit the model, so it does not remember them."


class Transcript(QScrollArea):
    def __init__(self, desk: Desk, replies: Replies, actions: Actions) -> None:
        super().__init__()
        self._desk, self._replies, self._actions = desk, replies, actions
        self._messages: list[Message] = []
        self._shown = PAGE
        self._from_end: int | None = 0  # the distance to keep as the column grows
        self.views: list[MessageView] = []
        self._column = column()
        scrolling(reading_column(column(self._column, STRETCH), 16, 16), self)
        bar = self.verticalScrollBar()
        bar.rangeChanged.connect(self._keep_place)
        bar.actionTriggered.connect(self._note_place)

    def show_messages(self, messages: list[Message], from_the_end: bool = True) -> None:
        self._messages = [self._replies.live(message) for message in messages]
        if from_the_end:
            self._shown, self._from_end = PAGE, 0
        old: dict[str, QWidget] = {view.message.id: view for view in self.views}
        self.views = []
        while item := self._column.takeAt(0):
            if (widget := item.widget()) and not isinstance(widget, MessageView):
                old[str(id(widget))] = widget
        first = max(len(messages) - self._shown, 0)
        if first:
            self._column.addWidget(Button("Show earlier messages", self._show_more, look="link"))
        forgotten_before = next(
            (m.first_remembered_id for m in self._messages[::-1] if m.model), None
        )
        for at, message in enumerate(self._messages[first:], first):
            if message.id == forgotten_before:
                self._column.addWidget(label(FORGOTTEN, "badge", centred=True))
            # Views that are still right stay, with their pictures and any selection.
            view = old.get(message.id)
            if isinstance(view, MessageView) and view.shows(message):
                del old[message.id]
            else:
                view = self._view(message, self._messages[at - 1])
            self.views.append(view)
            self._column.addWidget(view)
            if isinstance(view, ReplyView):
                self._refresh(view)
                view.pin(at == len(messages) - 1)
        for widget in old.values():
            widget.hide()
            widget.deleteLater()
        self._keep_place()

    @property
    def has_begun(self) -> bool:
        """Whether the newest reply shows any words yet."""
        view = self.views[-1] if self.views else None
        return isinstance(view, ReplyView) and view.stage.isHidden()

    def refresh_last(self) -> None:
        if self.views and isinstance(view := self.views[-1], ReplyView):
            self._refresh(view)

    def _refresh(self, view: ReplyView) -> None:
        running = self._replies.running.get(view.message.chat_id)
        mine = running is not None and running.reply.id == view.message.id
        view.refresh(self._replies.stage(view.message.chat_id) if mine else None, mine)

    def _view(self, message: Message, previous: Message) -> MessageView:
        if message.role is Role.USER:
            return QuestionView(self._desk, message, self._actions)
        return ReplyView(self._desk, message, self._actions, previous.detail is not Detail.FULL)

    def _show_more(self) -> None:
        bar = self.verticalScrollBar()
        self._shown += PAGE
        self._from_end = bar.maximum() - bar.value()
        self.show_messages(self._messages, from_the_end=False)

    def _note_place(self) -> None:
        """Follow the stream until the user scrolls up."""
        bar = self.verticalScrollBar()
        self._from_end = 0 if bar.sliderPosition() >= bar.maximum() - 8 else None

    def _keep_place(self) -> None:
        # The column stays in line with the composer when the scroll bar appears.
        bar = self.verticalScrollBar()
        self.setViewportMargins(bar.sizeHint().width() * (bar.maximum() > 0), 0, 0, 0)
        if self._from_end is not None:
            bar.setValue(bar.maximum() - self._from_end)
