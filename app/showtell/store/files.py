"""Attachments: each original once, under its SHA-256, and the words found in it."""

import os
import shutil
import sqlite3
import time
from pathlib import Path

from showtell import computer
from showtell.messages import Attachment, Kind, Source, new_id
from showtell.store.database import Database

# Another front may hold a file in a draft that it has not sent yet.
UNUSED_GRACE_S = 7 * 24 * 3600
ATTACHMENT_COLUMNS = "sha256, name, notice, kind, width, height, pages, seconds"
_UNUSED = """
    NOT EXISTS (SELECT 1 FROM message_attachments m WHERE m.sha256 = attachments.sha256)
    AND sha256 NOT IN (SELECT sha256 FROM documents)
    AND NOT EXISTS (SELECT 1 FROM drafts WHERE instr(content, attachments.sha256))
"""


def attachment_from(row: sqlite3.Row) -> Attachment:
    sizes = (row["width"], row["height"], row["pages"], row["seconds"])
    return Attachment(row["sha256"], row["name"], Kind(row["kind"]), *sizes, row["notice"])


class Files:
    def __init__(self, database: Database, folder: Path) -> None:
        self._database = database
        self._folder = folder

    def source(self, attachment: Attachment, password: str = "") -> Source:
        return Source(self._path(attachment.sha256), attachment, password)

    def add(self, original: Source) -> Source:
        file = original.attachment
        target = self._path(file.sha256)
        if not target.exists():
            target.parent.mkdir(parents=True, exist_ok=True)
            computer.require_disk(target.parent, original.path.stat().st_size, f"“{file.name}”")
            partial = target.with_name(f".{new_id()}.partial")
            try:
                shutil.copyfile(original.path, partial)
                with partial.open("r+b") as copy:
                    os.fsync(copy.fileno())
                partial.replace(target)
            finally:
                partial.unlink(missing_ok=True)
        with self._database.writing() as db:
            db.execute(
                "INSERT INTO attachments VALUES (?, ?, ?, ?, ?, ?, NULL, '', ?) "
                "ON CONFLICT DO UPDATE SET added = excluded.added",
                (
                    file.sha256,
                    file.kind,
                    file.width,
                    file.height,
                    file.pages,
                    file.seconds,
                    time.time(),
                ),
            )
        return self.source(file, original.password)

    def words(self, sha256: str) -> str | None:
        """None until the file has been read or heard; "" if it holds no words."""
        rows = self._database.rows("SELECT words FROM attachments WHERE sha256 = ?", sha256)
        return rows[0]["words"] if rows else None

    def words_lack(self, sha256: str) -> str:
        """A notice of what could not be read or heard, or ""."""
        rows = self._database.rows("SELECT words_lack FROM attachments WHERE sha256 = ?", sha256)
        return str(rows[0][0]) if rows else ""

    def set_words(self, sha256: str, words: str, lack: str = "") -> None:
        with self._database.writing() as db:
            query = "UPDATE attachments SET words = ?, words_lack = ? WHERE sha256 = ?"
            db.execute(query, (words, lack, sha256))

    def sweep(self) -> list[str]:
        """Remove the files that nothing has used for a week, and return their hashes."""
        with self._database.writing() as db:
            query = f"DELETE FROM attachments WHERE added < ? AND {_UNUSED} RETURNING sha256"
            gone = [row[0] for row in db.execute(query, (time.time() - UNUSED_GRACE_S,)).fetchall()]
            for sha256 in gone:
                self._path(sha256).unlink(missing_ok=True)
        return gone

    def _path(self, sha256: str) -> Path:
        return self._folder / sha256[:2] / sha256
