"""What is written or said in an attachment. It is found once, and kept with the file."""

from showtell import settings
from showtell.chat.workshop import Workshop
from showtell.jobs import Event, Job, Notice
from showtell.messages import Kind, Source
from showtell.models import library

# More than any context holds, so the rest of a long scan need not be read for a chat.
ENOUGH_CHARACTERS = 300_000
# Fewer are a sign or a label, which the model sees for itself.
FEWEST_CHARACTERS = 12


def words_in(workshop: Workshop, source: Source, job: Job) -> str:
    file, lacks = source.attachment, []

    def listen(event: Event) -> None:
        if isinstance(event, Notice):
            lacks.append(event.text)
        else:
            job.report(event)

    words = workshop.store.files.words(file.sha256)
    if words is None:
        with job.step(listen) as step:
            words = (_heard_in if file.kind is Kind.SOUND else _written_in)(workshop, source, step)
        workshop.store.files.set_words(file.sha256, words, " ".join(lacks))
    return words


def read_if_locked(workshop: Workshop, source: Source, job: Job) -> None:
    """A password is never stored, so a locked file is read while its password is at hand."""
    if source.password and source.attachment.kind is Kind.PDF:
        words_in(workshop, source, job)


def _heard_in(workshop: Workshop, source: Source, job: Job) -> str:
    from showtell.voice.exports import joined
    from showtell.voice.speech import Hints

    chosen = settings.load()
    hints = Hints(chosen.language, chosen.terms)
    stretches = workshop.transcriber.lines(source, library.speech_model(), hints, job)
    return joined(line.text for lines, _ in stretches for line in lines)


def _written_in(workshop: Workshop, source: Source, job: Job) -> str:
    file = source.attachment
    is_one_picture = file.kind is Kind.PICTURE and file.pages == 1
    if is_one_picture and not workshop.reader.holds_writing(source, job):
        return ""
    texts, flagged, length = [], [], 0
    for page in workshop.reader.pages(source, job):
        flagged += [page.number] * bool(page.flag)
        if page.text:
            texts.append(f"[Page {page.number}]\n{page.text}" if file.pages > 1 else page.text)
            length += len(page.text)
        if length > ENOUGH_CHARACTERS and page.number < file.pages:
            job.report(Notice(f"Only the first {page.number} pages of “{file.name}” were read."))
            break
    if flagged:
        where = f" (page {', '.join(map(str, flagged[:12]))})" * (file.pages > 1)
        job.report(Notice(f"Some of the text in “{file.name}” could not be read{where}."))
    if is_one_picture and (flagged or length < FEWEST_CHARACTERS):
        return ""  # half-read nonsense would only mislead the model
    return "\n\n".join(texts)
