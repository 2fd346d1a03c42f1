"""Files that are words already: plain text, Markdown and Word."""

import zipfile
from pathlib import Path

import charset_normalizer

from showtell.errors import UserError
from showtell.messages import Kind


def docx_size(path: Path) -> int:
    """The unpacked size of a Word file's text, or 0 for any other file."""
    try:
        with zipfile.ZipFile(path) as archive:
            archive.getinfo("word/document.xml")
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
    import docx
    from docx.table import Table

    try:
        blocks = [
            "\n".join("\t".join(cell.text for cell in row.cells) for row in block.rows)
            if isinstance(block, Table)
            else block.text
            for block in docx.Document(str(path)).iter_inner_content()
        ]
    except Exception as error:  # zip, XML and schema errors share no base class
        raise UserError(f"“{name}” is damaged; save it again from Word.") from error
    return "\n\n".join(block for block in blocks if block.strip())
