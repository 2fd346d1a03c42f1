"""The one record of a file's text: its pages or segments, with corrections and warnings.

Documents, chats and the search all use it. A file has several readings only when it is several
documents, as after "Read it again". Its chats use the one that is *current*.
"""

import json
import sqlite3
import time
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Any

from showtell.core.messages import Source, new_id
from showtell.core.phrases import NO_PROBLEM, Problem
from showtell.store import index, rows
from showtell.store.database import Database

# A page or a segment, in the JSON form of `Page` or `Segment`.
StoredPart = dict[str, Any]
READING_COLUMNS = (
    "id, sha256, model, state, problem, position, is_corrected, created, "
    "encoding, ignores_layer, language, translates"
)
# Another front may still be at work on an unfinished reading that is younger.
ABANDONED_AFTER_S = 24 * 3600
_UNLISTED = "NOT EXISTS (SELECT 1 FROM documents WHERE documents.id = readings.id)"


class State(StrEnum):
    WAITING = "waiting"  # or under way
    LOCKED = "locked"
    DONE = "done"
    FAILED = "failed"


@dataclass(frozen=True)
class Reading:
    """How a file is read or transcribed, and how far that has come."""

    sha256: str
    model: str = ""  # "" for the fast reader, or for the default speech model
    id: str = field(default_factory=new_id)
    state: State = State.WAITING
    problem: Problem = NO_PROBLEM  # why it is locked or failed, or what it lacks
    position: float = 0  # parts or seconds that are finished
    is_corrected: bool = False
    created: float = field(default_factory=time.time)
    encoding: str = ""  # of a text file, if the user chose one
    ignores_layer: bool = False  # the user chose to have a PDF read from its pixels
    language: str | None = None  # of a recording; "" to detect it, or None for that of Settings
    translates: bool = False  # a recording, into English

    def applied_to(self, source: Source) -> Source:
        """Return the source with the user's choices of how to read it."""
        return replace(source, encoding=self.encoding, ignores_layer=self.ignores_layer)


def reading_from(row: sqlite3.Row) -> Reading:
    return rows.typed({**row, "problem": rows.stored_problem(row["problem"])}, Reading)


