"""What is written or said in an attachment, as a model gets it from the file's reading."""

import contextlib
import sqlite3
from collections.abc import Iterator
from typing import NamedTuple

from showtell.core.codes import Code
from showtell.core.errors import explain
from showtell.core.jobs import Event, Job, Notice
from showtell.core.messages import Attachment, Kind, Source
from showtell.core.phrases import NO_PROBLEM, Problem, join_problems, problem
from showtell.core.prompt_text import PromptText
from showtell.core.wording import format_duration, joined
from showtell.models import library
from showtell.store import Store, rows
from showtell.store.readings import Reading
from showtell.tasks import readings
from showtell.tasks.services import Services

# Fewer are a sign or a label, which the model sees for itself.
FEWEST_CHARACTERS = 12
MOST_PAGES_NAMED = 12
# More than any context holds. A model gets passages of such a file, which come from all of it.
MOST_CHARACTERS = 8_000_000


class FileText(NamedTuple):
    text: str
    warning: Problem = NO_PROBLEM  # what could not be read or heard


def extract_text(services: Services, source: Source, job: Job, unasked: bool = False) -> FileText:
    """Give a file's text, with the user's corrections. One with no reading is read first.

    `unasked` marks work in the background.
    """
    if (found := stored_text(services.store, source.attachment)) is None:
        _make_reading(services, source, job, unasked)
        found = stored_text(services.store, source.attachment)
    return found or FileText("")


def stored_text(store: Store, file: Attachment, enough: float = MOST_CHARACTERS) -> FileText | None:
    """Give the text of a file's current reading, or None if it has none yet.

    It ends with the page or the piece in which it reaches `enough` characters.
    """
    if (reading := store.readings.current(file.sha256)) is None:
        return None
    if file.is_video_recording:
        return FileText("\n".join(_timed_lines(store, reading)), reading.problem)
    if file.kind is Kind.SOUND:
        lines = store.readings.fields(reading.id, "text")
        return FileText(joined(text for (text,) in lines), reading.problem)
    found = _of_pages(store, file, reading, enough)
    is_doubtful = found.warning or len(found.text) < FEWEST_CHARACTERS
    if _is_one_picture(file) and is_doubtful and not store.documents.get(reading.id):
        return found._replace(text="")  # half-read nonsense would only mislead the model
    return found


def read_with_encoding(services: Services, source: Source, job: Job) -> None:
    """Have chats use a text file as it reads in `source.encoding`, if the user chose one."""
    if source.encoding and source.attachment.kind is Kind.TEXT:
        services.store.readings.make_current(_make_reading(services, source, job).id)


def read_if_locked(services: Services, source: Source, job: Job) -> None:
    """Read a locked PDF now, while its password is at hand: a password is never stored."""
    if source.password and source.attachment.kind is Kind.PDF:
        extract_text(services, source, job)


def read_unread(services: Services, failed: set[str], job: Job) -> None:
    """Give search the words of the chats' files. `failed` keeps those not worth another try."""
    for file in services.store.files.unread():
        job.check()
        if file.sha256 not in failed:
            try:
                with job.step(job.report, is_batch=True) as step:
                    extract_text(services, services.store.files.source(file), step, unasked=True)
            except Exception as error:
                job.check()
                if not isinstance(error, library.NoModel):
                    failed.add(file.sha256)
                if not (sentence := explain(error)):
                    raise
                job.report(Notice(sentence))


def _make_reading(services: Services, source: Source, job: Job, unasked: bool = False) -> Reading:
    file, stored = source.attachment, services.store.readings

    def listen(event: Event) -> None:
        if not isinstance(event, readings.ReadingExtended):
            job.report(event)

    model = _speech_model(unasked) if file.has_sound else ""
    reading = Reading(
        file.sha256, model, encoding=source.encoding, ignores_layer=source.ignores_layer
    )
    has_no_text = _is_one_picture(file) and not services.engines.reader.has_text(source, job)
    stored.add(reading)
    try:
        if has_no_text:
            stored.finish(reading)
        else:
            with job.step(listen) as step:
                readings.complete(services, reading, source, step)
    except BaseException:
        with contextlib.suppress(sqlite3.Error):  # a later start deletes it then
            stored.delete(reading.id)
        raise
    return reading


def _speech_model(unasked: bool) -> str:
    """Return the id of the model to use, or "" for the default."""
    if unasked and library.speech_model().remote:  # old recordings must not leave unasked
        return library.local_speech_model().id
    return ""


def _timed_lines(store: Store, reading: Reading) -> Iterator[str]:
    lines = store.readings.fields(reading.id, "start", "text", "is_on_screen")
    for start, text, is_on_screen in lines:
        yield f"[{format_duration(start)}{', on screen' if is_on_screen else ''}] {text}"


def _is_one_picture(file: Attachment) -> bool:
    return file.kind is Kind.PICTURE and file.pages == 1


def _of_pages(store: Store, file: Attachment, reading: Reading, enough: float) -> FileText:
    texts: list[str] = []
    flagged, length, prompt = [], 0, PromptText()
    pages = store.readings.fields(reading.id, "number", "text", "flag", "blocks")
    for number, plain, flag, blocks in pages:
        text = plain
        is_sign = _is_one_picture(file) and len(plain) < FEWEST_CHARACTERS
        if blocks and file.kind is not Kind.TEXT and not is_sign:
            with store.database.decoding():
                text = prompt.of_page(number, rows.blocks(blocks))
            if file.is_office and texts:
                text = f"\n\n{text}"
        if text:
            texts.append(f"[Page {number}]\n{text}" if file.pages > 1 else text)
        if flag:
            flagged.append(number)
        if (length := length + len(text)) >= enough:
            break
    warning = join_problems([reading.problem, _unread_pages(file, flagged)])
    return FileText(("\n\n" if file.pages > 1 else "").join(texts), warning)


def _unread_pages(file: Attachment, numbers: list[int]) -> Problem:
    if not numbers:
        return NO_PROBLEM
    if file.pages == 1:
        return problem(
            Code.TEXT_UNCERTAIN, "Some of the text in “{name}” could not be read.", name=file.name
        )
    return problem(
        Code.TEXT_UNCERTAIN,
        "Some of the text in “{name}” could not be read (page {pages}).",
        name=file.name,
        pages=", ".join(map(str, numbers[:MOST_PAGES_NAMED])),
    )
