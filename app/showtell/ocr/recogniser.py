"""Reads one line of text, with the place and confidence of each word."""

import itertools
import math
import unicodedata
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import cv2
import numpy as np

from showtell.jobs import Job
from showtell.ocr import sessions
from showtell.ocr.detector import Pixels, Quad, normalised

HEIGHT = 48
STEP = 8  # pixels for each column of the network's output
WIDEST = 4800


@dataclass(frozen=True)
class Reading:
    """A word. Its ends are shares of the line's length."""

    text: str
    start: float
    end: float
    confidence: float


class Recogniser:
    def __init__(self, threads: int) -> None:
        # A line for each core is faster than all cores on one line, and needs no padded batch.
        self._session = sessions.open_session(sessions.RECOGNISER, threads=1)
        self._pool = ThreadPoolExecutor(threads)
        alphabet = self._session.get_modelmeta().custom_metadata_map["character"].splitlines()
        self._alphabet = ["", *alphabet, " "]

    def read(self, pixels: Pixels, quads: Sequence[Quad], job: Job) -> list[list[Reading]]:
        def read_one(quad: Quad) -> list[Reading]:
            job.check()
            return self._read_line(_straightened(pixels, quad))

        return list(self._pool.map(read_one, quads))

    def _read_line(self, line: Pixels) -> list[Reading]:
        width = line.shape[1]
        padded = np.pad(normalised(line), ((0, 0), (0, 0), (0, 0), (0, max(96 - width, STEP))))
        chances = self._session.run(None, {"x": padded})[0][0]
        best = chances.argmax(axis=1)
        letters = []
        for index, run in itertools.groupby(range(len(best)), key=lambda column: int(best[column])):
            columns = list(run)
            if index:
                middle = (columns[0] + columns[-1] + 1) / 2 * STEP
                letters.append(
                    (self._alphabet[index], middle, float(chances[columns, index].max()))
                )
        return _words(letters, width)


def _words(letters: list[tuple[str, float, float]], width: int) -> list[Reading]:
    gaps = [b[1] - a[1] for a, b in itertools.pairwise(letters)]
    pitch = min(float(np.median(gaps)), HEIGHT) if gaps else HEIGHT / 2
    groups: list[list[tuple[str, float, float]]] = [[]]
    for letter in letters:
        # Across the gap between two cells, the network may give no space.
        far = groups[-1] and letter[1] - groups[-1][-1][1] > pitch + 0.8 * HEIGHT
        if letter[0].isspace() or far:
            groups.append([])
        if not letter[0].isspace():
            groups[-1].append(letter)
    return [
        Reading(
            unicodedata.normalize("NFC", "".join(letter[0] for letter in group)),
            max(0, (group[0][1] - pitch / 2) / width),
            min(1, (group[-1][1] + pitch / 2) / width),
            min(letter[2] for letter in group),
        )
        for group in groups
        if group
    ]


def _straightened(pixels: Pixels, quad: Quad) -> Pixels:
    length, height = (max(2, round(math.dist(quad[0], quad[at]))) for at in (1, 3))
    flat = np.array([[0, 0], [length, 0], [0, height]], np.float32)
    line = cv2.warpAffine(
        pixels,
        cv2.getAffineTransform(quad[[0, 1, 3]], flat),
        (length, height),
        flags=cv2.INTER_CUBIC,
        borderMode=cv2.BORDER_REPLICATE,
    )
    width = min(max(round(length * HEIGHT / height), STEP), WIDEST)
    method = cv2.INTER_AREA if height > HEIGHT else cv2.INTER_LINEAR
    return np.asarray(cv2.resize(line, (width, HEIGHT), interpolation=method), np.uint8)
