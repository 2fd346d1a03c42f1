"""A recording's player with its speed, and for a video its picture and the steps between frames."""

import functools
import io
from pathlib import PurePath

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QMenu, QWidget

from showtell.core.messages import Source
from showtell.core.wording import format_duration
from showtell.ui.context import UiContext
from showtell.ui.intake import IncomingFile
from showtell.ui.translation import format_speed, tr
from showtell.ui.widgets.basic import STRETCH, Button, add_action, column, frame, row
from showtell.ui.widgets.player import Player
from showtell.ui.widgets.video_screen import VideoScreen

SPEEDS = (0.5, 0.75, 1, 1.25, 1.5, 2)


class Playback(QWidget):
    frame_wanted = Signal(list)  # of one IncomingFile, to ask about

    def __init__(self, context: UiContext, source: Source, ask_look: str = "tool") -> None:
        super().__init__()
        self._source = source
        self.player = Player(context, source)
        self.speed = Button("", look="link").with_menu(self._fill_speeds)
        self._set_speed(1)
        bar = frame(row(self.player, self.speed, margins=8, grow=self.player), "bubble")
        self.picture: VideoScreen | None = None
        if not source.attachment.is_video:
            self.setLayout(column(bar))
            return
        self.picture = VideoScreen(context, source)
        self.player.moved.connect(self.picture.show_moment)
        back = Button(tr("Previous frame"), lambda: self._step(False), "skip-back", "icon")
        on = Button(tr("Next frame"), lambda: self._step(True), "skip-forward", "icon")
        for button in (back, on):
            button.setAutoRepeat(True)
        ask = Button(tr("Ask about this frame"), self._ask, "chat-circle", ask_look)
        steps = row(back, on, STRETCH, ask, spacing=0)
        self.setLayout(column(self.picture, bar, steps, grow=self.picture))

    def _step(self, forwards: bool) -> None:
        assert self.picture
        self.player.pause()
        self.picture.find_step(forwards, self.player.move_to)

    def _ask(self) -> None:
        path, name = self._source.path, self._source.attachment.name
        seconds = self.player.position

        def cut() -> bytes:
            from showtell.media import video

            video.frame(path, name, seconds).save(data := io.BytesIO(), "PNG", compress_level=1)
            return data.getvalue()

        time = format_duration(seconds).replace(":", ".")
        title = tr("{name} at {time}", name=PurePath(name).stem, time=time)
        self.player.pause()
        self.frame_wanted.emit([IncomingFile(f"{title}.png", cut)])

    def _fill_speeds(self, menu: QMenu) -> None:
        for speed in SPEEDS:
            choose = functools.partial(self._set_speed, speed)
            add_action(menu, format_speed(speed), choose, speed == self.player.speed)

    def _set_speed(self, speed: float) -> None:
        self.player.set_speed(speed)
        self.speed.set_label(format_speed(speed))
        self.speed.setAccessibleName(tr("Speed"))
