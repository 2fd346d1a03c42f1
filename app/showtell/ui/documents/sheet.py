"""A page's text, open to correction, with its doubtful words marked."""

from PySide6.QtGui import QTextBlockFormat, QTextCharFormat, QTextCursor, QTextOption
from PySide6.QtWidgets import QTextEdit

from showtell.ocr.page import Mark, Page
from showtell.ui import theme

CELL_GAP = 16


class Sheet(QTextEdit):
    """Its methods count in Python's characters; Qt counts an emoji as two."""

    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("sheet")
        self.setAccessibleName("The text of the page")
        self.setAcceptDrops(False)
        self.setAcceptRichText(False)
        self.setTabChangesFocus(True)

    @property
    def text(self) -> str:
        return self.document().toRawText().replace("\u2029", "\n").replace("\u2028", "\n")

    def show_page(self, page: Page) -> None:
        self.setUndoRedoEnabled(False)
        self.setPlainText(page.text)
        self._line_up_tables()
        self.setUndoRedoEnabled(True)
        self.show_marks(page.marks)

    def show_marks(self, marks: tuple[Mark, ...]) -> None:
        look = QTextCharFormat()
        look.setBackground(theme.colour("warning_soft"))
        look.setUnderlineColor(theme.colour("warning"))
        look.setUnderlineStyle(QTextCharFormat.UnderlineStyle.WaveUnderline)
        selections = []
        for mark in marks:
            selection = QTextEdit.ExtraSelection()
            # Where words are missing, the place before them is marked.
            start = mark.start if mark.end > mark.start else max(mark.start - 1, 0)
            selection.cursor, selection.format = self.span(start, mark.end), look
            selections.append(selection)
        self.setExtraSelections(selections)

    def span(self, start: int, end: int) -> QTextCursor:
        text, cursor = self.text, QTextCursor(self.document())
        for at, mode in (
            (start, QTextCursor.MoveMode.MoveAnchor),
            (end, QTextCursor.MoveMode.KeepAnchor),
        ):
            cursor.setPosition(len(text[:at].encode("utf-16-le", "surrogatepass")) // 2, mode)
        return cursor

    def selection(self) -> tuple[int, int]:
        units, cursor = self.text.encode("utf-16-le", "surrogatepass"), self.textCursor()
        start, end = (
            len(units[: 2 * at].decode("utf-16-le", "ignore"))
            for at in (cursor.selectionStart(), cursor.selectionEnd())
        )
        return start, end

    def _line_up_tables(self) -> None:
        measure, number = self.fontMetrics().horizontalAdvance, 0
        for block in self.text.split("\n\n"):
            rows = [line.split("\t") for line in block.split("\n")]
            # A cell may run on through the empty ones after it.
            ends = [measure(row[0]) if len(row) > 1 else 0 for row in rows]
            stops: list[list[int]] = [[] for _ in rows]
            for column in range(1, max(map(len, rows))):
                present = [at for at, row in enumerate(rows) if column < len(row)]
                start = max((ends[at] for at in present if rows[at][column]), default=0) + CELL_GAP
                for at in present:
                    stops[at].append(start if rows[at][column] else ends[at] + 2)
                    ends[at] = stops[at][-1] + measure(rows[at][column])
            for at, places in enumerate(stops, number):
                if places:
                    look = QTextBlockFormat()
                    look.setTabPositions(
                        [QTextOption.Tab(x, QTextOption.TabType.LeftTab) for x in places]
                    )
                    look.setNonBreakableLines(True)
                    QTextCursor(self.document().findBlockByNumber(at)).setBlockFormat(look)
            number += len(rows) + 1
