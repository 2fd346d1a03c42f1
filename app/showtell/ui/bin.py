"""The deleted chats and documents, to bring back or to remove for good."""

from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QWidget

from showtell.core.messages import Chat
from showtell.store.documents import Document
from showtell.ui import icons
from showtell.ui.translation import tr, tr_n
from showtell.ui.widgets.basic import STRETCH, Button, column, label, row
from showtell.ui.widgets.previews import icon_of
from showtell.ui.widgets.rows import ASIDE, AsideRow
from showtell.ui.widgets.screen_fit import FittedDialog
from showtell.ui.widgets.side_list import format_day


class Bin(FittedDialog):
    """The dialog that lists what was deleted. Emptying it takes a second press."""

    restored = Signal(object)  # a Chat or a Document
    emptied = Signal()

    def __init__(self, parent: QWidget, removed: list[Chat | Document]) -> None:
        super().__init__(parent)
        self.setWindowTitle(tr("The bin"))
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._removed = removed
        self.list = QListWidget()
        self.list.setAccessibleName(tr("Deleted chats and documents"))
        self.list.setItemDelegate(AsideRow(self.list))
        for item in removed:
            self.list.addItem(_entry(item))
        self.list.setCurrentRow(0)
        self.list.itemActivated.connect(self._restore)
        self._explanation = label(look="muted")
        self._restore_button = Button(tr("Bring it back"), self._restore, "arrow-counter-clockwise")
        self._empty_button = Button("", self._press_empty, "trash")
        self._empty_button.installEventFilter(self)
        buttons = row(
            self._empty_button, STRETCH, self._restore_button, Button(tr("Close"), self.accept)
        )
        layout = column(
            label(tr("The bin"), "title"), self._explanation, self.list, buttons, margins=24
        )
        self.setLayout(layout)
        self.resize(560, 440)
        self._refresh()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Keep a double click from counting as both presses."""
        return event.type() == QEvent.Type.MouseButtonDblClick

    def _refresh(self) -> None:
        self._is_confirming = False
        self._explanation.setText(
            tr("Deleted chats and documents stay here until you empty it.")
            if self._removed
            else tr("It is empty.")
        )
        self._empty_button.set_label(tr("Empty the bin"), "trash")
        for button in (self._restore_button, self._empty_button):
            button.setEnabled(bool(self._removed))

    def _restore(self) -> None:
        self.list.takeItem(at := max(self.list.currentRow(), 0))
        self.restored.emit(self._removed.pop(at))
        self._refresh()

    def _press_empty(self) -> None:
        if self._is_confirming:
            self.accept()
            self.emptied.emit()
        self._is_confirming = True
        self._explanation.setText(
            tr("This cannot be undone. Their files and search entries go too.")
        )
        count = len(self._removed)
        title = tr_n("Delete {count} item for good", "Delete {count} items for good", count)
        self._empty_button.set_label(title, "trash")


def _entry(item: Chat | Document) -> QListWidgetItem:
    if isinstance(item, Chat):
        icon, title, moment = "chat-circle", item.title, item.updated
    else:
        file = item.attachment
        icon, title, moment = icon_of(file), file.name, item.reading.created
    entry = QListWidgetItem(icons.icon(icon), title)
    entry.setData(ASIDE, format_day(moment))
    return entry
