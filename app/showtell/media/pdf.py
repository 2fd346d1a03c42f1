"""PDF pages as pixels, and the words of their text layer."""

import math
import re
import struct
import threading
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import pypdfium2 as pdfium
from PIL import Image
from pypdfium2 import raw

from showtell.errors import PasswordNeeded, UserError

# PDFium is not thread-safe, even across documents.
_LANE = threading.RLock()
_UNITS = 100_000  # PDFium maps to whole device pixels, so the device is made very fine


@dataclass(frozen=True)
class Glyph:
    """A character of the text layer. Its box is in shares of the page as shown."""

    text: str
    box: tuple[float, float, float, float]
    turn: int  # degrees counter-clockwise that would set it upright


def is_pdf(path: Path) -> bool:
    with path.open("rb") as file:
        # Readers accept a header after some junk, but a note about PDFs is still a note.
        return bool(re.search(rb"\A\s*%PDF-|%PDF-\d\.\d\s*[\r\n]", file.read(1024)))


class Pdf:
    def __init__(self, path: Path, name: str, password: str = "") -> None:
        self._name = name
        with _LANE:
            try:
                self._document = pdfium.PdfDocument(path, password=password or None)
            except pdfium.PdfiumError as error:
                if error.err_code != raw.FPDF_ERR_PASSWORD:
                    raise self._damaged() from error
                if not password:
                    raise PasswordNeeded(f"“{name}” is locked; give its password.") from None
                raise PasswordNeeded(
                    f"That password does not open “{name}”; check it and try again."
                ) from None
            self._document.init_forms()  # or filled-in fields would render empty
            self.pages = len(self._document)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        with _LANE:
            self._document.close()

    def size(self, index: int) -> tuple[float, float]:
        """In points, as shown."""
        with _LANE:
            try:
                width, height = self._document.get_page_size(index)
            except pdfium.PdfiumError as error:
                raise self._damaged() from error
            return width, height

    def render(self, index: int, longest: int) -> Image.Image:
        with _LANE:
            page = self._page(index)
            try:
                bitmap = page.render(scale=longest / max(page.get_size()))
                image: Image.Image = bitmap.to_pil().convert("RGB")
                bitmap.close()
                return image
            finally:
                page.close()

    def glyphs(self, index: int) -> list[Glyph]:
        """Without the spaces that PDFium guesses, which it gets wrong on a turned page."""
        with _LANE:
            page = self._page(index)
            try:
                layer, matrix, rotation = page.get_textpage(), raw.FS_MATRIX(), page.get_rotation()
                to_device = pdfium.PdfPosConv(page, (0, 0, _UNITS, _UNITS, 0)).to_bitmap
                found = []
                for at, text in _characters(layer):
                    left, bottom, right, top = layer.get_charbox(at, loose=True)
                    xs, ys = zip(to_device(left, top), to_device(right, bottom), strict=True)
                    box = (min(xs) / _UNITS, min(ys) / _UNITS, max(xs) / _UNITS, max(ys) / _UNITS)
                    raw.FPDFText_GetMatrix(layer, at, matrix)
                    quarter_turns = round(math.atan2(matrix.b, matrix.a) / (math.pi / 2))
                    found.append(Glyph(text, box, (rotation - 90 * quarter_turns) % 360))
                return found
            finally:
                page.close()

    def has_more_than_text(self, index: int) -> bool:
        """Whether pictures, drawings or form fields might hold words that the layer lacks."""
        with _LANE:
            page = self._page(index)
            try:
                drawings = 0
                for item in page.get_objects():
                    drawings += item.type == raw.FPDF_PAGEOBJ_PATH
                    if item.type == raw.FPDF_PAGEOBJ_IMAGE or drawings > 40:
                        return True
                return bool(raw.FPDFPage_GetAnnotCount(page))
            finally:
                page.close()

    def _page(self, index: int) -> pdfium.PdfPage:
        try:
            return self._document[index]
        except pdfium.PdfiumError as error:
            raise self._damaged() from error

    def _damaged(self) -> UserError:
        return UserError(f"“{self._name}” is damaged or cut short; save or download it again.")


def _characters(layer: pdfium.PdfTextPage) -> Iterator[tuple[int, str]]:
    halves = []
    for at in range(layer.count_chars()):
        code = raw.FPDFText_GetUnicode(layer, at)
        if raw.FPDFText_IsHyphen(layer, at) == 1:
            yield at, "-"
        elif 0xD800 <= code < 0xE000:
            # Characters beyond the first plane come in halves, reversed in right-to-left text.
            halves.append(code)
            if len(halves) == 2:
                yield at, struct.pack("<2H", *sorted(halves)).decode("utf-16-le", "replace")
                halves = []
        elif raw.FPDFText_IsGenerated(layer, at) != 1:
            yield at, chr(code) if 0 < code < 0x110000 else "\ufffd"
