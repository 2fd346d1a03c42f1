"""What the user does with whole chats: pin, delete, export, back up and restore."""

import datetime
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QFileInfo, QLocale, QObject, Signal
from PySide6.QtWidgets import QFileDialog, QWidget

from showtell.core import paths
from showtell.core.jobs import Event, Job, Notice, Progress
from showtell.core.messages import Chat
from showtell.core.phrases import join, phrase
from showtell.store import Store
from showtell.store.documents import Document
from showtell.ui import saving, theme
from showtell.ui.context import UiContext
from showtell.ui.translation import locale, tr, translate
from showtell.ui.widgets.banner import Banner, Offer
from showtell.ui.worker import Lane

if TYPE_CHECKING:
    from showtell.store.merging import Merged

FORMATS = {"md": phrase("Markdown"), "html": phrase("Web page"), "json": phrase("JSON")}


class History(QObject):
    """Carries out the actions on whole chats, and reports on them in the window's banner."""

    removing = Signal(str)  # a chat's id, just before it goes to the bin
    removal_undone = Signal(str)  # a chat's id
    emptying = Signal()  # just before the bin is emptied
    finished = Signal()  # some work that may have changed the chats has ended

    def __init__(self, window: QWidget, context: UiContext, banner: Banner) -> None:
        super().__init__(window)
        self._window, self._context, self._banner = window, context, banner
        self.last_removed: str = ""

    def pin(self, chat_id: str) -> None:
        """Pin a chat, or unpin it if it is pinned."""

        def toggle(store: Store) -> None:
            if chat := store.chats.get(chat_id):
                store.chats.set_pinned(chat_id, not chat.pinned)

        self._context.write(toggle)
        self._context.chats_changed.emit()

    def remove(self, chat_id: str) -> None:
        self.removing.emit(chat_id)
        self._set_removed(chat_id, True)
        self._banner.tell(tr("The chat is in the bin."), (tr("Undo"), self.undo_removal))

    def undo_removal(self) -> None:
        self._banner.hide()
        self._set_removed(chat_id := self.last_removed, False)
        self.removal_undone.emit(chat_id)

    def open_bin(self) -> None:
        from showtell.ui.bin import Bin

        def show(removed: list[Chat | Document]) -> None:
            dialog = Bin(self._window, removed)
            dialog.restored.connect(self._bring_back)
            dialog.emptied.connect(self.empty_bin)
            dialog.open()

        self._context.query(self, Store.removed, show)

    def empty_bin(self) -> None:
        def empty(_job: Job) -> str:
            self._context.services.empty_bin()
            return tr("The bin is empty.")

        self.last_removed = ""
        self.emptying.emit()
        self._run(tr("Emptying the bin…"), empty)

    def export(self, store: Store, chat: Chat, form: str) -> None:
        from showtell.tasks import chat_exports
        from showtell.ui.chat.pictures import file_name

        def write(_job: Job) -> str:
            paths.write_atomically(target, chat_exports.FORMATS[form](store, chat).encode())
            return tr("Saved as “{name}”.", name=target.name)

        name, kind = f"{file_name(chat.title)}.{form}", f"{translate(FORMATS[form])} (*.{form})"
        if chosen := saving.choose_file(self._window, tr("Export the chat"), name, kind):
            target = chosen
            self._run(tr("Exporting…"), write, offers=saving.offers(target))

    def back_up(self) -> None:
        from showtell.store import backup

        def write(job: Job) -> str:
            backup.back_up(self._context.store, target, job)
            return tr("Your chats, documents and their files are in “{name}”.", name=target.name)

        name, kind = f"Showtell {datetime.date.today()}.zip", tr("Showtell backup") + " (*.zip)"
        if chosen := saving.choose_file(self._window, tr("Back up"), name, kind):
            target = chosen
            self._run(tr("Backing up…"), write, offers=saving.offers(target.parent))

    def restore(self) -> None:
        from showtell.store import backup

        backups, others = tr("Showtell backup"), tr("All files")
        kinds = f"{backups} (*.zip);;{others} (*)"
        chosen = QFileDialog.getOpenFileName(self._window, tr("Restore a backup"), "", kinds)[0]
        if chosen:
            self._restore(lambda job: backup.restore(self._context.store, Path(chosen), job))

    def offer_recovery(self) -> None:
        """Offer the daily copy, if the history was found damaged and there is one."""
        self._context.query(self, lambda store: store.safety.recovery_copy(), self._offer_copy)

    def _offer_copy(self, copy: Path | None) -> None:
        if copy:
            from showtell.store import backup

            store, made = self._context.store, QFileInfo(copy).lastModified()
            self._banner.warn(
                tr(
                    "Your history was damaged, and has been set aside. "
                    "There is a copy from {when}.",
                    when=locale().toString(made, QLocale.FormatType.ShortFormat),
                ),
                (
                    tr("Bring it back"),
                    lambda: self._restore(lambda job: backup.recover(store, job)),
                ),
                (tr("Start afresh"), store.safety.dismiss_recovery_copy),
            )

    def _restore(self, merge: Callable[[Job], "Merged"]) -> None:
        # A backup may bring its theme with it.
        self._run(tr("Restoring…"), lambda job: merge(job).summary, then=theme.apply)

    def _bring_back(self, item: Chat | Document) -> None:
        if isinstance(item, Chat):
            self._set_removed(item.id, False)
        else:
            self._context.write(lambda store: store.documents.set_removed(item.id, False))
            self._context.documents_changed.emit()

    def _set_removed(self, chat_id: str, removed: bool) -> None:
        self._context.write(lambda store: store.chats.set_removed(chat_id, removed))
        self.last_removed = chat_id if removed else ""
        self._context.chats_changed.emit()

    def _run(
        self,
        stage: str,
        work: Callable[[Job], str],
        then: Callable[[], object] = lambda: None,
        offers: Sequence[Offer] = (),
    ) -> None:
        notices: list[str] = []

        def on_event(event: Event) -> None:
            if isinstance(event, Progress):
                self._banner.meter.follow(event)
            elif isinstance(event, Notice):
                notices.append(event.text)

        def done(outcome: str) -> None:
            self._banner.tell(join(" ", [outcome, *notices]), *offers, warning=bool(notices))
            then()

        job = self._context.worker.run(
            Lane.HISTORY,
            self,
            work,
            done,
            self._banner.fail,
            on_event,
            self.finished.emit,
            after_writes=True,
        )
        self._banner.tell(stage, (tr("Cancel"), job.cancel))
