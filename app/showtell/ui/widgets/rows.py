"""Rows of a list that hold more than one text."""

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QPointF, QRect, QSize, Qt
from PySide6.QtGui import QFontMetrics, QPainter, QTextCharFormat, QTextLayout
from PySide6.QtWidgets import QStyle, QStyledItemDelegate, QStyleOptionViewItem

from showtell.ui import theme
from showtell.ui.widgets.basic import utf16_length

ASIDE, SNIPPET, FOUND, DATE = (Qt.ItemDataRole.UserRole + n for n in (1, 2, 3, 4))
SNIPPET_LINES = 2
Index = QModelIndex | QPersistentModelIndex


class AsideRow(QStyledItemDelegate):
    """A title, a quieter word at its right, and perhaps a snippet with a match and a date."""

    def initStyleOption(self, option: QStyleOptionViewItem, index: Index) -> None:
        super().initStyleOption(option, index)
        if index.data(ASIDE) is not None:
            option.text = ""

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        if index.data(ASIDE) is None:
            return super().sizeHint(option, index)
        lines = SNIPPET_LINES if index.data(SNIPPET) else 0
        if index.data(DATE):
            lines += 1
        below = lines * QFontMetrics(theme.small_font()).lineSpacing()
        return QSize(80, option.fontMetrics.height() + below + 16)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        super().paint(painter, option, index)
        if (aside := index.data(ASIDE)) is None:
            return
        inside, middle = option.rect.adjusted(9, 8, -9, -8), Qt.AlignmentFlag.AlignVCenter
        if index.data(Qt.ItemDataRole.DecorationRole) is not None:
            icon_room = option.decorationSize.width() + 8
            beside_icon = inside.adjusted(icon_room, 0, 0, 0)
            inside = QStyle.visualRect(option.direction, inside, beside_icon)
        line = QRect(inside.topLeft(), QSize(inside.width(), option.fontMetrics.height()))
        painter.save()
        painter.setClipRect(inside)
        painter.setFont(theme.small_font())
        painter.setPen(theme.colour("muted"))
        painter.drawText(line, middle | Qt.AlignmentFlag.AlignRight, aside)
        room = line.width() - painter.fontMetrics().horizontalAdvance(aside) - 8
        if snippet := index.data(SNIPPET):
            _draw_snippet(painter, line, snippet, index.data(FOUND))
        if date := index.data(DATE):
            painter.drawText(inside, Qt.AlignmentFlag.AlignBottom, date)
        painter.setFont(option.font)
        painter.setPen(theme.colour("text"))
        title = option.fontMetrics.elidedText(index.data(), Qt.TextElideMode.ElideRight, room)
        painter.drawText(line, middle, title)
        painter.restore()


def _draw_snippet(painter: QPainter, above: QRect, text: str, found: tuple[int, int]) -> None:
    layout, marked = QTextLayout(text, theme.small_font()), QTextLayout.FormatRange()
    marked.start, end = (utf16_length(text[:at]) for at in found)
    marked.length, char_format = end - marked.start, QTextCharFormat()
    char_format.setBackground(theme.colour("found"))
    char_format.setForeground(theme.colour("text"))
    marked.format = char_format
    layout.setFormats([marked])
    layout.beginLayout()
    for at in range(SNIPPET_LINES):
        if (line := layout.createLine()).isValid():
            line.setLineWidth(above.width())
            line.setPosition(QPointF(0, at * painter.fontMetrics().lineSpacing()))
    layout.endLayout()
    for at in range(min(layout.lineCount(), SNIPPET_LINES)):
        layout.lineAt(at).draw(painter, QPointF(above.left(), above.bottom() + 1))
