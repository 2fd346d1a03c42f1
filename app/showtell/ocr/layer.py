"""The lines of a PDF's text layer, placed as the fast reader would place them.

Files store characters in any order and often with no spaces, so their places decide both.
"""

import bisect
import itertools
import re
import statistics
import unicodedata
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from showtell.media.pdf import Glyph
from showtell.ocr.lines import Line, Placed, runs_right_to_left, split_at_gaps
from showtell.ocr.page import Box, around

Size = tuple[float, float]
# Shares of a line's height: the narrowest space, and the widest spacing of letters.
WORD_GAP, LETTER_GAP = 0.11, 0.35
# Ligatures and Arabic presentation forms, which nobody types or searches for.
_SHAPED = re.compile("[\ufb00-\ufdff\ufe70-\ufefc]+")
# Devanagari's short i is drawn before the consonants that it follows.
_DRAWN_FIRST = re.compile("\u093f((?:[\u0915-\u0939]\u093c?\u094d)*[\u0915-\u0939]\u093c?)")
_MISPLACED_I = re.compile("(?<![\u0915-\u0939\u093c\u0958-\u095f])\u093f")
_LEFT_TO_RIGHT_RUN = re.compile(r"[A-Za-z\d](?:[A-Za-z\d.,:/@%-]*[A-Za-z\d])?")


def is_garbled(glyphs: list[Glyph]) -> bool:
    """A font with no map to Unicode gives control codes and private characters."""
    printed = [glyph.text for glyph in glyphs if not glyph.text.isspace()]
    senseless = sum(c == "\ufffd" or unicodedata.category(c) in ("Cc", "Co", "Cn") for c in printed)
    return senseless > 0.08 * len(printed)


def lines(glyphs: list[Glyph], size: Size) -> tuple[list[Line], int]:
    """The lines, and the counter-clockwise turn that sets them upright."""
    shown = [
        g for g in glyphs if g.box[2] >= 0 and g.box[0] <= 1 and g.box[3] >= 0 and g.box[1] <= 1
    ]
    turns = [turn for turn, _ in Counter(glyph.turn for glyph in shown).most_common()] or [0]
    rows = [
        _words(row)
        for turn in turns
        for row in _rows([_place(g.text, g.box, turn, size) for g in shown if g.turn == turn])
    ]
    if any(_MISPLACED_I.search(word.text) for row in rows for word in row):
        rows = [
            [replace(w, text=_DRAWN_FIRST.sub("\\1\u093f", w.text)) for w in row] for row in rows
        ]
    found = (_in_reading_order(line.words) for row in rows for line in split_at_gaps(row))
    return [beside(line, turns[0], size) for line in found], turns[0]


def beside(line: Line, turn: int, size: Size) -> Line:
    """Any line of the page, in the coordinates of the layer's main direction."""
    moved = ((word, _place(word.text, word.box, turn, size)) for word in line.words)
    return Line(
        tuple(replace(new, confidence=old.confidence, in_layer=old.in_layer) for old, new in moved)
    )


def _place(text: str, box: Box, turn: int, size: Size) -> Placed:
    left, top, right, bottom = (share * size[at % 2] for at, share in enumerate(box))
    for _ in range(turn // 90):
        left, top, right, bottom = top, -right, bottom, -left
    return Placed(text, left, top, right, bottom, box, in_layer=True)


def _joined(parts: list[Placed], text: str) -> Placed:
    edges = around((part.left, part.top, part.right, part.bottom) for part in parts)
    return Placed(text, *edges, around(part.box for part in parts), in_layer=True)


def _rows(glyphs: list[Placed]) -> Iterator[list[Placed]]:
    row: list[Placed] = []
    level = None
    for glyph in glyphs:
        if not _is_mark(glyph):
            if level and not level.top <= (glyph.top + glyph.bottom) / 2 <= level.bottom:
                yield row
                row, level = [], None
            if not glyph.text.isspace() and (
                not level or glyph.bottom - glyph.top > level.bottom - level.top
            ):
                level = glyph
        row.append(glyph)
    yield row


def _is_mark(glyph: Placed) -> bool:
    return unicodedata.category(glyph.text[0]) == "Mn"


def _clusters(row: list[Placed]) -> list[Placed]:
    """From left to right. A ligature's letters, and a letter's marks, stay together."""
    bases = [list(same) for _, same in itertools.groupby(row, lambda glyph: glyph.box)]
    clusters = [_joined(same, "".join(glyph.text for glyph in same)) for same in bases]
    letters = [at for at, c in enumerate(clusters) if not _is_mark(c) and not c.text.isspace()]
    for at, mark in enumerate(clusters):
        if _is_mark(mark) and letters:
            after, middle = bisect.bisect(letters, at), (mark.left + mark.right) / 2
            near = letters[max(after - 1, 0) : after + 1]
            base = next((i for i in near if clusters[i].left < middle < clusters[i].right), near[0])
            clusters[base] = _joined([clusters[base], mark], clusters[base].text + mark.text)
    kept = (cluster for cluster in clusters if not _is_mark(cluster))
    # A space may reach into the next word.
    return sorted(kept, key=lambda c: c.left if c.text.isspace() else (c.left + c.right) / 2)


def _words(row: list[Placed]) -> list[Placed]:
    """From left to right."""
    clusters = _clusters(row)
    gaps = [0, *(b.left - a.right for a, b in itertools.pairwise(clusters))]
    spacing = statistics.median_low(gaps)
    groups: list[list[Placed]] = [[]]
    for cluster, gap in zip(clusters, gaps, strict=False):
        height = cluster.bottom - cluster.top
        if cluster.text.isspace() or gap > min(
            max(spacing, 0) + WORD_GAP * height, LETTER_GAP * height
        ):
            groups.append([])
        if not cluster.text.isspace():
            groups[-1].append(cluster)
    return [word for group in groups if group and (word := _word(group)).text]


def _in_reading_order(words: tuple[Placed, ...]) -> Line:
    backwards = runs_right_to_left("".join(word.text for word in words))

    def against_the_line(word: Placed) -> bool:
        return any(map(str.isalpha, word.text)) and runs_right_to_left(word.text) != backwards

    runs = itertools.groupby(reversed(words) if backwards else words, against_the_line)
    return Line(tuple(w for against, run in runs for w in list(run)[:: -1 if against else 1]))


def _word(clusters: list[Placed]) -> Placed:
    text = "".join(cluster.text for cluster in clusters)
    if runs_right_to_left(text):
        text = "".join(cluster.text for cluster in reversed(clusters))
        text = _LEFT_TO_RIGHT_RUN.sub(lambda run: run[0][::-1], text)
    text = _SHAPED.sub(lambda run: unicodedata.normalize("NFKC", run[0]), text)
    return _joined(clusters, "".join(c for c in text if unicodedata.category(c) != "Cc"))
