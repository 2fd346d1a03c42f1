"""Decides what a model gets for each attachment: pixels, sound, words, or a mix."""

from dataclasses import dataclass, field

from showtell import settings
from showtell.chat.workshop import Workshop
from showtell.engine.request import Excerpt, Part, Picture, Resolution, Sound, Turn
from showtell.errors import UserError
from showtell.jobs import Job, Notice
from showtell.messages import Attachment, Detail, Kind, Message, Role, Source
from showtell.models import library
from showtell.models.library import Model
from showtell.ocr.page import Status

# Longer recordings reach even a model that hears as their transcript.
LONGEST_HEARD_S = 120
# More than any context holds, so the rest of a long scan need not be read for a chat.
ENOUGH_CHARACTERS = 300_000
# Fewer are a sign or a label, which the model sees for itself.
FEWEST_CHARACTERS = 12


def require_usable(attachment: Attachment, model: Model) -> None:
    """Refuse a new attachment that the model could get nothing from."""
    if attachment.kind is Kind.PICTURE and not model.sees:
        raise UserError(
            f"{model.name} cannot see pictures; choose a model that can, "
            f"or use “Read the text” on “{attachment.name}”."
        )
    if attachment.kind is Kind.SOUND and not _is_heard(attachment, model):
        try:
            library.speech_model()
        except library.NoModel:
            raise library.NoModel(
                f"{model.name} needs the words of “{attachment.name}”; "
                f"get a speech model first (“showtell models get {library.DEFAULT_SPEECH_MODEL}”)."
            ) from None


def _is_heard(attachment: Attachment, model: Model) -> bool:
    return model.hears and attachment.seconds <= LONGEST_HEARD_S


def words_in(workshop: Workshop, source: Source, job: Job) -> str:
    """What is written or said in a file. It is found once, and kept with the file."""
    file = source.attachment
    words = workshop.store.files.words(file.sha256)
    if words is None:
        find = _heard_in if file.kind is Kind.SOUND else _written_in
        words = find(workshop, source, job)
        workshop.store.files.set_words(file.sha256, words)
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
    texts: list[str] = []
    for page in workshop.reader.pages(source, job):
        if is_one_picture:
            # Half-read nonsense would only mislead the model.
            return "" if page.flag or len(page.text) < FEWEST_CHARACTERS else page.text
        if page.flag:
            job.report(Notice(f"Page {page.number} of “{file.name}” could not be read in full."))
        if page.status is Status.READ:
            texts.append(f"[Page {page.number}]\n{page.text}" if file.pages > 1 else page.text)
        if sum(map(len, texts)) > ENOUGH_CHARACTERS and page.number < file.pages:
            job.report(Notice(f"Only the first {page.number} pages of “{file.name}” were read."))
            break
    return "\n\n".join(texts)


@dataclass
class Presenter:
    workshop: Workshop
    model: Model
    job: Job
    notices: list[str] = field(default_factory=list)  # where the model got a stand-in

    def turn(self, message: Message) -> Turn:
        parts: list[Part] = []
        for attachment in message.attachments:
            parts += self._parts(self.workshop.store.files.source(attachment), message)
        # Pixels and sound first, as the models were trained; the question last.
        parts.sort(key=lambda part: isinstance(part, Excerpt))
        return Turn(
            message.role, (*parts, message.text) if message.text or not parts else tuple(parts)
        )

    def _parts(self, source: Source, message: Message) -> list[Part]:
        file = source.attachment
        if not source.path.exists():
            self.notices.append(
                f"“{file.name}” is missing from the disk, so the model did not get it."
            )
            return []
        if file.kind is Kind.PICTURE:
            return self._picture(source, message.detail)
        if file.kind is Kind.SOUND:
            return self._sound(source, spoken=not message.text and message.role is Role.USER)
        words = words_in(self.workshop, source, self.job)
        if not words.strip():
            self.notices.append(f"No text was found in “{file.name}”.")
        return [Excerpt(file.sha256, f"The text of the file “{file.name}”:", words)]

    def _picture(self, source: Source, detail: Detail) -> list[Part]:
        file = source.attachment
        parts: list[Part] = []
        if self.model.sees:
            resolution = Resolution.FULL if detail is Detail.FULL else Resolution.QUICK
            parts.append(Picture(source.path, file.name, file.sha256, resolution))
            if file.pages > 1:
                self.notices.append(
                    f"{self.model.name} saw the first page of “{file.name}”, "
                    f"and got the text of all {file.pages}."
                )
        else:
            self.notices.append(
                f"{self.model.name} cannot see, so it got only any text in “{file.name}”."
            )
        wants_words = detail is Detail.AUTO or file.pages > 1 or not self.model.sees
        if wants_words and (words := words_in(self.workshop, source, self.job)):
            parts.append(Excerpt(file.sha256, "The text in the picture:", words))
        return parts

    def _sound(self, source: Source, spoken: bool) -> list[Part]:
        file = source.attachment
        if _is_heard(file, self.model):
            return [Sound(source.path, file.name, file.sha256)]
        reason = "takes two minutes of sound at most" if self.model.hears else "cannot hear"
        try:
            words = words_in(self.workshop, source, self.job)
        except library.NoModel:
            self.notices.append(
                f"{self.model.name} {reason}, and got nothing of “{file.name}”; "
                "download a speech model to give it the words."
            )
            return []
        got = "the transcript" if words else "nothing: no speech was heard in it"
        self.notices.append(f"{self.model.name} {reason}, so for “{file.name}” it got {got}.")
        return [Excerpt(file.sha256, "" if spoken else "The transcript of a recording:", words)]
