"""Files on their way in: picked, pasted or dropped."""

import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from PySide6.QtCore import QMimeData
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QFileDialog, QInputDialog, QLineEdit, QWidget

from showtell.chat.workshop import Workshop
from showtell.errors import UserError
from showtell.messages import Source
from showtell.ui.widgets import tip


@dataclass(frozen=True)
class Incoming:
    """A file, a way to make one, or pixels that have none yet."""

    name: str
    content: Path | Callable[[], Path] | QImage

    def stored(self, workshop: Workshop, password: str = "") -> Source:
        if not isinstance(self.content, QImage):
            path = self.content if isinstance(self.content, Path) else self.content()
            return workshop.take_in(path, self.name, password)
        with tempfile.TemporaryDirectory(prefix="showtell-") as folder:
            path = Path(folder, "picture.png")
            if not self.content.save(str(path)):
                raise UserError("The picture could not be saved; check that the disk has room.")
            return workshop.take_in(path, self.name)


def from_paths(paths: list[Path]) -> list[Incoming]:
    return [Incoming(path.name, path) for path in paths]


def from_image(image: QImage, what: str) -> Incoming:
    return Incoming(f"{what} {time.strftime('%Y-%m-%d %H.%M.%S')}.png", image)


def offers_files(data: QMimeData) -> bool:
    # Office programs offer a picture of copied text beside the text itself.
    is_text = data.hasText() and not data.text().startswith(("http", "file:", "data:", "blob:"))
    return any(url.isLocalFile() for url in data.urls()) or (data.hasImage() and not is_text)


def from_mime(data: QMimeData) -> list[Incoming]:
    if paths := [Path(url.toLocalFile()) for url in data.urls() if url.isLocalFile()]:
        return from_paths(paths)
    return [from_image(QImage(data.imageData()), "Pasted picture")] if data.hasImage() else []


def pick(parent: QWidget, title: str) -> list[Incoming]:
    return from_paths([Path(name) for name in QFileDialog.getOpenFileNames(parent, title)[0]])


def ask_password(parent: QWidget, reason: str, given: Callable[[str], object]) -> None:
    dialog = QInputDialog(parent)
    dialog.setWindowTitle("Password")
    dialog.setLabelText(tip(reason))
    dialog.setTextEchoMode(QLineEdit.EchoMode.Password)
    dialog.textValueSelected.connect(given)
    dialog.finished.connect(dialog.deleteLater)
    dialog.open()
