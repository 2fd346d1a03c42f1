"""Documents as rows to select, with the filters above them."""

import datetime
import functools
import time
from pathlib import PurePath
from typing import Any

from PySide6.QtCore import (
    QAbstractTableModel,
    QItemSelection,
    QItemSelectionModel,
    QModelIndex,
    Qt,
    Signal,
)
from PySide6.QtWidgets import QHeaderView, QLineEdit, QMenu, QTableView, QWidget

from showtell.core.folding import fold
from showtell.core.messages import Attachment, Kind
from showtell.core.phrases import Phrase, phrase
from showtell.core.wording import natural_key
from showtell.store.documents import Document
from showtell.store.readings import State
from showtell.ui import icons, theme
from showtell.ui.documents.listing import STATE_ICONS
from showtell.ui.translation import format_date, tr, translate
from showtell.ui.widgets.basic import STRETCH, Button, add_action, column, label, row, tip
from showtell.ui.widgets.grid_view import GridView
from showtell.ui.widgets.previews import icon_of
from showtell.ui.widgets.rows import Index

DAY_S = 24 * 3600
_KINDS = {
    Kind.PICTURE: phrase("Picture"),
    Kind.PDF: phrase("PDF"),
    Kind.DOCX: phrase("Word"),
    Kind.OFFICE: phrase("Document"),
    Kind.TEXT: phrase("Text"),
    Kind.SOUND: phrase("Recording"),
}
_OFFICE_KINDS = {
    **dict.fromkeys((".doc", ".odt", ".rtf"), phrase("Word")),
    **dict.fromkeys((".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), phrase("Spreadsheet")),
    **dict.fromkeys((".pptx", ".ppsx", ".ppt", ".odp"), phrase("Slides")),
    **dict.fromkeys((".eml", ".msg"), phrase("E-mail")),
    **dict.fromkeys((".html", ".htm", ".mht", ".mhtml"), phrase("Web page")),
    ".epub": phrase("E-book"),
}
_STATES = {
    State.WAITING: phrase("Not read yet"),
    State.LOCKED: phrase("Locked"),
    State.FAILED: phrase("Could not be read"),
}
# Each with the least and the most days since a document was added.
_PERIODS = {
    phrase("Any time"): (-1e9, 1e9),
    phrase("The past day"): (-1e9, 1),
    phrase("The past week"): (-1e9, 7),
    phrase("The past month"): (-1e9, 31),
    phrase("The past year"): (-1e9, 366),
    phrase("Over a year ago"): (366, 1e9),
}
_HEADINGS = (phrase("Name"), phrase("Kind"), phrase("Collections"), phrase("Added"))
_Role = Qt.ItemDataRole


def kind_of(file: Attachment) -> Phrase:
    if file.is_video_recording:
        return phrase("Video")
    by_name = _OFFICE_KINDS.get(PurePath(file.name).suffix.lower()) if file.is_office else None
    return by_name or _KINDS[file.kind]


class _Model(QAbstractTableModel):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.documents: list[Document] = []
        self.collections: dict[str, list[str]] = {}  # each document's, by its id

    def rowCount(self, parent: Index = QModelIndex()) -> int:  # noqa: B008
        return 0 if parent.isValid() else len(self.documents)

    def columnCount(self, parent: Index = QModelIndex()) -> int:  # noqa: B008
        return len(_HEADINGS)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        is_heading = role == _Role.DisplayRole and orientation is Qt.Orientation.Horizontal
        return translate(_HEADINGS[section]) if is_heading else None

    def data(self, index: Index, role: int = 0) -> Any:
        document, is_name = self.documents[index.row()], index.column() == 0
        if role == _Role.DisplayRole:
            return self.texts(document)[index.column()]
        if role == _Role.ToolTipRole:
            return tip(self.texts(document)[index.column()])
        if role == _Role.DecorationRole and is_name:
            kind = icon_of(document.attachment)
            return icons.icon(STATE_ICONS.get(document.reading.state, kind))
        return theme.colour("muted") if role == _Role.ForegroundRole and not is_name else None

    def texts(self, document: Document) -> tuple[str, ...]:
        file, day = document.attachment, datetime.date.fromtimestamp(document.reading.created)
        kind = translate(_STATES.get(document.reading.state) or kind_of(file))
        names = ", ".join(self.collections.get(document.id, ()))
        return file.name, kind, names, format_date(day)


class Listing(QWidget):
    """Shows the documents that pass its filters. The selection outlasts a reload."""

    changed = Signal()  # what is shown or selected
    opened = Signal(object)  # a Document

    def __init__(self, *more: QWidget) -> None:
        """`more` stand at the right of the filters."""
        super().__init__()
        self._all: list[Document] = []
        self._kind: Phrase | None = None
        self._period = next(iter(_PERIODS))
        self._model = _Model(self)
        self.grid = grid = GridView(tr("Documents"), self._model)
        grid.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        grid.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        grid.activated.connect(lambda index: self.opened.emit(self.shown[index.row()]))
        grid.selectionModel().selectionChanged.connect(self.changed)
        header = grid.horizontalHeader()
        header.setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        header.setDefaultSectionSize(grid.fontMetrics().horizontalAdvance("n" * 16))
        header.setSortIndicator(len(_HEADINGS) - 1, Qt.SortOrder.DescendingOrder)
        header.setSortIndicatorShown(True)
        header.sortIndicatorChanged.connect(self._filter)
        self.name_filter = QLineEdit(placeholderText=tr("Filter by name"))
        self.name_filter.setAccessibleName(tr("Filter by name"))
        self.name_filter.setMaximumWidth(200)
        self.name_filter.textChanged.connect(self._filter)
        self.kind_button = Button("", look="choice").with_menu(self._fill_kinds)
        self.period_button = Button("", look="choice").with_menu(self._fill_periods)
        self._nothing = label(tr("No documents to show here."), "muted", centred=True)
        grid.viewport().setLayout(column(self._nothing))
        filters = row(self.name_filter, self.kind_button, self.period_button, STRETCH, *more)
        self.setLayout(column(filters, grid, grow=grid))
        self.setFocusProxy(grid)

    @property
    def shown(self) -> list[Document]:
        return self._model.documents

    @property
    def selected(self) -> list[Document]:
        selection = self.grid.selectionModel().selection()
        ranges = (selection.at(index) for index in range(selection.count()))
        rows = {at for one in ranges for at in range(one.top(), one.bottom() + 1)}
        return [self.shown[at] for at in sorted(rows)]

    @property
    def is_filtered(self) -> bool:
        return len(self.shown) < len(self._all)

    @property
    def is_newest_first(self) -> bool:
        header = self.grid.horizontalHeader()
        is_descending = header.sortIndicatorOrder() is Qt.SortOrder.DescendingOrder
        return is_descending and header.sortIndicatorSection() == len(_HEADINGS) - 1

    def show_collections(self, is_shown: bool) -> None:
        """Show or hide the column that matters least, to leave room for the names."""
        self.grid.setColumnHidden(len(_HEADINGS) - 2, not is_shown)

    def show_documents(self, documents: list[Document], collections: dict[str, list[str]]) -> None:
        """Show these, given newest first, with the names of each one's collections."""
        self._all, self._model.collections = documents, collections
        self._filter()

    def _filter(self) -> None:
        selected, now = {document.id for document in self.selected}, time.time()
        (least, most), typed = _PERIODS[self._period], fold(self.name_filter.text())
        kept = [
            document
            for document in reversed(self._all)
            if least < (now - document.reading.created) / DAY_S <= most
            if self._kind in (None, kind_of(document.attachment))
            if not typed or typed in fold(document.attachment.name)
        ]
        header = self.grid.horizontalHeader()
        if (by := header.sortIndicatorSection()) < len(_HEADINGS) - 1:
            kept.sort(key=lambda document: natural_key(self._model.texts(document)[by]))
        if header.sortIndicatorOrder() is Qt.SortOrder.DescendingOrder:
            kept.reverse()
        if [one.id for one in kept] == [one.id for one in self.shown]:
            self._model.documents = kept
            self.grid.viewport().update()
        else:
            self._replace(kept, selected)
        self.kind_button.set_label(translate(self._kind or phrase("Any kind")))
        self.period_button.set_label(translate(self._period))
        self._nothing.setVisible(not kept)
        self.changed.emit()

    def _replace(self, documents: list[Document], selected: set[str]) -> None:
        model, scrolled = self._model, self.grid.verticalScrollBar().value()
        model.beginResetModel()
        model.documents = documents
        model.endResetModel()
        selection = QItemSelection()
        for at in (at for at, document in enumerate(documents) if document.id in selected):
            selection.select(model.index(at, 0), model.index(at, len(_HEADINGS) - 1))
        self.grid.selectionModel().select(selection, QItemSelectionModel.SelectionFlag.Select)
        self.grid.verticalScrollBar().setValue(scrolled)

    def _fill_kinds(self, menu: QMenu) -> None:
        kinds = sorted({kind_of(document.attachment) for document in self._all}, key=translate)
        for kind in (None, *kinds):
            title = translate(kind or phrase("Any kind"))
            add_action(menu, title, functools.partial(self._choose_kind, kind), kind == self._kind)

    def _fill_periods(self, menu: QMenu) -> None:
        for period in _PERIODS:
            choose = functools.partial(self._choose_period, period)
            add_action(menu, translate(period), choose, period == self._period)

    def _choose_kind(self, kind: Phrase | None) -> None:
        self._kind = kind
        self._filter()

    def _choose_period(self, period: Phrase) -> None:
        self._period = period
        self._filter()
