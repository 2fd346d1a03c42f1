"""A PDF whose pages are untouched, with hidden text laid over their words."""

import contextlib
import io
import itertools
import zlib
from collections.abc import Sequence

import pikepdf
from pikepdf import Dictionary, Matrix, Name, Pdf

from showtell.errors import UserError
from showtell.media import pictures
from showtell.messages import Kind, Source
from showtell.ocr.lines import runs_right_to_left
from showtell.ocr.page import Page, Word

PICTURE_DPI = 200
_CODES = 255  # a simple font's room


def build(readings: Sequence[tuple[Source, Sequence[Page]]]) -> bytes:
    output = io.BytesIO()
    with contextlib.ExitStack() as opened:
        documents = []
        for source, pages in readings:
            document = opened.enter_context(_as_pdf(source))
            fonts = _Fonts(document)
            for page in pages:
                _add_text(document, document.pages[page.number - 1], page, fonts)
            fonts.finish()
            documents.append(document)
        for other in documents[1:]:
            documents[0].add_pages_from(other)
        # A locked PDF stays locked.
        documents[0].save(output, encryption=documents[0].is_encrypted or None)
    return output.getvalue()


def _as_pdf(source: Source) -> Pdf:
    file = source.attachment
    if file.kind is Kind.PDF:
        try:
            return Pdf.open(source.path, password=source.password)
        except pikepdf.PdfError as error:
            raise UserError(f"“{file.name}” is too damaged to copy; export it as text.") from error
    if file.kind is not Kind.PICTURE:
        raise UserError(f"“{file.name}” is text already; export it in another format.")
    document = Pdf.new()
    for index in range(file.pages):
        image = pictures.load(source.path, file.name, index)
        scale = min(max(72 / PICTURE_DPI, 3 / min(image.size)), 14_400 / max(image.size))
        width, height = image.width * scale, image.height * scale
        page = document.add_blank_page(page_size=(max(width, 3), max(height, 3)))
        pixels = document.make_stream(
            zlib.compress(image.tobytes(), 3),
            Type=Name.XObject,
            Subtype=Name.Image,
            Width=image.width,
            Height=image.height,
            ColorSpace=Name.DeviceRGB,
            BitsPerComponent=8,
            Filter=Name.FlateDecode,
        )
        name = page.add_resource(pixels, Name.XObject, Name.Scan)
        page.contents_add(f"q {width:.3f} 0 0 {height:.3f} 0 0 cm {name} Do Q".encode())
    return document


class _Fonts:
    """Fonts with empty glyphs and a map to Unicode, so that no script is lost."""

    def __init__(self, document: Pdf) -> None:
        self._document = document
        self._codes = {" ": 0}
        self.fonts: list[pikepdf.Object] = []

    def code(self, character: str) -> tuple[int, int]:
        font, code = divmod(self._codes.setdefault(character, len(self._codes)), _CODES)
        if font == len(self.fonts):
            self.fonts.append(self._document.make_indirect(self._font()))
        return font, code + 1

    def finish(self) -> None:
        characters = list(self._codes)
        for at, font in enumerate(self.fonts):
            pairs = "".join(
                f"1 beginbfchar <{code:02x}> <{character.encode('utf-16-be').hex()}> endbfchar\n"
                for code, character in enumerate(characters[at * _CODES :][:_CODES], 1)
            )
            font.ToUnicode = self._document.make_stream(
                "/CIDInit /ProcSet findresource begin 12 dict begin begincmap\n"
                "/CMapName /Hidden def /CMapType 2 def\n"
                f"1 begincodespacerange <00> <ff> endcodespacerange\n{pairs}"
                "endcmap CMapName currentdict /CMap defineresource pop end end".encode()
            )

    def _font(self) -> Dictionary:
        # The very first code is the space: narrow, so that it stays out of the next word.
        first = Name.blank if self.fonts else Name.space
        return Dictionary(
            Type=Name.Font,
            Subtype=Name.Type3,
            FontBBox=[0, -200, 500, 800],
            FontMatrix=[0.001, 0, 0, 0.001, 0, 0],
            CharProcs=Dictionary(
                blank=self._document.make_stream(b"500 0 0 -200 500 800 d1"),
                space=self._document.make_stream(b"100 0 0 -200 100 800 d1"),
            ),
            Encoding=Dictionary(
                Type=Name.Encoding, Differences=[1, first, *[Name.blank] * (_CODES - 1)]
            ),
            FirstChar=1,
            LastChar=_CODES,
            Widths=[500 if self.fonts else 100] + [500] * (_CODES - 1),
        )


def _add_text(document: Pdf, target: pikepdf.Page, page: Page, fonts: _Fonts) -> None:
    words = [word for word in page.words if word.text and not word.in_layer]
    if not words:
        return
    to_page = _from_shares(target)
    commands = []
    for word in words:
        commands.append(f"{(_over(word, page.turn) @ to_page).encode().decode()} Tm")
        # Readers expect characters in the order in which they stand on the page.
        drawn = word.text[::-1] if runs_right_to_left(word.text) else word.text
        spaced = page.text[word.end : word.end + 1].isspace()
        coded = map(fonts.code, drawn + " " * spaced)
        for font, run in itertools.groupby(coded, lambda pair: pair[0]):
            codes = bytes(code for _, code in run)
            commands.append(f"/ShowtellHidden{font} 1 Tf <{codes.hex()}> Tj")
    for at, resource in enumerate(fonts.fonts):
        target.add_resource(resource, Name.Font, Name(f"/ShowtellHidden{at}"))
    # The page's own drawing may leave the coordinates changed.
    target.contents_add(b"q\n", prepend=True)
    target.contents_add(("\nQ q BT 3 Tr\n" + "\n".join(commands) + "\nET Q").encode())


def _quarter_turns(count: int) -> Matrix:
    """Turns the unit square clockwise, where y points down."""
    matrix = Matrix()
    for _ in range(count % 4):
        matrix = matrix @ Matrix(0, 1, -1, 0, 1, 0)
    return matrix


def _over(word: Word, turn: int) -> Matrix:
    """From text space to the word's box, in shares of the page as shown."""
    left, top, right, bottom = word.box
    to_unit_square = Matrix(2 / len(word.text), 0, 0, -1, 0, 0.8)
    to_box = Matrix(max(right - left, 1e-4), 0, 0, max(bottom - top, 1e-4), left, top)
    return to_unit_square @ _quarter_turns(turn // 90) @ to_box


def _from_shares(page: pikepdf.Page) -> Matrix:
    shown = pikepdf.Rectangle(page.cropbox) & pikepdf.Rectangle(page.mediabox)
    unturned = _quarter_turns(-page.rotation // 90)
    return unturned @ Matrix(shown.width, 0, 0, -shown.height, shown.llx, shown.ury)
