"""Chats. A chat's messages form a tree, and the chat remembers which branch is shown."""

import json
import sqlite3
import time
from collections import defaultdict
from dataclasses import asdict

from showtell.messages import Chat, ChatOptions, Detail, Ending, Given, Message, Role
from showtell.store.database import Database
from showtell.store.files import ATTACHMENT_COLUMNS, attachment_from

_DETAILS = (
    "detail",
    "ending",
    "thinking",
    "model",
    "notices",
    "given",
    "first_remembered_id",
    "tokens",
    "tokens_per_s",
)


class Chats:
    def __init__(self, database: Database) -> None:
        self._database = database

    def all(self) -> list[Chat]:
        """Newest first."""
        query = "SELECT * FROM chats WHERE NOT removed ORDER BY updated DESC"
        return [_chat(row) for row in self._database.rows(query)]

    def get(self, chat_id: str) -> Chat | None:
        rows = self._database.rows("SELECT * FROM chats WHERE id = ?", chat_id)
        return _chat(rows[0]) if rows else None

    def matching(self, text: str) -> set[str]:
        """The ids of the chats whose title or messages hold `text`."""
        query = """
            SELECT id FROM chats WHERE instr(lower(title), lower(?1))
            UNION SELECT chat_id FROM messages WHERE instr(lower(text), lower(?1))
        """
        return {row[0] for row in self._database.rows(query, text)}

    def rename(self, chat_id: str, title: str) -> None:
        with self._database.writing() as db:
            db.execute("UPDATE chats SET title = ? WHERE id = ?", (title, chat_id))

    def set_options(self, chat_id: str, options: ChatOptions) -> None:
        with self._database.writing() as db:
            values = (json.dumps(asdict(options)), chat_id)
            db.execute("UPDATE chats SET options = ? WHERE id = ?", values)

    def set_removed(self, chat_id: str, removed: bool) -> None:
        """A removed chat can be brought back until `purge_removed`."""
        with self._database.writing() as db:
            db.execute("UPDATE chats SET removed = ? WHERE id = ?", (removed, chat_id))

    def purge_removed(self) -> list[str]:
        with self._database.writing() as db:
            db.execute("DELETE FROM drafts WHERE chat_id IN (SELECT id FROM chats WHERE removed)")
            return [row[0] for row in db.execute("DELETE FROM chats WHERE removed RETURNING id")]

    def add(self, chat: Chat, message: Message) -> None:
        """Save a new message, and its chat if that is new too. Its branch becomes the shown one."""
        chat.updated = time.time()
        with self._database.writing() as db:
            db.execute(
                "INSERT INTO chats VALUES (?, ?, ?, ?, ?, 0) ON CONFLICT DO UPDATE "
                "SET updated = excluded.updated, newest_id = excluded.newest_id",
                (chat.id, chat.title, chat.updated, json.dumps(asdict(chat.options)), message.id),
            )
            place = (message.id, chat.id, message.parent_id, message.role)
            db.execute(
                "INSERT INTO messages VALUES (?, ?, ?, ?, ?, ?, ?)",
                (*place, message.text, message.created, _details(message)),
            )
            db.executemany(
                "INSERT INTO message_attachments VALUES (?, ?, ?, ?, ?)",
                [
                    (message.id, position, file.sha256, file.name, file.notice)
                    for position, file in enumerate(message.attachments)
                ],
            )

    def save(self, message: Message) -> None:
        """Save what a reply has gained since it was added."""
        with self._database.writing() as db:
            values = (message.text, _details(message), message.id)
            db.execute("UPDATE messages SET text = ?, details = ? WHERE id = ?", values)

    def branch(self, chat_id: str, end_id: str | None = None) -> list[Message]:
        """From the first message to `end_id`, or to the end of the shown branch."""
        line = """
            WITH RECURSIVE line (id, depth) AS (
                SELECT coalesce(?2, newest_id), 0 FROM chats WHERE id = ?1
                UNION ALL
                SELECT parent_id, depth + 1 FROM messages JOIN line USING (id)
            )
        """
        attached = defaultdict(list)
        for row in self._database.rows(
            f"{line} SELECT message_id, {ATTACHMENT_COLUMNS} FROM line "
            "JOIN message_attachments ON message_id = id JOIN attachments USING (sha256) "
            "ORDER BY position",
            chat_id,
            end_id,
        ):
            attached[row["message_id"]].append(attachment_from(row))
        query = f"{line} SELECT * FROM line JOIN messages USING (id) ORDER BY depth DESC"
        messages = [_message(row) for row in self._database.rows(query, chat_id, end_id)]
        for message in messages:
            message.attachments = tuple(attached[message.id])
        return messages

    def versions(self, message: Message) -> list[str]:
        """The ids of a message and of its edits or retries, oldest first."""
        query = "SELECT id FROM messages WHERE chat_id = ? AND parent_id IS ? ORDER BY rowid"
        return [row[0] for row in self._database.rows(query, message.chat_id, message.parent_id)]

    def show_version(self, chat_id: str, message_id: str) -> None:
        """Show the latest branch that runs through a message."""
        with self._database.writing() as db:
            db.execute(
                """
                WITH RECURSIVE below (id, added) AS (
                    SELECT id, rowid FROM messages WHERE id = ?2
                    UNION ALL
                    SELECT m.id, m.rowid FROM messages m JOIN below ON m.parent_id = below.id
                )
                UPDATE chats SET newest_id = (SELECT id FROM below ORDER BY added DESC LIMIT 1)
                WHERE id = ?1
                """,
                (chat_id, message_id),
            )


def _chat(row: sqlite3.Row) -> Chat:
    return Chat(row["title"], row["id"], row["updated"], ChatOptions(**json.loads(row["options"])))


def _details(message: Message) -> str:
    return json.dumps({name: getattr(message, name) for name in _DETAILS}, default=asdict)


def _message(row: sqlite3.Row) -> Message:
    details = json.loads(row["details"])
    details |= {
        "detail": Detail(details["detail"]),
        "ending": Ending(details["ending"]),
        "notices": tuple(details["notices"]),
        "given": tuple(Given(**given) for given in details["given"]),
    }
    place = (row["chat_id"], row["parent_id"], Role(row["role"]))
    return Message(*place, row["text"], id=row["id"], created=row["created"], **details)
