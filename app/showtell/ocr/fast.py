"""The fast reader: finds lines, sets the page upright and straight, and reads them."""

import math
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from showtell import computer
from showtell.jobs import Job
from showtell.ocr.detector import Detector, Pixels, Quad, rectangle, sides
from showtell.ocr.flattener import Flattener
from showtell.ocr.lines import Line, Placed, split_at_gaps
from showtell.ocr.page import Box
from showtell.ocr.recogniser import Reading, Recogniser

# Lines read with less confidence are specks, pictures or another script.
KEEP = 0.5
SURE = 0.9


@dataclass(frozen=True)
class Scan:
    lines: list[Line]
    turn: int = 0
    unread: float = 0  # the share of the lines' length that gave no trustworthy text
    missed: tuple[Box, ...] = ()  # lines that gave no text at all


class FastReader:
    def __init__(self) -> None:
        cv2.setNumThreads(1)
        self.detector = Detector(computer.threads())

    @cached_property
    def _recogniser(self) -> Recogniser:
        return Recogniser(computer.threads())

    def scan(self, image: Image.Image, job: Job, known: list[Box] | None = None) -> Scan:
        """Lines inside `known` boxes are left out: a PDF's text layer has them."""
        pixels = with_contrast(np.asarray(image))
        size = np.array(image.size, np.float32)
        quads = [q for q in self.detector.find(pixels, job) if not _covered(q / size, known or [])]
        if not quads:
            return Scan([])
        quads.sort(key=lambda quad: -sides(quad)[0])
        quarter_turns, readings = self._direction(pixels, quads, job)
        quads = _aligned([np.roll(quad, -quarter_turns, axis=0) for quad in quads])
        readings += self._recogniser.read(pixels, quads[len(readings) :], job)
        self._reread_turned_lines(pixels, quads, readings, job)

        flatten = Flattener(quads, quarter_turns)
        lines: list[Line] = []
        missed: list[Box] = []
        doubtful = total = 0.0
        usual_height = float(np.median([sides(quad)[1] for quad in quads]))
        for quad, words in zip(quads, readings, strict=True):
            length, height = sides(quad)
            if length > 3 * height and height > 0.6 * usual_height:  # not a speck, nor a rule
                total += length
                # In a script that it lacks, the network is silent or gives a few stray letters.
                sparse = sum(word.end - word.start for word in words) < 0.4
                doubtful += length * (sparse or _confidence(words) < 0.7)
                if _confidence(words) < KEEP:
                    missed.append(_placed(Reading("", 0, 1, 0), quad, flatten, size).box)
            if _confidence(words) >= KEEP:
                lines += split_at_gaps([_placed(word, quad, flatten, size) for word in words])
        unread = doubtful / total if total else 0
        if not any(_is_writing(word) for line in lines for word in line.words):
            return Scan([], 0, unread)
        return Scan(lines, 90 * quarter_turns, unread, tuple(missed))

    def read_boxes(self, image: Image.Image, boxes: list[Box], turn: int, job: Job) -> list[str]:
        """The line in each box, or "" where the network is unsure of it."""
        corners = [np.array([b[:2], (b[2], b[1]), b[2:], (b[0], b[3])]) * image.size for b in boxes]
        quads = [np.roll(quad, -(turn // 90), axis=0).astype(np.float32) for quad in corners]
        return [
            " ".join(word.text for word in words) if _confidence(words) > SURE else ""
            for words in self._recogniser.read(np.asarray(image), quads, job)
        ]

    def _direction(
        self, pixels: Pixels, quads: list[Quad], job: Job
    ) -> tuple[int, list[list[Reading]]]:
        """Counter-clockwise quarter turns that set the page upright, and any first lines read."""
        long = [quad for quad in quads if sides(quad)[0] > 2 * sides(quad)[1]] or quads
        across = sum(math.dist(q[0], q[1]) for q in long)
        sideways = int(sum(math.dist(q[0], q[3]) for q in long) > 1.2 * across)
        # Most pages are upright, and then the lines that prove it need not be read again.
        first = self._recogniser.read(
            pixels, [np.roll(q, -sideways, axis=0) for q in quads[:2]], job
        )
        words = [word for line in first for word in line]
        if _confidence(words) > 0.95 and sum(len(word.text) for word in words) >= 16:
            return sideways, first
        scores = []
        for turns in (sideways, sideways + 2):
            samples = [_beginning(np.roll(quad, -turns, axis=0)) for quad in long[:8:2]]
            scores.append(
                np.mean(list(map(_confidence, self._recogniser.read(pixels, samples, job))))
            )
        return sideways + 2 * bool(scores[1] > scores[0] + 0.08), []

    def _reread_turned_lines(
        self, pixels: Pixels, quads: list[Quad], readings: list[list[Reading]], job: Job
    ) -> None:
        """A label that runs up or down the margin of an upright page."""
        for at, quad in enumerate(quads):
            if math.dist(quad[0], quad[3]) > 2.2 * math.dist(quad[0], quad[1]):
                turned = [np.roll(quad, turns, axis=0) for turns in (1, -1)]
                read = self._recogniser.read(pixels, turned, job)
                for option, words in zip(turned, read, strict=True):
                    letters = sum(len(word.text) for word in words)
                    if letters > 2 and _confidence(words) > SURE:
                        quads[at], readings[at] = option, words


def with_contrast(pixels: Pixels) -> Pixels:
    """Stretch a faint picture. The networks cope with anything stronger."""
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    darkest, lightest = cv2.minMaxLoc(cv2.blur(grey, (2, 2)))[:2]
    if not 4 < lightest - darkest < 110:
        return pixels
    stretched = cv2.normalize(grey, grey, 0, 255, cv2.NORM_MINMAX)
    return np.asarray(cv2.cvtColor(stretched, cv2.COLOR_GRAY2RGB), np.uint8)


def _confidence(words: list[Reading]) -> float:
    letters = sum(len(word.text) for word in words)
    return sum(word.confidence * len(word.text) for word in words) / max(letters, 1)


def _is_writing(word: Placed) -> bool:
    """As against a shape in a picture that looks like a letter."""
    letters = sum(map(str.isalnum, word.text))
    return letters > 0 and word.confidence > {1: 0.97, 2: SURE}.get(letters, KEEP)


def _covered(quad: Quad, known: list[Box]) -> bool:
    (left, top), (right, bottom) = quad.min(axis=0), quad.max(axis=0)
    under = sum(
        max(0, min(right, box[2]) - max(left, box[0]))
        for box in known
        if top < (box[1] + box[3]) / 2 < bottom
    )
    return bool(under > 0.4 * (right - left))


def _beginning(quad: Quad) -> Quad:
    """Enough of a line to tell which way up it is."""
    share = min(1, 7 * math.dist(quad[0], quad[3]) / math.dist(quad[0], quad[1]))
    along = (quad[1] - quad[0]) * share
    return np.array([quad[0], quad[0] + along, quad[3] + along, quad[3]], np.float32)


def _aligned(quads: list[Quad]) -> list[Quad]:
    """A single letter's box may lean any way, so short boxes take their page's angle."""
    direction = np.sum([quad[1] - quad[0] for quad in quads], axis=0)
    angle = math.atan2(direction[1], direction[0])
    axes = np.array([[math.cos(angle), -math.sin(angle)], [math.sin(angle), math.cos(angle)]])
    return [
        rectangle(quad.mean(axis=0), np.ptp(quad @ axes[:, 0]), np.ptp(quad @ axes[:, 1]), angle)
        if sides(quad)[0] < 1.6 * sides(quad)[1]
        else quad
        for quad in quads
    ]


def _placed(word: Reading, quad: Quad, flatten: Flattener, size: NDArray[np.float32]) -> Placed:
    along = quad[1] - quad[0]
    ends = [(0, word.start), (0, word.end), (3, word.end), (3, word.start)]
    corners = np.array([quad[corner] + along * share for corner, share in ends], np.float32)
    flat = flatten(corners)
    (left, top), (right, bottom) = flat.min(axis=0), flat.max(axis=0)
    if abs(flat[1, 0] - flat[0, 0]) >= abs(flat[1, 1] - flat[0, 1]):
        top, bottom = sorted((flat[:2, 1].mean(), flat[2:, 1].mean()))
    shares = np.concatenate([corners.min(axis=0) / size, corners.max(axis=0) / size]).clip(0, 1)
    x0, y0, x1, y1 = (round(float(share), 5) for share in shares)
    return Placed(word.text, left, top, right, bottom, (x0, y0, x1, y1), round(word.confidence, 3))
