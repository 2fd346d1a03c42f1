"""Files that are words already: plain text, Markdown and Word."""

import re
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

import charset_normalizer

from showtell.errors import UserError
from showtell.messages import Kind

_BODY = "word/document.xml"
_EXTRA_PARTS = re.compile(r"word/(footnotes|endnotes|header\d*|footer\d*)\.xml")
_SPACES = {"tab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}


def docx_size(path: Path) -> int:
    """The unpacked size of a Word file's text, or 0 for any other file."""
    try:
        with zipfile.ZipFile(path) as archive:
            archive.getinfo(_BODY)
            return sum(part.file_size for part in archive.infolist() if ".xml" in part.filename)
    except (zipfile.BadZipFile, KeyError):
        return 0


def is_text(path: Path) -> bool:
    with path.open("rb") as file:
        return not charset_normalizer.is_binary(file.read(1 << 20), enable_fallback=True)


def load(path: Path, name: str, kind: Kind) -> str:
    if kind is Kind.DOCX:
        return _docx_text(path, name)
    best = charset_normalizer.from_path(path).best()
    if best is None:
        raise UserError(f"“{name}” is not readable text; save it as UTF-8 and try again.")
    return "\n".join(str(best).splitlines())


def _docx_text(path: Path, name: str) -> str:
    """From the XML, as python-docx skips text boxes, form fields, tracked insertions and notes."""
    try:
        with zipfile.ZipFile(path) as archive:
            extras = filter(_EXTRA_PARTS.fullmatch, sorted(archive.namelist()))
            roots = [ElementTree.fromstring(archive.read(part)) for part in (_BODY, *extras)]
            return "\n\n".join(block for root in roots for block in _blocks(root) if block.strip())
    except (zipfile.BadZipFile, zlib.error, ElementTree.ParseError, RecursionError) as error:
        raise UserError(f"“{name}” is damaged; save it again from Word.") from error


def _tag(element: ElementTree.Element) -> str:
    return element.tag.rpartition("}")[2]


def _found(parent: ElementTree.Element, *tags: str) -> Iterator[ElementTree.Element]:
    """The outermost elements with these tags, less properties and duplicates."""
    for child in parent:
        if _tag(child) in tags:
            yield child
        elif _tag(child) not in ("pPr", "Fallback", "moveFrom"):
            yield from _found(child, *tags)


def _blocks(parent: ElementTree.Element) -> Iterator[str]:
    for block in _found(parent, "p", "tbl"):
        if _tag(block) == "p":
            runs = _found(block, "t", "p", *_SPACES)
            yield "".join(_SPACES.get(_tag(run)) or run.text or _boxed(run) for run in runs)
        else:
            rows = (
                [" ".join(_blocks(cell)) for cell in _found(row, "tc")]
                for row in _found(block, "tr")
            )
            yield "\n".join("\t".join(" ".join(cell.split()) for cell in row) for row in rows)


def _boxed(paragraph: ElementTree.Element) -> str:
    """A text box's paragraph, which lies inside another."""
    words = "".join(run.text or "" for run in _found(paragraph, "t"))
    return f"{words}\n" if words else ""
