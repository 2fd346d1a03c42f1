"""Copies the text of a region of the screen to the clipboard, and keeps nothing."""

from collections.abc import Callable

from PySide6.QtCore import QObject, QTimer
from PySide6.QtGui import QGuiApplication, QImage

from showtell.core.jobs import Job
from showtell.core.phrases import Problem
from showtell.ui import intake
from showtell.ui.context import UiContext
from showtell.ui.desktop.toast import SHOWN_MS, Toast
from showtell.ui.documents.clipboard import mime_data
from showtell.ui.translation import tr
from showtell.ui.worker import Lane

# A small region is read sooner than this, and drawing a notice would only slow it.
WAITING_SHOWN_AFTER_MS = 300


class ScreenCopier(QObject):
    def __init__(self, context: UiContext, toast: Toast, keep: Callable[[QImage], object]) -> None:
        """`keep` opens a region in Documents."""
        super().__init__(toast)
        self._context, self._toast, self._keep = context, toast, keep
        self._waiting = QTimer(self, singleShot=True, interval=WAITING_SHOWN_AFTER_MS)
        self._waiting.timeout.connect(lambda: toast.tell("text-aa", tr("Reading the text")))

    @property
    def is_notice_due(self) -> bool:
        """Whether a region is being read, and no notice says so yet."""
        return self._waiting.isActive()

    def warm_up(self) -> None:
        def work(job: Job) -> None:
            from showtell.tasks import read

            read.warm_up(self._context.services.engines, job)

        self._context.worker.run(Lane.SCREEN, self, work, failed=lambda _: None)  # `copy` says why

    def copy(self, image: QImage) -> None:
        def work(job: Job) -> tuple[str, str, Problem]:
            from showtell.tasks import read

            return read.for_clipboard(self._context.services.engines, intake.to_pillow(image), job)

        def keep() -> None:
            self._keep(image)
            self._toast.hide()

        def done(found: tuple[str, str, Problem]) -> None:
            self._waiting.stop()
            html, text, lack = found
            if text:
                data = mime_data(html, text)
                self._toast.with_clipboard(lambda: QGuiApplication.clipboard().setMimeData(data))
            if lack:
                self._toast.warn(lack, (tr("Open it"), keep))
            elif text:
                title = tr("The table is copied") if "<table" in html else tr("The text is copied")
                self._toast.tell("check", title, text, (tr("Keep"), keep), for_ms=SHOWN_MS)
            else:
                self._toast.warn(tr("No text was found there."))

        def fail(error: Exception) -> None:
            self._waiting.stop()
            self._toast.fail(error)

        self._waiting.start()
        self._context.worker.run(Lane.SCREEN, self, work, done, fail)
        self._context.worker.run(Lane.SCREEN, self, self._free_memory, failed=lambda _: None)

    def _free_memory(self, job: Job) -> None:
        from showtell.tasks import read

        read.free_memory(self._context.services.engines, job)
