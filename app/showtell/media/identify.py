"""Decides what a file is from its content, whatever its name says."""

import hashlib
import re
import stat
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from showtell.errors import UserError
from showtell.media import limits, pictures
from showtell.messages import Attachment, Kind
from showtell.wording import size_words


def identify(path: Path, name: str = "", password: str = "") -> Attachment:
    """Describe a file from its headers. `name` is what the user calls it."""
    name = _printable(name or path.name or str(path))
    found = _describe(path, name, _checked_size(path, name), password)
    if found.pages > limits.PAGES:
        raise UserError(
            f"“{name}” has {found.pages:,} pages, over the limit of {limits.PAGES:,}; split it up."
        )
    with path.open("rb") as file:
        return replace(found, sha256=hashlib.file_digest(file, "sha256").hexdigest())


def expanded(chosen: Iterable[Path]) -> list[Path]:
    """Each folder gives way to the files in it, at any depth, less the hidden ones."""
    files = []
    for path in chosen:
        if not path.is_dir():
            files.append(path)
            continue
        inside = [
            file
            for file in path.rglob("*")
            if file.is_file()
            and file.name not in ("Thumbs.db", "desktop.ini")
            and not any(part.startswith(".") for part in file.relative_to(path).parts)
        ]
        if not inside:
            raise UserError(f"The folder “{path.name}” holds no files; choose another.")
        # "page 2" before "page 10".
        files += sorted(
            inside, key=lambda f: re.sub(r"\d+", lambda n: n[0].zfill(20), str(f).lower())
        )
    return files


def _printable(name: str) -> str:
    return name.encode(errors="replace").decode()


def _checked_size(path: Path, name: str) -> int:
    try:
        status = path.stat()
    except FileNotFoundError:
        raise UserError(f"“{name}” was not found; check where it is and try again.") from None
    if not stat.S_ISREG(status.st_mode):
        raise UserError(f"“{name}” is a folder or a device; choose a file instead.")
    if status.st_size == 0:
        raise UserError(f"“{name}” is empty; save or download it again.")
    _require_under(status.st_size, limits.FILE_BYTES, name)
    return status.st_size


def _require_under(size: int, limit: int, name: str) -> None:
    if size > limit:
        raise UserError(
            f"“{name}” is {size_words(size)}, over the limit of {size_words(limit)}; "
            "use a smaller copy."
        )


def _describe(path: Path, name: str, size: int, password: str) -> Attachment:
    # Each decoder is imported only once the file may need it.
    try:
        picture = pictures.describe(path, name)
    except UserError:
        from showtell.media import texts

        if not texts.is_text(path):  # a note may well begin with "BM" or "P1"
            raise
        picture = None
    if picture:
        _require_under(size, limits.DOCUMENT_BYTES, name)
        return picture

    from showtell.media import pdf

    if pdf.is_pdf(path):
        _require_under(size, limits.DOCUMENT_BYTES, name)
        with pdf.Pdf(path, name, password) as document:
            width, height = document.size(0)
            return Attachment("", name, Kind.PDF, round(width), round(height), document.pages)

    from showtell.media import sound, texts

    if unpacked := texts.docx_size(path):
        _require_under(unpacked, limits.TEXT_BYTES, name)
        return Attachment("", name, Kind.DOCX)
    if recording := sound.describe(path, name):
        return recording
    if texts.is_text(path):
        _require_under(size, limits.TEXT_BYTES, name)
        return Attachment("", name, Kind.TEXT)
    raise UserError(
        f"“{name}” is damaged or of a kind that Showtell cannot open; "
        "use a picture, a PDF, a recording, or a text or Word file."
    )
