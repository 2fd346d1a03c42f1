"""A page's text, open to correction, with its doubtful words marked."""

from PySide6.QtGui import QFontMetrics, QTextBlockFormat, QTextCharFormat, QTextCursor, QTextOption
from PySide6.QtWidgets import QTextEdit

from showtell.ocr.page import Mark, Page
from showtell.ui import theme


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
        metrics, number = QFontMetrics(self.font()), 0
        for block in self.text.split("\n\n"):
            rows = [line.split("\t") for line in block.split("\n")]
            stops, position = [], 0
            for column in range(max(map(len, rows)) - 1):
                cells = (row[column] for row in rows if len(row) > column + 1)
                position += max(map(metrics.horizontalAdvance, cells)) + 20
                stops.append(QTextOption.Tab(position, QTextOption.TabType.LeftTab))
            if stops:
                look = QTextBlockFormat()
                look.setTabPositions(stops)
                look.setNonBreakableLines(True)
                for at in range(number, number + len(rows)):
                    QTextCursor(self.document().findBlockByNumber(at)).setBlockFormat(look)
            number += len(rows) + 1
