"""One SQLite connection, shared by a front's threads and safe beside other fronts."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from showtell.errors import UserError
from showtell.store.migrations import STEPS


class Database:
    def __init__(self, path: Path) -> None:
        self._lock = threading.RLock()
        self._connection = sqlite3.connect(
            path, timeout=30, isolation_level=None, check_same_thread=False
        )
        self._connection.row_factory = sqlite3.Row
        try:
            self._open(path)
        except BaseException as error:
            self._connection.close()
            if getattr(error, "sqlite_errorname", "") in ("SQLITE_NOTADB", "SQLITE_CORRUPT"):
                raise UserError(
                    f"The history in “{path}” is damaged; move that file away to start afresh."
                ) from error
            raise

    def rows(self, query: str, *values: object) -> list[sqlite3.Row]:
        with self._lock:
            return self._connection.execute(query, values).fetchall()

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        """One transaction, which is on the disk when the block ends."""
        with self._lock, self._connection:
            self._connection.execute("BEGIN IMMEDIATE")
            yield self._connection

    def close(self) -> None:
        with self._lock:
            self._connection.close()

    def _open(self, path: Path) -> None:
        if self._version() > len(STEPS):
            raise UserError(
                f"“{path}” was written by a newer Showtell; update this one to open it."
            )
        self._connection.executescript("PRAGMA foreign_keys = ON; PRAGMA synchronous = FULL")
        if self._version() < len(STEPS):
            import filelock

            with filelock.FileLock(path.with_suffix(".lock")):  # two fronts may start together
                self._connection.execute("PRAGMA journal_mode = WAL")
                for version in range(self._version(), len(STEPS)):
                    self._connection.executescript(
                        f"BEGIN; {STEPS[version]}; PRAGMA user_version = {version + 1}; COMMIT"
                    )

    def _version(self) -> int:
        return int(self._connection.execute("PRAGMA user_version").fetchone()[0])
