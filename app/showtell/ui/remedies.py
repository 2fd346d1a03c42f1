"""The window's way out of each kind of problem, as a button."""

from collections.abc import Callable, Iterator
from enum import Enum, auto
from typing import Protocol, runtime_checkable

import shiboken6
from PySide6.QtWidgets import QWidget

from showtell.core.codes import Code
from showtell.core.messages import Attachment, Kind
from showtell.core.phrases import Problem, phrase
from showtell.core.wording import format_size
from showtell.ui.translation import tr, translate

Offer = tuple[str, Callable[[], object]]  # a button's title, and what it does


class Destination(Enum):
    """A place in the window where the user can mend a problem."""

    CATALOG = auto()
    PICTURE_MODELS = auto()
    SPEECH_MODELS = auto()
    DRAWING_MODELS = auto()
    INSTALLED_MODELS = auto()
    TOKEN_DIALOG = auto()
    VOICE_SETTINGS = auto()
    MEMORY_SETTINGS = auto()
    SERVER_SETTINGS = auto()
    API_SETTINGS = auto()


@runtime_checkable
class RemedyWindow(Protocol):
    """The main window, as the widgets that it imports can know it."""

    def go_to(self, destination: Destination) -> None: ...

    def download_model(self, model_id: str) -> None: ...

    def download_languages(self, then: Callable[[], object]) -> None: ...


@runtime_checkable
class Rereader(Protocol):
    """A page that can have its file read anew, by the fast reader if no model is named."""

    def read_again(self, model_id: str) -> None: ...


@runtime_checkable
class EncodingChooser(Protocol):
    """A page that can have a text file read again in another encoding."""

    def choose_encoding(self, file: Attachment) -> None: ...


@runtime_checkable
class FigureSender(Protocol):
    """A page that can put a file's figures into the next message."""

    def attach_figures(self, sha256: str) -> None: ...


_OPEN_MODELS, _CHOOSE_A_MODEL = phrase("Open Models"), phrase("Choose a model")
_OPEN_SETTINGS = phrase("Open Settings")
_REMEDIES = {
    Code.NO_CHAT_MODEL: (_OPEN_MODELS, Destination.CATALOG),
    Code.NO_SPEECH_MODEL: (_OPEN_MODELS, Destination.SPEECH_MODELS),
    Code.MODEL_NOT_DOWNLOADED: (_OPEN_MODELS, Destination.CATALOG),
    Code.NO_VOICE: (_OPEN_MODELS, Destination.CATALOG),
    Code.CANNOT_SEE: (_CHOOSE_A_MODEL, Destination.PICTURE_MODELS),
    Code.CANNOT_HEAR: (_CHOOSE_A_MODEL, Destination.SPEECH_MODELS),
    Code.CANNOT_DRAW: (_CHOOSE_A_MODEL, Destination.DRAWING_MODELS),
    Code.MODEL_UNKNOWN: (_CHOOSE_A_MODEL, Destination.INSTALLED_MODELS),
    Code.MODEL_DAMAGED: (_CHOOSE_A_MODEL, Destination.INSTALLED_MODELS),
    Code.MODEL_UNSUPPORTED: (_CHOOSE_A_MODEL, Destination.INSTALLED_MODELS),
    Code.MODEL_UNSUITED: (_CHOOSE_A_MODEL, Destination.INSTALLED_MODELS),
    Code.MODEL_NOT_CONVERTED: (_OPEN_MODELS, Destination.INSTALLED_MODELS),
    Code.MODELS_FOLDER_MISSING: (_OPEN_MODELS, Destination.INSTALLED_MODELS),
    Code.TOKEN_NEEDED: (phrase("Give a token"), Destination.TOKEN_DIALOG),
    Code.DEVICE_UNAVAILABLE: (_OPEN_SETTINGS, Destination.VOICE_SETTINGS),
    Code.GPU_FAILED: (_OPEN_SETTINGS, Destination.MEMORY_SETTINGS),
    Code.OUT_OF_MEMORY: (_OPEN_SETTINGS, Destination.MEMORY_SETTINGS),
    Code.SERVER_UNKNOWN: (_OPEN_SETTINGS, Destination.SERVER_SETTINGS),
    Code.SERVER_UNREACHABLE: (_OPEN_SETTINGS, Destination.SERVER_SETTINGS),
    Code.SERVER_REFUSED: (_OPEN_SETTINGS, Destination.SERVER_SETTINGS),
    Code.PORT_UNAVAILABLE: (_OPEN_SETTINGS, Destination.API_SETTINGS),
}
_MENDED_BY_A_DOWNLOAD = (
    Code.NO_CHAT_MODEL,
    Code.NO_SPEECH_MODEL,
    Code.NO_VOICE,
    Code.MODEL_NOT_DOWNLOADED,
)


def offers(widget: QWidget, text: str) -> list[Offer]:
    """Return the buttons to put beside a text, which has some only if it is a Problem.

    `widget` need not be in the main window until one of them is pressed.
    """
    if not isinstance(text, Problem):
        return []
    match text.code, text.arguments:
        case Code.ENCODING_GUESSED, {"sha256": str(sha256), "name": str(name)}:
            file = Attachment(sha256, name, Kind.TEXT)
            return [(tr("Choose the encoding"), lambda: _chooser(widget).choose_encoding(file))]
        case Code.FIGURES_UNSEEN, {"sha256": str(sha256)}:
            return [(tr("Attach the figures"), lambda: _sender(widget).attach_figures(sha256))]
        case Code.LANGUAGE_NEEDED, _:
            return [_language_offer(widget)]
    if text.code not in _REMEDIES:
        return []
    if text.code in _MENDED_BY_A_DOWNLOAD:
        from showtell.models import catalog

        if entry := catalog.find(str(text.arguments.get("model_id", ""))):
            size = format_size(entry.download_megabytes * 1e6)
            download = tr("Download {name} ({size})", name=entry.name, size=size)
            return [(download, lambda: _main_window(widget).download_model(entry.id))]
    title, destination = _REMEDIES[text.code]
    return [(translate(title), lambda: _main_window(widget).go_to(destination))]


def _language_offer(widget: QWidget) -> Offer:
    """Offer to download the missing language files, and then to read the document again."""
    from showtell.ocr.scripts import languages

    def read_again() -> None:
        if page := next((one for one in _ancestors(widget) if isinstance(one, Rereader)), None):
            page.read_again("")

    if not (missing := languages.missing()):
        return tr("Read it again"), read_again
    size = format_size(max(sum(language.size for language in missing), 1e6))
    title = tr("Download the languages ({size})", size=size)
    return title, lambda: _main_window(widget).download_languages(read_again)


def _ancestors(widget: QWidget | None) -> Iterator[QWidget]:
    """Yield a widget and those that hold it, or none if it is gone: the user may have moved on."""
    while widget and shiboken6.isValid(widget):
        yield widget
        widget = widget.parentWidget()


def _chooser(widget: QWidget) -> EncodingChooser:
    return next(one for one in _ancestors(widget) if isinstance(one, EncodingChooser))


def _sender(widget: QWidget) -> FigureSender:
    return next(one for one in _ancestors(widget) if isinstance(one, FigureSender))


def _main_window(widget: QWidget) -> RemedyWindow:
    window = widget.window()
    while parent := window.parentWidget():  # it is a dialog
        window = parent.window()
    assert isinstance(window, RemedyWindow)
    return window
