"""What a conversation is made of."""

import time
import uuid
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from enum import StrEnum
from pathlib import Path

from showtell.core.phrases import NO_PROBLEM, Problem


def new_id() -> str:
    return uuid.uuid4().hex[:16]


class Kind(StrEnum):
    PICTURE = "picture"
    PDF = "pdf"
    TEXT = "text"
    DOCX = "docx"
    OFFICE = "office"  # any other office file, an e-book, a web page or an e-mail
    SOUND = "sound"


class Role(StrEnum):
    SYSTEM = "system"
    USER = "user"
    ASSISTANT = "assistant"


class Detail(StrEnum):
    AUTO = "auto"
    QUICK = "quick"
    FULL = "full"


class Ending(StrEnum):
    """How a reply ended. One that is OPEN with no writer was cut off by a crash."""

    OPEN = "open"
    DONE = "done"
    STOPPED = "stopped"
    LENGTH = "length"
    LOOPED = "looped"
    FAILED = "failed"


@dataclass(frozen=True)
class Attachment:
    sha256: str
    name: str
    kind: Kind
    width: int = 0
    height: int = 0
    pages: int = 1
    seconds: float = 0
    notice: Problem = NO_PROBLEM
    is_silent: bool = False  # a video with no sound track

    @property
    def is_video(self) -> bool:
        """Whether it has moving pictures: a recording with a size, or an animated picture."""
        return bool(self.seconds and self.width)

    @property
    def is_video_recording(self) -> bool:
        """Whether it is a video that is read as timed lines. An animated picture is a page."""
        return self.is_video and self.kind is Kind.SOUND

    @property
    def has_sound(self) -> bool:
        return self.kind is Kind.SOUND and not self.is_silent

    @property
    def has_layout(self) -> bool:
        """Whether its text is read from pages, where a text file's is taken as it was typed."""
        return self.kind in (Kind.PICTURE, Kind.PDF)

    @property
    def is_office(self) -> bool:
        """Whether it is converted into blocks, and has no pages of its own to show."""
        return self.kind in (Kind.DOCX, Kind.OFFICE)

    def unless_only_page(self, place: float | None) -> float | None:
        """Return a page or a second in this file, or None for its only page."""
        is_only_page = self.kind is not Kind.SOUND and self.pages == place == 1
        return None if is_only_page else place


MessagePart = str | Attachment


@dataclass(frozen=True)
class Source:
    """An attachment, and where its bytes are."""

    path: Path
    attachment: Attachment
    password: str = field(default="", repr=False)  # never stored
    encoding: str = ""  # of a text file, if the user chose one
    ignores_layer: bool = False  # read a PDF from its pixels, whatever text it holds


class EncoderName(StrEnum):
    """What turned a picture or a sound into embeddings."""

    OTHER = ""  # a server, a VQGAN, or nothing
    LIBMTMD = "libmtmd"
    ONNX = "onnxruntime"


@dataclass(frozen=True)
class AttachmentUsage:
    """What a model received for one attachment."""

    sha256: str
    tokens: int = 0
    width: int = 0  # 0 when it got no pixels
    height: int = 0
    characters: int = 0  # how much of the attachment's words, from their start
    encoder: EncoderName = EncoderName.OTHER
    moments: tuple[float, ...] = ()  # the seconds of a video's frames


@dataclass(frozen=True)
class Passage:
    """A part of a long file, or of a collection's document, which it then names."""

    sha256: str
    place: float | None  # its page or its second
    text: str
    name: str = ""
    document_id: str = ""
    part: int = 0  # the index of its page, piece or segment in the document
    kind: Kind | None = None

    def to_json(self) -> dict[str, object]:
        found: dict[str, object] = {"sha256": self.sha256, "place": self.place, "text": self.text}
        if self.document_id:
            found |= {"name": self.name, "document_id": self.document_id}
        return found


@dataclass(frozen=True)
class CheckedNumber:
    """An amount, a date or a number in a reply, and where it stands in the files, if it does."""

    text: str  # as the reply has it
    found: Passage | None = None  # with the words around it
    as_printed: str = ""  # as those have it


