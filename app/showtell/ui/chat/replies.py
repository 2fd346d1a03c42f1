"""The model's lane: replies under way, and reading a draft's files ahead of Send."""

import functools
from dataclasses import dataclass, replace

from PySide6.QtCore import QObject, Signal

from showtell.chat import conversation
from showtell.chat.words import words_in
from showtell.engine.request import Fitted
from showtell.errors import explain
from showtell.jobs import Event, Job, Progress
from showtell.messages import Chat, Draft, Kind, Message
from showtell.models.library import Model
from showtell.ui.desk import Desk


@dataclass
class Running:
    reply: Message  # the lane's thread fills it in
    job: Job


class Replies(QObject):
    changed = Signal(str)  # a chat's id
    finished = Signal(str)
    preparing = Signal(object)  # a Progress, a Fitted, an error, or None at the end

    def __init__(self, desk: Desk) -> None:
        super().__init__()
        self._desk = desk
        self.running: dict[str, Running] = {}
        self._preparations: list[Job] = []
        self._stages: dict[str, Progress] = {}

    def live(self, message: Message) -> Message:
        """The reply that is being written, in place of its stored copy."""
        running = self.running.get(message.chat_id)
        return running.reply if running and running.reply.id == message.id else message

    def stage(self, chat_id: str) -> Progress | None:
        if chat_id in self.running and self.running[chat_id].job.cancelled:
            return Progress("Stopping")
        behind_another = next(iter(self.running), chat_id) != chat_id
        return (
            Progress("Waiting for another reply") if behind_another else self._stages.get(chat_id)
        )

    def start(self, chat: Chat, question: Message, model: Model) -> None:
        workshop, chat = self._desk.workshop, replace(chat)
        reply = conversation.begin_reply(workshop, chat, question, model)

        def happened(event: Event) -> None:
            if isinstance(event, Progress):
                self._stages[chat.id] = event
            self.changed.emit(chat.id)

        def failed(error: Exception) -> None:
            # The reply says what happened, unless it was a bug or the reply could not be saved.
            stored = workshop.store.chats.branch(chat.id, reply.id)[-1:]
            if not explain(error) or stored != [reply]:
                self._desk.worker.failed.emit(error)

        def ended() -> None:
            del self.running[chat.id]
            self._stages.pop(chat.id, None)
            self.finished.emit(chat.id)
            self._desk.worker.run("model", self, lambda _: workshop.engine.save(), failed=_ignore)
            self._transcribe_for_the_bubble(question)

        job = self._desk.worker.run(
            "model",
            self,
            lambda job: conversation.write_reply(workshop, chat, reply, model, job),
            failed=failed,
            event=happened,
            ended=ended,
        )
        self.running[chat.id] = Running(reply, job)

    def stop(self, chat_id: str) -> None:
        if running := self.running.get(chat_id):
            self.stop_preparing()
            running.job.cancel()
            self.changed.emit(chat_id)

    def prepare(self, chat: Chat, parent_id: str | None, draft: Draft, model: Model) -> None:
        workshop, chat = self._desk.workshop, replace(chat)

        def happened(event: Event) -> None:
            if isinstance(event, Progress) and not job.cancelled:
                self._stages[chat.id] = event
                self.changed.emit(chat.id)
            if isinstance(event, Progress | Fitted) and not job.cancelled:
                self.preparing.emit(event)

        def ended() -> None:
            self._preparations.remove(job)
            self._stages.pop(chat.id, None)
            if not self._preparations:
                self.preparing.emit(None)

        job = self._desk.worker.run(
            "model",
            self,
            lambda job: conversation.prepare(workshop, chat, parent_id, draft, model, job),
            failed=self.preparing.emit,
            event=happened,
            ended=ended,
        )
        self._preparations.append(job)

    def stop_preparing(self) -> None:
        for job in self._preparations:
            job.cancel()

    def _transcribe_for_the_bubble(self, question: Message) -> None:
        desk = self._desk
        for file in question.attachments:
            if (
                file.kind is Kind.SOUND
                and desk.store.files.words(file.sha256) is None
                and desk.speech_model()
            ):
                source = desk.store.files.source(file)
                desk.worker.run(
                    "dictation",
                    self,
                    functools.partial(words_in, desk.workshop, source),
                    lambda _words: self.finished.emit(question.chat_id),
                )


def _ignore(error: Exception) -> None:
    """The saved state only makes the next start sooner."""
