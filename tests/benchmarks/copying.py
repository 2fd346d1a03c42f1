"""Copy text: from the release of the mouse to the clipboard, against the fast reader alone."""

import statistics
import time

import measuring
from PIL import Image
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QPixmap
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLabel

from showtell.core import heap
from showtell.core.jobs import Job
from showtell.ocr.fast import FastReader
from showtell.ui import theme
from showtell.ui.capture.session import Capture
from showtell.ui.desktop.actions import DesktopAction
from showtell.ui.shell.window import Window
from support.driving import pause, wait

DRAG_S = 2  # from the key to the release
RUNS = 3


def copy(window, path):
    """Show a picture on the screen, and copy it as a user does. Return the seconds."""
    poster = QLabel(pixmap=QPixmap(path))
    poster.setWindowFlag(Qt.WindowType.X11BypassWindowManagerHint)
    poster.move(0, 0)
    poster.show()
    pause(0.3)
    QApplication.clipboard().clear()
    window.resident.run(DesktopAction.COPY)
    (screen,) = wait(lambda: window.findChild(Capture).screens)
    QTest.mousePress(screen, Qt.MouseButton.LeftButton, pos=QPoint(1, 1))
    pause(DRAG_S)
    started = time.perf_counter()
    QTest.mouseRelease(screen, Qt.MouseButton.LeftButton, pos=poster.rect().bottomRight())
    wait(QApplication.clipboard().text)
    return time.perf_counter() - started


def read_alone(reader, path):
    """Time the reader at its best: right after the same picture, with its memory at hand."""
    image = Image.open(path).convert("RGB")
    heap.reuse()
    reader.scan(image, Job())
    started = time.perf_counter()
    reader.scan(image, Job())
    return time.perf_counter() - started


def main():
    paths = sorted((measuring.arguments(__doc__).samples / "ocr").glob("screen_*.png"))
    _app, reader = QApplication([]), FastReader()
    with measuring.fresh_home():
        theme.apply()
        window, ratios = Window(), {"warm": [], "after a rest": []}
        window.resident._quit_if_done = lambda: None
        for path in paths:
            runs = []
            for _ in range(RUNS):
                window.context.services.engines.unload_idle(0)
                runs.append((read_alone(reader, path), copy(window, path), copy(window, path)))
            own_s, cold_s, warm_s = map(statistics.median, zip(*runs, strict=True))
            ratios["after a rest"].append(cold_s / own_s)
            ratios["warm"].append(warm_s / own_s)
            print(
                f"{path.name:28} reader {own_s:.2f} s, after a rest {cold_s:.2f}, warm {warm_s:.2f}"
            )
        window.close()
    for name, found in ratios.items():
        title = f"Worst region, {name} (median {statistics.median(found):.2f})"
        measuring.verdict(title, max(found), at_most=1.5)


if __name__ == "__main__":
    main()