@dataclass(frozen=True)
class ChatOptions:
    """How a chat's replies are generated. None stands for the model's own default."""

    system_prompt: str = ""
    temperature: float | None = None
    top_p: float | None = None
    top_k: int | None = None
    max_tokens: int | None = None
    thinking: bool = False
    presence_penalty: float | None = None
    collection_id: str = ""  # of the documents that the chat asks


@dataclass(frozen=True)
class Draft:
    text: str = ""
    attachments: tuple[Attachment, ...] = ()
    detail: Detail = Detail.AUTO
    draw: bool = False
    most_pixels: int = 0  # a limit on each picture at Full detail

    @property
    def is_empty(self) -> bool:
        return not (self.text or self.attachments)

    @property
    def parts(self) -> tuple[MessagePart, ...]:
        """The parts of the message that it makes: its files, and then its text."""
        return (*self.attachments, self.text) if self.text else self.attachments

    def followed_by(self, later: "Draft") -> "Draft":
        """Join two drafts, so that neither is lost."""
        if self.is_empty or later.is_empty:
            return later if self.is_empty else self
        text = "\n".join(filter(None, (self.text, later.text)))
        return replace(self, text=text, attachments=self.attachments + later.attachments)


@dataclass
class Chat:
    title: str
    id: str = field(default_factory=new_id)
    updated: float = field(default_factory=time.time)
    options: ChatOptions = field(default_factory=ChatOptions)
    pinned: bool = False


@dataclass
class Message:
    chat_id: str
    parent_id: str | None
    role: Role
    parts: tuple[MessagePart, ...] = ()  # in the order shown; two texts are never neighbours
    detail: Detail = Detail.AUTO
    id: str = field(default_factory=new_id)
    created: float = field(default_factory=time.time)
    draw: bool = False  # the user asked for a picture
    most_pixels: int = 0  # a limit on each picture at Full detail
    is_spoken: bool = False  # in a conversation aloud, so its answer should be short
    # The rest describes replies.
    ending: Ending = Ending.DONE
    thinking: str = ""
    model: str = ""
    model_id: str = ""  # "" in a reply from before format 6
    context_share: float = 0  # how full the model's context was at its end; 0 if unknown
    is_edited: bool = False  # the user reworded it
    notices: tuple[Problem, ...] = ()
    given: tuple[AttachmentUsage, ...] = ()
    passages: tuple[Passage, ...] = ()  # what it was given of files too long for it
    heard: str | None = None  # what its voice had said when that was stopped
    numbers: tuple[CheckedNumber, ...] = ()
    first_remembered_id: str | None = None  # set when older messages did not fit the model
    tokens: int = 0
    tokens_per_s: float = 0

    @property
    def text(self) -> str:
        """Its words, without its files."""
        return "".join(part for part in self.parts if isinstance(part, str))

    @property
    def attachments(self) -> tuple[Attachment, ...]:
        return tuple(part for part in self.parts if isinstance(part, Attachment))

    @property
    def placed_attachments(self) -> list[tuple[int, Attachment]]:
        """Each file, after the number of characters of `text` that come before it."""
        placed, offset = [], 0
        for part in self.parts:
            if isinstance(part, str):
                offset += len(part)
            else:
                placed.append((offset, part))
        return placed

    def add(self, part: MessagePart) -> None:
        """Append a file, or more text."""
        if isinstance(part, str) and self.parts and isinstance(last := self.parts[-1], str):
            self.parts = (*self.parts[:-1], last + part)
        elif part:
            self.parts += (part,)


def interleaved(text: str, placed: Iterable[tuple[int, Attachment]]) -> tuple[MessagePart, ...]:
    """Make a message's parts from its text and its `placed_attachments`."""
    parts: list[MessagePart] = []
    start = 0
    for offset, file in placed:
        parts += (text[start:offset], file)
        start = max(start, offset)
    return tuple(filter(None, (*parts, text[start:])))
