"""Chats, documents and attachments, kept as they happen."""

from showtell import paths
from showtell.store.chats import Chats
from showtell.store.database import Database
from showtell.store.documents import Documents
from showtell.store.drafts import Drafts
from showtell.store.files import Files


class Store:
    def __init__(self) -> None:
        self._database = Database(paths.data_dir() / "showtell.db")
        self.files = Files(self._database, paths.data_dir() / "attachments")
        self.chats = Chats(self._database)
        self.drafts = Drafts(self._database)
        self.documents = Documents(self._database)

    def close(self) -> None:
        self._database.close()
