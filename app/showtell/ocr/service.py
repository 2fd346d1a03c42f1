"""The fast reader's child process: it reads pages and regions, and detects text for Auto detail."""

import difflib
import math
import re
from collections import Counter
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from showtell.core import heap, paths
from showtell.core.blocks import text_of
from showtell.core.codes import Code
from showtell.core.jobs import Job
from showtell.core.messages import Kind, Source
from showtell.core.page import Box, Mark, Page, Status, Word, around
from showtell.core.phrases import NO_PROBLEM, problem
from showtell.media import pages, pictures
from showtell.media.pdf import Pdf
from showtell.ocr import layer, layout
from showtell.ocr.detector import sides
from showtell.ocr.fast import FastReader, Scan, with_contrast
from showtell.ocr.lines import Line
from showtell.ocr.upright import UprightPage

PDF_DPI = 220
PDF_LONGEST = 5000
PAGES_AN_OPENING = 16  # PDFium keeps the bytes of every scan that it has drawn
PICTURE_PIXELS = 30_000_000
MARK_BELOW_CONFIDENCE = 0.75
MOST_HIDDEN_ERRORS = 0.03  # the share of wrong words at which a scan's own text is not used
HAS_TEXT_SIDE = 1024  # enough to notice 8 pt print in a photo of a whole page
SCREEN_SIDE = 2560  # the longest side at which a video's frame is read
REGION_MEGABYTES = 160  # what the detector takes for a usual region of the screen
HAS_TEXT_LENGTH = 25  # in line heights: about a sentence
UNREADABLE = problem(
    Code.TEXT_UNCERTAIN,
    "Part of it is in a script, a hand or a blur that the fast reader cannot read; "
    "try the model reader.",
)


