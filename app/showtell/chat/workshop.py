"""The store and the child processes that a front's tasks share. Each starts when first needed."""

from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from showtell.engine import cache
from showtell.engine.client import EngineClient
from showtell.messages import Kind, Source
from showtell.models import library
from showtell.ocr.reader import Reader
from showtell.store import Store
from showtell.voice.ears import new_ears

if TYPE_CHECKING:
    from showtell.voice.transcriber import Transcriber


# These start again in under a second, so they need not wait as long as a model.
READER_IDLE_S = 120


class Workshop:
    def __init__(self) -> None:
        self.engine = EngineClient()
        self.reader = Reader(self.engine)
        self.ears = new_ears()
        self.store = Store()

    @cached_property
    def transcriber(self) -> "Transcriber":
        from showtell.voice.transcriber import Transcriber

        return Transcriber(self.engine, self.ears)

    def take_in(self, path: Path, name: str = "", password: str = "") -> Source:
        """Check a file and keep a copy of it, so that the original may move or change."""
        from showtell.media import pictures
        from showtell.media.identify import identify

        attachment = identify(path, name, password)
        if attachment.kind is Kind.PICTURE:
            # Sound headers may be followed by damaged pixels, which should be refused now.
            pictures.load(path, attachment.name, longest=64)
        return self.store.files.add(Source(path, attachment, password))

    def remove_model(self, model_id: str) -> None:
        self.engine.close()  # Windows cannot delete a file that is in use
        library.remove(model_id)

    def tidy(self) -> None:
        """Finish removing what the user removed, with all that was computed from it."""
        self.store.documents.purge_removed()
        for owner in self.store.chats.purge_removed() + self.store.files.sweep():
            cache.forget(owner)

    def rest(self, idle_s: float) -> None:
        """Give back the memory of whatever has not been used for a while."""
        self.engine.close_if_idle(idle_s)
        for child in (self.reader.child, self.ears):
            child.close_if_idle(min(idle_s, READER_IDLE_S))

    def stop_children(self) -> None:
        for child in (self.engine, self.reader.child, self.ears):
            child.close()

    def close(self) -> None:
        self.stop_children()
        self.store.close()
