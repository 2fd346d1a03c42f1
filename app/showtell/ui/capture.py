"""Capturing a region: every screen is frozen, and the user drags over one of them."""

import os

from PySide6.QtCore import QObject, QPointF, QRect, QRectF, Qt, QTimer, Signal
from PySide6.QtGui import (
    QColor,
    QGuiApplication,
    QImage,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QScreen,
)
from PySide6.QtWidgets import QWidget

from showtell.errors import UserError
from showtell.ui import theme
from showtell.ui.worker import Worker

# Time for our own window to fade from the screen.
FADE_MS = 250
NO_PIXELS = "The screen could not be captured; take a screenshot and paste it."


class FrozenScreen(QWidget):
    ended = Signal(QImage)  # a null image for a cancel

    def __init__(self, screen: QScreen, image: QImage) -> None:
        flags = Qt.WindowType.FramelessWindowHint | Qt.WindowType.WindowStaysOnTopHint
        super().__init__(None, flags)
        self._image = image
        self._image.setDevicePixelRatio(1)
        self._start: QPointF | None = None
        self._region = QRectF()
        self.setAccessibleName("Drag over what you want to capture")
        self.setCursor(Qt.CursorShape.CrossCursor)
        self.setScreen(screen)
        self.setGeometry(screen.geometry())

    def in_pixels(self, region: QRectF) -> QRect:
        """The image has the screen's own pixels, whatever its scale."""
        x, y = self._image.width() / self.width(), self._image.height() / self.height()
        scaled = QRectF(region.x() * x, region.y() * y, region.width() * x, region.height() * y)
        return scaled.toRect() & self._image.rect()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self._start = event.position()
        else:
            self.ended.emit(QImage())

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._start is not None:
            self._region = QRectF(self._start, event.position()).normalized()
            self.update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self.mouseMoveEvent(event)
        self._start = None
        if min(self._region.width(), self._region.height()) >= 4:
            self.ended.emit(self._image.copy(self.in_pixels(self._region)))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self.ended.emit(QImage())
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.ended.emit(self._image)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.drawImage(self.rect(), self._image)
            painter.fillRect(self.rect(), QColor(0, 0, 0, 120))
            if self._region.isEmpty():
                hint = "Drag over a region. Enter takes the whole screen, and Esc cancels."
                box = self.fontMetrics().boundingRect(hint).adjusted(-16, -12, 16, 12)
                box.moveCenter(QPointF(self.width() / 2, 64).toPoint())
                painter.fillRect(box, theme.colour("raised"))
                painter.drawText(box, Qt.AlignmentFlag.AlignCenter, hint)
            else:
                painter.drawImage(self._region, self._image, QRectF(self.in_pixels(self._region)))
                painter.setPen(QPen(theme.colour("accent"), 2))
                painter.drawRect(self._region)


class Capture(QObject):
    captured = Signal(QImage)
    refused = Signal(object)

    def __init__(self, window: QWidget, worker: Worker) -> None:
        super().__init__(window)
        self._window, self._worker = window, worker
        self.screens: list[FrozenScreen] = []

    def start(self) -> None:
        delay = FADE_MS if self._window.isVisible() else 0
        self._window.hide()
        on_wayland = os.environ.get("XDG_SESSION_TYPE") == "wayland"
        QTimer.singleShot(delay, self, self._ask_the_desktop if on_wayland else self._freeze)

    def _ask_the_desktop(self) -> None:
        from showtell.ui import portal

        def refused(error: Exception) -> None:
            self.refused.emit(error)
            self._end(QImage())

        self._worker.run(
            "capture",
            self,
            lambda job: QImage(str(portal.screenshot(job) or "")),
            self._end,
            refused,
        )

    def _freeze(self) -> None:
        shots = [(screen, screen.grabWindow(0).toImage()) for screen in QGuiApplication.screens()]
        self.screens = [
            FrozenScreen(screen, image) for screen, image in shots if not image.isNull()
        ]
        if not self.screens:
            self._end(QImage())
            self.refused.emit(UserError(NO_PIXELS))
        for frozen in self.screens:
            frozen.ended.connect(self._end)
            frozen.showFullScreen()
            frozen.activateWindow()

    def _end(self, image: QImage) -> None:
        self._window.show()
        self._window.activateWindow()
        for frozen in self.screens:
            frozen.hide()
            frozen.deleteLater()
        self.screens = []
        if not image.isNull():
            self.captured.emit(image)
        self.deleteLater()
