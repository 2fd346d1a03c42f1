"""What the window's pages share: the tasks, the worker, and the downloads under way."""

import time

from PySide6.QtCore import QObject, QTimer, Signal

from showtell import settings
from showtell.chat.workshop import Workshop
from showtell.jobs import Event, Job, Progress
from showtell.models import library
from showtell.ui.worker import Worker
from showtell.wording import size_words

REST_CHECK_MS = 15_000


class Pace:
    """Guesses the time left from the progress made since it was first asked."""

    def __init__(self) -> None:
        self._first: tuple[float, float] | None = None

    def left(self, done: float, total: float) -> str:
        if self._first is None or done < self._first[1]:
            self._first = (time.monotonic(), done)
        elapsed, gained = time.monotonic() - self._first[0], done - self._first[1]
        if elapsed < 2 or gained <= 0:
            return ""
        seconds = (total - done) * elapsed / gained
        if seconds < 55:
            return f" · about {max(5, round(seconds / 5) * 5)} s left"
        return f" · about {round(seconds / 60)} min left"


class Download:
    def __init__(self) -> None:
        self.job = Job()
        self.progress = Progress("Waiting for its turn")
        self._pace = Pace()

    @property
    def words(self) -> str:
        now = self.progress
        if not now.in_bytes:
            return f"{now.stage}…"
        left = self._pace.left(now.done, now.total)
        return f"{size_words(now.done)} of {size_words(now.total)}{left}"


class Desk(QObject):
    models_changed = Signal()
    chats_changed = Signal()
    download_changed = Signal(str)
    download_finished = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self.workshop = Workshop()
        self.store = self.workshop.store
        self.worker = Worker()
        self.downloads: dict[str, Download] = {}
        self.refusals: dict[str, Exception] = {}
        self._rest = QTimer(self, interval=REST_CHECK_MS)
        self._rest.timeout.connect(self.rest)
        self._rest.start()

    def chat_model(self) -> library.Model | None:
        try:
            return library.chat_model()
        except library.NoModel:
            return None

    def speech_model(self) -> library.Model | None:
        try:
            return library.speech_model()
        except library.NoModel:
            return None

    def choose(self, **models: str) -> None:
        settings.update(**models)
        self.models_changed.emit()

    def download(self, model_id: str) -> None:
        if model_id in self.downloads:
            return
        download = self.downloads[model_id] = Download()
        self.refusals.pop(model_id, None)

        def get(job: Job) -> library.Model:
            from showtell.models import install

            return install.get(model_id, job)

        def progressed(event: Event) -> None:
            if isinstance(event, Progress):
                download.progress = event
                self.download_changed.emit(model_id)

        def ended() -> None:
            if self.downloads.get(model_id) is download:
                del self.downloads[model_id]
                self.download_changed.emit(model_id)

        def refused(error: Exception) -> None:
            self.refusals[model_id] = error
            self.download_changed.emit(model_id)

        def finished(model: library.Model) -> None:
            self.choose(**{"speech_model" if model.is_whisper else "chat_model": model.id})
            self.download_finished.emit(model_id)

        download.job = self.worker.run(
            f"get {model_id}", self, get, finished, refused, progressed, ended
        )
        self.download_changed.emit(model_id)

    def cancel_download(self, model_id: str) -> None:
        if download := self.downloads.pop(model_id, None):
            download.job.cancel()
            self.download_changed.emit(model_id)

    def rest(self) -> None:
        if minutes := settings.load().idle_minutes:
            self.worker.run("upkeep", self, lambda _job: self.workshop.rest(60 * minutes))

    def close(self) -> None:
        self._rest.stop()
        self.worker.close(self.workshop.stop_children)
        self.workshop.close()
