"""A model offered in a banner, at the moment when it is first needed."""

from PySide6.QtCore import QObject, Signal

from showtell.ui.banner import Banner
from showtell.ui.desk import Desk
from showtell.wording import size_words


class DownloadOffer(QObject):
    ready = Signal()

    def __init__(self, desk: Desk, banner: Banner, model_id: str) -> None:
        super().__init__(banner)
        self._desk, self._banner, self._id = desk, banner, model_id
        self._name = ""
        self._accepted = False
        desk.download_changed.connect(self._follow)
        desk.download_finished.connect(self._finish)

    def make(self, purpose: str) -> None:
        from showtell.models import catalog

        entry = catalog.find(self._id)
        assert entry
        self._name = entry.name
        size = size_words(entry.download_megabytes * 1e6)
        self._banner.tell(
            f"{purpose}, Showtell needs {entry.name} ({size}).", ("Download", self._accept)
        )
        if self._id in self._desk.downloads:
            self._accept()

    def _accept(self) -> None:
        self._accepted = True
        self._banner.tell("", ("Cancel", lambda: self._desk.cancel_download(self._id)))
        self._desk.download(self._id)
        self._follow(self._id)

    def _follow(self, model_id: str) -> None:
        if model_id != self._id or not self._accepted:
            return
        if download := self._desk.downloads.get(model_id):
            if not self._banner.words.text().removeprefix(self._name)[:1].strip(":"):
                self._banner.words.setText(f"{self._name}: {download.words}")
                self._banner.meter.follow(download.progress)
        elif error := self._desk.refusals.get(model_id):
            self._banner.fail(error, ("Retry", self._accept))

    def _finish(self, model_id: str) -> None:
        if model_id == self._id and self._accepted:
            self._accepted = False
            self._banner.hide()
            self.ready.emit()