class Readings:
    def __init__(self, database: Database) -> None:
        self._database = database

    def current(self, sha256: str) -> Reading | None:
        """Return the finished reading that chats use, if the file has one."""
        query = f"""
            SELECT {READING_COLUMNS} FROM readings
            WHERE id = (SELECT reading_id FROM attachments WHERE sha256 = ?)
        """
        return next(iter(self._database.decoded(reading_from, query, sha256)), None)

    def add(self, reading: Reading) -> None:
        identity = (reading.id, reading.sha256, reading.model)
        progress = (reading.state, rows.problem_column(reading.problem), reading.position)
        choices = (reading.encoding, reading.ignores_layer, reading.language, reading.translates)
        values = (*identity, *progress, reading.is_corrected, reading.created, *choices)
        places = ", ".join("?" * len(values))
        with self._database.writing() as db:
            db.execute(f"INSERT INTO readings ({READING_COLUMNS}) VALUES ({places})", values)

    def set_state(self, reading_id: str, state: State, problem: Problem = NO_PROBLEM) -> None:
        with self._database.writing() as db:
            query = "UPDATE readings SET state = ?, problem = ? WHERE id = ?"
            db.execute(query, (state, rows.problem_column(problem), reading_id))

    def finish(self, reading: Reading, problem: Problem = NO_PROBLEM) -> None:
        """Mark a reading as done. It becomes current, unless the user has corrected that one."""
        with self._database.writing():
            self.set_state(reading.id, State.DONE, problem)
            current = self.current(reading.sha256)
            if not (current and current.is_corrected) or self._is_corrected(reading.id):
                self.make_current(reading.id)

    def make_current(self, reading_id: str) -> None:
        """Have chats use this reading, if it is finished. One that only they used is deleted."""
        with self._database.writing() as db:
            query = """
                UPDATE attachments SET reading_id = ?1
                WHERE sha256 = (SELECT sha256 FROM readings WHERE id = ?1 AND state = 'done')
                RETURNING sha256
            """
            for (sha256,) in db.execute(query, (reading_id,)).fetchall():
                db.execute(
                    "DELETE FROM readings "
                    f"WHERE sha256 = ? AND id != ? AND state = 'done' AND {_UNLISTED}",
                    (sha256, reading_id),
                )

    def delete(self, reading_id: str) -> None:
        """Delete a reading and its document. Another finished reading becomes current."""
        with self._database.writing() as db:
            query = "DELETE FROM readings WHERE id = ? RETURNING sha256"
            for (sha256,) in db.execute(query, (reading_id,)).fetchall():
                db.execute(
                    """
                    UPDATE attachments SET reading_id = (
                        SELECT id FROM readings WHERE sha256 = ?1 AND state = 'done'
                        ORDER BY is_corrected DESC, created DESC
                    ) WHERE sha256 = ?1 AND reading_id IS NULL
                    """,
                    (sha256,),
                )

    def delete_unused(self) -> None:
        """Delete the readings for chats that a crash cut short, or that never became current."""
        with self._database.writing() as db:
            db.execute(
                f"DELETE FROM readings WHERE created < ? AND {_UNLISTED} "
                "AND NOT EXISTS (SELECT 1 FROM attachments WHERE reading_id = readings.id)",
                (time.time() - ABANDONED_AFTER_S,),
            )

    def append(self, reading_id: str, parts: list[StoredPart], position: float) -> None:
        """Save more pages or segments, and the position reached.

        Both land in one transaction, so a resumed job neither skips nor repeats.
        """
        with self._database.writing() as db:
            query = "UPDATE readings SET position = ? WHERE id = ?"
            if not db.execute(query, (position, reading_id)).rowcount:
                return  # it was deleted meanwhile
            query = "SELECT coalesce(max(number) + 1, 0) FROM reading_parts WHERE reading_id = ?"
            first = db.execute(query, (reading_id,)).fetchone()[0]
            _insert_parts(db, reading_id, first, parts)

    def replace_part(self, reading_id: str, number: int, part: StoredPart) -> None:
        """Replace a part. Other text or blocks are a correction, and make the reading current."""
        with self._database.writing() as db:
            if self.refresh_part(reading_id, number, part):
                self._mark_corrected(db, reading_id)

    def splice(self, reading_id: str, first: int, count: int, parts: list[StoredPart]) -> None:
        """Put segments in place of `count` from the index `first`, as a correction."""
        with self._database.writing() as db:
            span, shift = (reading_id, first, first + count), len(parts) - count
            old = "reading_id = ?1 AND number >= ?2 AND number < ?3"
            db.execute(f"DELETE FROM reading_parts WHERE {old}", span)
            db.execute(f"DELETE FROM passages WHERE {old} AND number > ?2", span)
            for table in ("reading_parts", "passages"):
                # By way of negative numbers, as no two parts may share one even for a moment.
                later = f"UPDATE {table} SET number = -number WHERE reading_id = ? AND number >= ?"
                db.execute(later, (reading_id, first + count))
                back = f"UPDATE {table} SET number = ? - number WHERE reading_id = ? AND number < 0"
                db.execute(back, (shift, reading_id))
            _insert_parts(db, reading_id, first, parts)
            self._mark_corrected(db, reading_id)

    def refresh_part(self, reading_id: str, number: int, part: StoredPart) -> bool:
        """Replace a part, but not as a correction. Return whether its text or blocks changed."""
        content = json.dumps(part)
        with self._database.writing() as db:
            before = self.parts(reading_id, number, 1)
            query = "UPDATE reading_parts SET content = ? WHERE reading_id = ? AND number = ?"
            db.execute(query, (content, reading_id, number))
            if not before or _correctable(before[0]) == _correctable(json.loads(content)):
                return False
            index.put_parts(db, reading_id, range(number, number + 1))
            return True

    def parts(self, reading_id: str, first: int = 0, count: int = -1) -> list[StoredPart]:
        """Return `count` pages or segments from the index `first`; by default, all of them."""
        query = """
            SELECT content FROM reading_parts WHERE reading_id = ? AND number >= ?
            ORDER BY number LIMIT ?
        """
        return self._database.decoded(_json, query, reading_id, first, count)

    def fields(self, reading_id: str, *names: str, first: int = 0) -> Iterator[list[Any]]:
        """Yield a few fields of every part from the index `first`, without the rest's weight."""
        values = ", ".join("json_extract(content, ?)" for _ in names)
        query = f"""
            SELECT json_array({values}), number FROM reading_parts
            WHERE reading_id = ? AND number > ? ORDER BY number LIMIT ?
        """
        paths, last, count = [f"$.{name}" for name in names], first - 1, 4
        while batch := self._database.rows(query, *paths, reading_id, last, count):
            yield from map(_json, batch)
            # In growing batches: a caller may want only the start of a very long file.
            last, count = batch[-1]["number"], min(2 * count, 32)

    def _mark_corrected(self, db: sqlite3.Connection, reading_id: str) -> None:
        db.execute("UPDATE readings SET is_corrected = 1 WHERE id = ?", (reading_id,))
        self.make_current(reading_id)

    def _is_corrected(self, reading_id: str) -> bool:
        query = "SELECT 1 FROM readings WHERE id = ? AND is_corrected"
        return bool(self._database.rows(query, reading_id))


def _insert_parts(
    db: sqlite3.Connection, reading_id: str, first: int, parts: list[StoredPart]
) -> None:
    db.executemany(
        "INSERT INTO reading_parts VALUES (?, ?, ?)",
        ((reading_id, at, json.dumps(part)) for at, part in enumerate(parts, first)),
    )
    index.put_parts(db, reading_id, range(first, first + len(parts)))


def _correctable(part: StoredPart) -> tuple[str, list[Any]]:
    return part["text"], part.get("blocks", [])


def _json(row: sqlite3.Row) -> Any:
    return json.loads(row[0])
