"""From the start of the process to the window's first paint, against an empty PySide6 window."""

import compileall
import statistics
import subprocess
import sys
import time

import measuring

from support import PROJECT

RUNS = 15
# Leaves once a window has been painted and handed to the screen.
WATCH = """
import os
from PySide6.QtCore import QEvent, QObject, QTimer
from PySide6.QtWidgets import QApplication, QMainWindow
class Watch(QObject):
    def eventFilter(self, watched, event):
        if event.type() == QEvent.Type.Paint:
            QTimer.singleShot(0, lambda: (print(flush=True), os._exit(0)))
        return False
run = QApplication.exec
def watched(*_):
    for window in QApplication.topLevelWidgets():
        window.installEventFilter(Watch(window))
    run()
QApplication.exec = watched
"""
EMPTY = WATCH + "app = QApplication([]); window = QMainWindow(); window.show(); app.exec()"
SHOWTELL = WATCH + "from showtell.cli import main; main()"


def seconds(code):
    started = time.perf_counter()
    with subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE) as process:
        assert process.stdout.readline()
        return time.perf_counter() - started


def main():
    measuring.arguments(__doc__, samples=False)
    compileall.compile_dir(PROJECT / "app", quiet=1)  # as packaging/run leaves it
    for name, models in (("First start", ()), ("With a model", ("smolvlm-256m",))):
        with measuring.fresh_home(*models):
            runs = [(seconds(EMPTY), seconds(SHOWTELL)) for _ in range(RUNS)]
        empty, ours = map(statistics.median, zip(*runs, strict=True))
        measuring.verdict(f"{name}: {ours:.2f} s against {empty:.2f} s", ours / empty, at_most=3)


if __name__ == "__main__":
    main()
