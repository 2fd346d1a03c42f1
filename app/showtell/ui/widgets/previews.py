"""Thumbnails and waveforms."""

import functools
from collections.abc import Sequence
from typing import TYPE_CHECKING

from PySide6.QtCore import QPointF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import (
    QBrush,
    QImage,
    QMouseEvent,
    QPainter,
    QPainterPath,
    QPaintEvent,
    QPen,
    QTransform,
)
from PySide6.QtWidgets import QSizePolicy, QWidget

from showtell.core.jobs import Job
from showtell.core.messages import Attachment, Kind, Source
from showtell.ui import icons, theme
from showtell.ui.context import UiContext
from showtell.ui.widgets.basic import tip
from showtell.ui.worker import Lane

if TYPE_CHECKING:
    from PIL import Image

KIND_ICONS = {
    Kind.PICTURE: "image",
    Kind.PDF: "file-pdf",
    Kind.TEXT: "file-text",
    Kind.DOCX: "article",
    Kind.OFFICE: "file-text",
    Kind.SOUND: "microphone",
}

# A message that scrolls back into sight has its pictures at once.
MOST_RECENT = 48
_recent: dict[tuple[str, int, float | None], QImage] = {}


def icon_of(file: Attachment) -> str:
    return "video-camera" if file.is_video_recording else KIND_ICONS[file.kind]


def page_image(source: Source, index: int, longest: int, job: Job) -> QImage:
    """Render a page or a picture, with the same decoder that feeds the model.

    No side of the result is over `longest` pixels.
    """
    from showtell.media import pages

    job.check()
    return to_qimage(pages.render(source, index, longest))


def frame_image(source: Source, seconds: float, longest: int, job: Job) -> QImage:
    from showtell.media import video

    job.check()
    return to_qimage(video.frame(source.path, source.attachment.name, seconds, longest))


def to_qimage(image: "Image.Image") -> QImage:
    data = image.tobytes()
    return QImage(
        data, image.width, image.height, 3 * image.width, QImage.Format.Format_RGB888
    ).copy()


class Thumbnail(QWidget):
    """A picture cropped to a rounded box, or the icon of a file's kind."""

    def __init__(self, size: QSize) -> None:
        super().__init__()
        self.setFixedSize(size)
        self.image = QImage()
        self._icon, self._plays = "file", False

    def show_source(self, context: UiContext, source: Source, moment: float | None = None) -> None:
        """Show a file, or the frame of a video at `moment`."""
        file = source.attachment
        self._icon, self._plays = icon_of(file), file.is_video and moment is None
        if self._plays:
            moment = min(file.seconds / 10, 3)  # the very first frame is often black
        self.setToolTip(tip(file.name))
        self.update()
        if file.kind is Kind.PICTURE or file.is_video:
            cover = max(self.width() / file.width, self.height() / file.height)
            longest = min(
                round(max(file.width, file.height) * cover * self.devicePixelRatio()), 2048
            )

            def keep(image: QImage) -> None:
                _recent[file.sha256, longest, moment] = image
                while len(_recent) > MOST_RECENT:
                    del _recent[next(iter(_recent))]
                self.show_image(image)

            if recent := _recent.pop((file.sha256, longest, moment), None):
                keep(recent)
                return
            decode = functools.partial(page_image, source, 0, longest + 1)
            if moment is not None:
                decode = functools.partial(frame_image, source, moment, longest + 1)
            context.worker.run(
                Lane.PREVIEWS,
                self,
                decode,
                keep,
                failed=lambda _error: None,  # the icon stays, and the reply says what is wrong
            )

    def show_image(self, image: QImage) -> None:
        self.image = image
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        area = QRectF(self.rect())
        outline = QPainterPath()
        radius = 8 if self.height() < 64 else 12
        outline.addRoundedRect(area.adjusted(0.5, 0.5, -0.5, -0.5), radius, radius)
        with QPainter(self) as painter:
            painter.setRenderHints(
                QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform
            )
            if self.image.isNull():
                painter.fillPath(outline, theme.colour("accent_soft"))
                icons.draw(painter, self.rect(), self._icon, "accent", 22)
                return
            # Less its outermost half pixel, which a brush would blend with the opposite edge.
            inner = (self.image.size() - QSize(1, 1)).expandedTo(QSize(1, 1))
            scale = max(area.width() / inner.width(), area.height() / inner.height())
            brush = QBrush(self.image)
            offset = area.center() - QRectF(self.image.rect()).center() * scale
            brush.setTransform(QTransform(scale, 0, 0, scale, offset.x(), offset.y()))
            painter.fillPath(outline, theme.colour("soft"))  # under the rows still to be drawn
            painter.fillPath(outline, brush)
            painter.strokePath(outline, QPen(theme.colour("line")))
            if self._plays and self.height() >= 64:
                painter.setPen(Qt.PenStyle.NoPen)
                painter.setBrush(theme.colour("accent"))
                painter.drawEllipse(area.center(), 22, 22)
                icons.draw(painter, self.rect(), "play-fill", "on_accent", 20)


def peaks(source: Source, count: int, job: Job) -> list[float]:
    """Return the peak levels of `count` equal parts of a recording, scaled to the loudest."""
    import numpy as np

    from showtell.media import sound

    file = source.attachment
    found, position = np.zeros(count), 0
    for piece in sound.stream(source.path, file.name, job):
        at = min(int(count * position / sound.RATE / max(file.seconds, 0.01)), count - 1)
        found[at] = max(found[at], np.abs(piece).max(initial=0))
        position += len(piece)
    return [float(peak) for peak in found / max(found.max(), 1e-3)]


class Waveform(QWidget):
    """Bars of sound levels. The share `played` of them is in the accent colour."""

    sought = Signal(float)  # a share of its length
    BAR = 5

    def __init__(self) -> None:
        super().__init__()
        self.levels: Sequence[float] = ()
        self.played = 1.0
        self.setMinimumSize(96, 32)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)

    def show_levels(self, levels: Sequence[float]) -> None:
        self.levels = levels
        self.update()

    def add_level(self, level: float) -> None:
        """Add a level at the right and scroll the others left, as while recording."""
        room = self.width() // self.BAR
        self.show_levels([*[0.0] * room, *self.levels, level][-room:])

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.sought.emit(event.position().x() / self.width())

    def paintEvent(self, event: QPaintEvent) -> None:
        count, middle = self.width() // self.BAR, self.height() / 2
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for bar in range(count):
                level = self.levels[bar * len(self.levels) // count] if self.levels else 0
                token = "accent" if bar < self.played * count else "muted"
                painter.setPen(QPen(theme.colour(token), 2.5, c=Qt.PenCapStyle.RoundCap))
                x, reach = (bar + 0.5) * self.BAR, max(level * (middle - 3), 0.1)
                painter.drawLine(QPointF(x, middle - reach), QPointF(x, middle + reach))
