"""The lines of a PDF's text layer, placed as the fast reader would place them."""

import itertools
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator

from showtell.media.pdf import Glyph
from showtell.ocr.lines import Line, Placed, runs_right_to_left, split_at_gaps
from showtell.ocr.page import Box, around

# Ligatures and Arabic presentation forms, which nobody types or searches for.
_SHAPED = re.compile("[\ufb00-\ufdff\ufe70-\ufefc]+")
# Devanagari's short i is drawn before the consonants that it follows.
_DRAWN_FIRST = re.compile("\u093f((?:[\u0915-\u0939]\u093c?\u094d)*[\u0915-\u0939]\u093c?)")


def is_garbled(glyphs: list[Glyph]) -> bool:
    """A font with no map to Unicode gives control codes and private characters."""
    printed = [glyph.text for glyph in glyphs if not glyph.text.isspace()]
    senseless = sum(c == "\ufffd" or unicodedata.category(c) in ("Cc", "Co", "Cn") for c in printed)
    return senseless > 0.08 * len(printed)


def lines(glyphs: list[Glyph], size: tuple[float, float]) -> tuple[list[Line], int]:
    """The lines, and the counter-clockwise turn that sets them upright."""
    turn = _turn(glyphs, size)
    visual_order = any(
        a.text.isspace() and b.text == "\u093f" for a, b in itertools.pairwise(glyphs)
    )
    words = [_placed(group, turn, size, visual_order) for group in _words(glyphs, turn, size)]
    rows: list[list[Placed]] = []
    for word in (word for word in words if word.text):
        before = rows[-1][-1] if rows else None
        if before and before.top < (word.top + word.bottom) / 2 < before.bottom:
            rows[-1].append(word)
        else:
            rows.append([word])
    return [line for row in rows for line in split_at_gaps(_in_reading_order(row))], turn


def _upright(box: Box, turn: int, size: tuple[float, float]) -> Box:
    left, top, right, bottom = (
        box[0] * size[0],
        box[1] * size[1],
        box[2] * size[0],
        box[3] * size[1],
    )
    for _ in range(turn // 90):
        left, top, right, bottom = top, -right, bottom, -left
    return left, top, right, bottom


def _turn(glyphs: list[Glyph], size: tuple[float, float]) -> int:
    votes = Counter({0: 1})
    for a, b in itertools.pairwise(glyphs):
        if a.text.isalnum() and b.text.isalnum():
            across, down = (b.box[0] - a.box[0]) * size[0], (b.box[1] - a.box[1]) * size[1]
            if runs_right_to_left(a.text):
                across, down = abs(across), -down
            if abs(across) >= abs(down):
                votes[0 if across >= 0 else 180] += 1
            else:
                votes[90 if down > 0 else 270] += 1
    return votes.most_common(1)[0][0]


def _words(glyphs: list[Glyph], turn: int, size: tuple[float, float]) -> Iterator[list[Glyph]]:
    word: list[Glyph] = []
    for glyph in glyphs:
        on_page = (
            glyph.box[2] >= 0 and glyph.box[0] <= 1 and glyph.box[3] >= 0 and glyph.box[1] <= 1
        )
        skipped = glyph.text.isspace() or not on_page
        if word and (skipped or _apart(*(_upright(g.box, turn, size) for g in (word[-1], glyph)))):
            yield word
            word = []
        if not skipped:
            word.append(glyph)
    if word:
        yield word


def _apart(a: Box, b: Box) -> bool:
    """PDFium puts no break after a hyphen that ends a line."""
    gap = max(b[0] - a[2], a[0] - b[2], b[1] - a[3], a[1] - b[3])
    return gap > 0.6 * max(a[3] - a[1], b[3] - b[1], a[2] - a[0], b[2] - b[0])


def _placed(
    glyphs: list[Glyph], turn: int, size: tuple[float, float], visual_order: bool
) -> Placed:
    box = around(glyph.box for glyph in glyphs)
    # Characters outside the first plane come as two halves.
    text = "".join(glyph.text for glyph in glyphs).encode("utf-16", "surrogatepass")
    word = text.decode("utf-16", "replace")
    word = "".join(c for c in word if unicodedata.category(c) != "Cc")
    letters = [glyph for glyph in glyphs if runs_right_to_left(glyph.text)]
    if len(letters) > 1 and _upright(letters[0].box, turn, size) < _upright(
        letters[-1].box, turn, size
    ):
        word = re.sub(r"[0-9A-Za-z]+", lambda run: run[0][::-1], word[::-1])
    word = _SHAPED.sub(lambda run: unicodedata.normalize("NFKC", run[0]), word)
    if visual_order:
        word = _DRAWN_FIRST.sub("\\1\u093f", word)
    return Placed(word, *_upright(box, turn, size), box, in_layer=True)


def _in_reading_order(row: list[Placed]) -> list[Placed]:
    """Files store right-to-left words in either order, so their places decide."""
    backwards = runs_right_to_left("".join(word.text for word in row))
    ordered = sorted(row, key=lambda word: word.left, reverse=backwards)

    def against_the_line(word: Placed) -> bool:
        return any(map(str.isalpha, word.text)) and runs_right_to_left(word.text) != backwards

    runs = ((against, list(run)) for against, run in itertools.groupby(ordered, against_the_line))
    return [word for against, run in runs for word in (reversed(run) if against else run)]


def beside(line: Line, turn: int, size: tuple[float, float]) -> Line:
    """A line that the fast reader found, moved into the layer's coordinates."""
    return Line(
        tuple(Placed(w.text, *_upright(w.box, turn, size), w.box, w.confidence) for w in line.words)
    )
