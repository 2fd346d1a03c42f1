"""Small parts that every page uses. None of them takes text for markup."""

from collections.abc import Callable
from html import escape

from PySide6.QtCore import QEvent, QSize, Qt
from PySide6.QtGui import QAction, QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QFrame,
    QLabel,
    QLayout,
    QMenu,
    QProgressBar,
    QPushButton,
    QScrollArea,
    QSizePolicy,
    QWidget,
)

from showtell.jobs import Progress
from showtell.ui import icons, theme

Margins = int | tuple[int, int, int, int]
STRETCH = None


def _box(
    direction: QBoxLayout.Direction,
    items: tuple[QWidget | QLayout | None, ...],
    spacing: int,
    margins: Margins,
    grow: QWidget | QLayout | None,
) -> QBoxLayout:
    layout = QBoxLayout(direction)
    layout.setSpacing(spacing)
    layout.setContentsMargins(*((margins,) * 4 if isinstance(margins, int) else margins))
    for item in items:
        if item is STRETCH:
            layout.addStretch(1)
        elif isinstance(item, QWidget):
            layout.addWidget(item, 1000 * (item is grow))
        elif item is not None:
            layout.addLayout(item, 1000 * (item is grow))
    return layout


def row(
    *items: QWidget | QLayout | None,
    spacing: int = 8,
    margins: Margins = 0,
    grow: QWidget | QLayout | None = None,
) -> QBoxLayout:
    return _box(QBoxLayout.Direction.LeftToRight, items, spacing, margins, grow)


def column(
    *items: QWidget | QLayout | None,
    spacing: int = 8,
    margins: Margins = 0,
    grow: QWidget | QLayout | None = None,
) -> QBoxLayout:
    return _box(QBoxLayout.Direction.TopToBottom, items, spacing, margins, grow)


def frame(layout: QLayout, name: str = "") -> QFrame:
    widget = QFrame()
    widget.setObjectName(name)
    widget.setLayout(layout)
    return widget


def reading_column(layout: QLayout, top: int = 0, bottom: int = 0) -> QFrame:
    inner = frame(layout)
    inner.setMaximumWidth(theme.COLUMN)
    return frame(row(STRETCH, inner, STRETCH, spacing=0, margins=(24, top, 24, bottom), grow=inner))


def scrolling(content: QWidget, area: QScrollArea | None = None) -> QScrollArea:
    area = area or QScrollArea()
    area.setWidgetResizable(True)
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.setWidget(content)
    return area


def clear(layout: QLayout) -> None:
    while item := layout.takeAt(0):
        if widget := item.widget():
            widget.hide()
            widget.deleteLater()


def restyle(widget: QWidget, **properties: object) -> None:
    for name, value in properties.items():
        widget.setProperty(name, value)
    widget.style().polish(widget)


def label(text: str = "", look: str = "", wrap: bool = True, centred: bool = False) -> QLabel:
    widget = QLabel()
    widget.setTextFormat(Qt.TextFormat.PlainText)
    widget.setText(text)
    widget.setWordWrap(wrap)
    widget.setProperty("look", look)
    if centred:
        widget.setAlignment(Qt.AlignmentFlag.AlignCenter)
    return widget


def tip(text: str) -> str:
    return f"<qt>{escape(text)}</qt>"


def add_action(
    menu: QMenu, text: str, act: Callable[[], object], checked: bool | None = None
) -> QAction:
    action = menu.addAction(text.replace("&", "&&"))
    action.setCheckable(checked is not None)
    action.setChecked(bool(checked))
    action.triggered.connect(lambda: act())
    return action


class Elided(QLabel):
    """One line that gives way, with an ellipsis, when there is no room."""

    def __init__(self, text: str = "", look: str = "") -> None:
        super().__init__()
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setText(text)
        self.setProperty("look", look)

    def minimumSizeHint(self) -> QSize:
        return QSize(24, super().minimumSizeHint().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        text = self.fontMetrics().elidedText(
            self.text(), Qt.TextElideMode.ElideRight, self.width() + 1
        )
        with QPainter(self) as painter:
            painter.drawText(self.rect(), Qt.AlignmentFlag.AlignVCenter, text)


class Glyph(QWidget):
    def __init__(self, name: str, token: str = "accent", size: int = 24) -> None:
        super().__init__()
        self.name, self.token, self._size = name, token, size
        self.setMinimumSize(size, size)
        self.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            icons.draw(painter, self.rect(), self.name, self.token, self._size)


class Button(QPushButton):
    """With the looks "icon" and "send", its text is only its name and its tip."""

    def __init__(
        self, text: str, act: Callable[[], object] | None = None, icon: str = "", look: str = ""
    ) -> None:
        super().__init__()
        self._look, self._icon = look, icon
        self.setProperty("look", look)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setAutoDefault(False)
        self.setIconSize(QSize(18, 18))
        if look in ("icon", "send"):
            self.setFixedSize(32, 32)
        self.become(text, icon)
        if act:
            self.clicked.connect(lambda: act())

    def become(self, text: str, icon: str = "") -> None:
        self._icon = icon
        self.setAccessibleName(text)
        if self._look in ("icon", "send"):
            self.setToolTip(tip(text).replace("<qt>", '<p style="white-space: pre">'))
        else:
            self.setText(" " * bool(icon) + text.replace("&", "&&"))
        self._draw_icon()

    def with_menu(self, fill: Callable[[QMenu], object]) -> "Button":
        menu = QMenu(self)
        menu.aboutToShow.connect(menu.clear)
        menu.aboutToShow.connect(lambda: fill(menu))
        self.setMenu(menu)
        return self

    def changeEvent(self, event: QEvent) -> None:
        if event.type() in (QEvent.Type.StyleChange, QEvent.Type.EnabledChange):
            self._draw_icon()
        super().changeEvent(event)

    def _draw_icon(self) -> None:
        if self._icon:
            filled = self._look in ("primary", "send") and self.isEnabled()
            self.setIcon(icons.icon(self._icon, "on_accent" if filled else "muted", 18))


class Meter(QProgressBar):
    def __init__(self) -> None:
        super().__init__()
        self.setTextVisible(False)
        self.setAccessibleName("Progress")
        self.setRange(0, 1000)
        self.hide()

    def follow(self, progress: Progress | None) -> None:
        """It stands still when the length is unknown: an animation would slow the model."""
        self.setVisible(progress is not None)
        if progress:
            self.setValue(
                max(round(1000 * progress.done / progress.total), 30) if progress.total else 30
            )