class PageReader:
    """The object in the child process. Its public methods are called by name."""

    def __init__(self) -> None:
        self._open: tuple[Source, Pdf] | None = None

    @cached_property
    def _fast(self) -> FastReader:
        return FastReader()

    @heap.reused_then_trimmed()
    def page(self, source: Source, index: int, job: Job) -> Page:
        """Read one page: from its text layer where that is sound, and otherwise by OCR."""
        if index % PAGES_AN_OPENING == 0:
            self._close_pdf()
        image = self._image(source, index)
        scan = partial(self._fast.scan, image, job)
        if source.attachment.kind is not Kind.PDF or source.ignores_layer:
            return _page(index, scan(), "fast")
        document = self._pdf(source)
        glyphs = document.glyphs(index)
        lines, turn = ([], 0) if layer.is_garbled(glyphs) else layer.lines(glyphs, image.size)
        is_scan = sum(glyph.is_hidden for glyph in glyphs) > len(glyphs) / 2
        is_scan = is_scan or document.has_text_under_a_scan(index)
        matches = self._is_as_good_as_ocr if is_scan else self._matches_pixels
        if not lines or not matches(lines, turn, image, job):
            return _page(index, scan(), "fast")
        layered = Scan(lines, UprightPage.turned(image, turn), turn)
        if document.has_more_than_text(index):
            known = [word.box for line in lines for word in line.words]
            more = scan(known)
            new = [line for line in more.lines if not _repeats(line, known)]
            if new or more.missed:
                placed = [layer.beside(line, turn, image.size) for line in new]
                both = replace(layered, lines=lines + placed, missed=more.missed, flag=more.flag)
                return _page(index, both, "both")
        return _page(index, layered, "layer")

    @heap.reused_then_trimmed()
    def region(self, source: Source, index: int, box: Box, job: Job) -> str:
        """Read the text inside a box of one page."""
        crop = pages.crop(self._image(source, index), box)
        return _page(index, self._fast.scan(crop, job), "fast").text

    def pixels(self, image: Image.Image, job: Job) -> Page:
        """Read a picture that is in no file. The caller trims the heap once it has the result."""
        heap.reuse()
        return _page(0, self._fast.scan(image, job), "fast")

    def trim_heap(self, job: Job) -> None:
        heap.trim()

    def warm_up(self, job: Job) -> None:
        """Get ready for `pixels`. The networks' first run takes longer than any later one."""
        if "_fast" not in vars(self):
            with Image.open(paths.bundled("resources/proof-page.png")) as page:
                self.pixels(page.convert("RGB").crop((0, 0, page.width, page.height // 5)), job)
        heap.prefault(REGION_MEGABYTES)

    def save_region(
        self, source: Source, index: int, box: Box, turn: int, scale: float, path: Path, job: Job
    ) -> None:
        """Save a part of a page as an upright picture, for a model.

        `scale` is the height wanted for the whole page, or 0 to keep its size.
        """
        image = self._image(source, index)
        crop = pages.crop(image, box).rotate(turn, expand=True)
        if scale:
            factor = min(scale / (image.width if turn % 180 else image.height), 3)
            size = (max(1, round(crop.width * factor)), max(1, round(crop.height * factor)))
            crop = crop.resize(size, Image.Resampling.LANCZOS)
        crop.save(path, compress_level=1)

    @heap.reused_then_trimmed()
    def has_text(self, source: Source, job: Job) -> bool:
        """Whether a picture holds writing that a model would miss at Quick detail."""
        image = pictures.load(source.path, source.attachment.name, longest=HAS_TEXT_SIDE)
        return self._has_text(image, job)

    @heap.reused_then_trimmed()
    def screen(self, source: Source, seconds: float, job: Job) -> str:
        """Read the text that a video shows at one moment, if it is surely text."""
        from showtell.media import video

        image = video.frame(source.path, source.attachment.name, seconds, SCREEN_SIDE)
        if not self._has_text(ImageOps.contain(image, (HAS_TEXT_SIDE, HAS_TEXT_SIDE)), job):
            return ""
        page = _page(0, self._fast.scan(image, job), "fast")
        return page.text if 2 * len(page.marks) < len(page.words) else ""

    def _has_text(self, image: Image.Image, job: Job) -> bool:
        steps = np.diff(np.asarray(image.convert("L"), np.int16), axis=1, prepend=0)
        # Scans and screenshots are mostly flat colour, and their print may be too small to detect.
        if (np.abs(steps) <= 1).mean() > 0.8:
            return True
        lines = map(
            sides, self._fast.detector.find_at_scale(with_contrast(np.asarray(image)), 1, job)
        )
        return (
            sum(length / height for length, height in lines if length > 2.5 * height)
            > HAS_TEXT_LENGTH
        )

    def _matches_pixels(self, lines: list[Line], turn: int, image: Image.Image, job: Job) -> bool:
        """Whether a few lines of the text layer agree with OCR of the same places.

        A faulty font map can give letters that are valid, but not the ones on the page.
        """
        samples = [Line(line.words[:4]) for line in _latin_sample(lines, 4)]
        likeness = [
            difflib.SequenceMatcher(None, stored, seen).ratio()
            for stored, seen in self._beside_ocr(samples, turn, image, job)
        ]
        return not likeness or float(np.median(likeness)) > 0.6

    def _is_as_good_as_ocr(
        self, lines: list[Line], turn: int, image: Image.Image, job: Job
    ) -> bool:
        """Whether a scan's hidden text has nearly every word that OCR is sure of, in a sample."""
        pairs = self._beside_ocr(_latin_sample(lines, 10), turn, image, job)
        stored, seen = (
            Counter(re.findall(r"\w+", " ".join(p[at] for p in pairs))) for at in (0, 1)
        )
        return (seen - stored).total() <= MOST_HIDDEN_ERRORS * seen.total()

    def _beside_ocr(
        self, lines: list[Line], turn: int, image: Image.Image, job: Job
    ) -> list[tuple[str, str]]:
        """Pair each line's text with OCR of its place, in lower case, where OCR is sure."""
        boxes = [around(word.box for word in line.words) for line in lines]
        recognised = self._fast.read_boxes(image, boxes, turn, job)
        pairs = zip(lines, recognised, strict=True)
        return [(line.text.lower(), seen.lower()) for line, seen in pairs if seen]

    def _image(self, source: Source, index: int) -> Image.Image:
        file = source.attachment
        if file.kind is Kind.PDF:
            document = self._pdf(source)
            width, height = document.size(index)
            wanted = max(max(width, height) * PDF_DPI / 72, 2000)
            # A till roll may be far longer than any page.
            most = PDF_LONGEST * max(1, (max(width, height) / min(width, height) / 2) ** 0.5)
            return document.render(index, round(min(wanted, most)))
        shrink = (PICTURE_PIXELS / (file.width * file.height)) ** 0.5
        longest = round(max(file.width, file.height) * shrink) if shrink < 1 else None
        return pictures.load(source.path, file.name, index, longest)

    def _pdf(self, source: Source) -> Pdf:
        """Return the PDF, kept open between pages: the more pages, the longer it takes to open."""
        if self._open is None or self._open[0] != source:
            self._close_pdf()
            self._open = (source, Pdf(source.path, source.attachment.name, source.password))
        return self._open[1]

    def _close_pdf(self) -> None:
        if self._open:
            self._open[1].close()
        self._open = None


def _latin_sample(lines: list[Line], count: int) -> list[Line]:
    """Choose level lines in Latin letters, from all over the page."""
    latin = [
        line
        for line in lines
        if len(line.text) > 10
        and not line.slant
        and max(filter(str.isalpha, line.text), default="") < "\u0250"
    ]
    return latin[:: max(1, len(latin) // count)][:count]


def _repeats(line: Line, known: list[Box]) -> bool:
    """Whether OCR has read a word of the text layer again, as it does a very short one."""
    left, top, right, bottom = line.words[0].box
    x, y = (left + right) / 2, (top + bottom) / 2
    return len(line.text) < 4 and any(b[0] < x < b[2] and b[1] < y < b[3] for b in known)


def _nearest(words: tuple[Word, ...], box: Box) -> Word:
    return min(words, key=lambda word: math.dist(word.box, box))


def _page(index: int, scan: Scan, source: str) -> Page:
    blocks, words = layout.compose(scan.lines, scan.page)
    text = text_of(blocks)
    marks = tuple(
        Mark(w.start, w.end, w.text) for w in words if w.confidence < MARK_BELOW_CONFIDENCE
    )
    gaps = {_nearest(words, box).end for box in scan.missed if words}
    marks = tuple(sorted((*marks, *(Mark(at, at, "") for at in gaps)), key=lambda mark: mark.start))
    page = Page(index + 1, Status.READ if text else Status.BLANK, text, words, marks, source=source)
    if flag := scan.flag or (UNREADABLE if scan.unread > 0.25 else NO_PROBLEM):
        page = replace(page, status=Status.READ if text else Status.FAILED, flag=flag)
    return replace(page, turn=scan.turn, blocks=blocks)
