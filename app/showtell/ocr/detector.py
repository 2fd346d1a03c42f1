"""Finds the lines of text in a picture, at a scale that suits their size."""

import math

import cv2
import numpy as np
from numpy.typing import NDArray

from showtell.jobs import Job
from showtell.ocr import sessions

Pixels = NDArray[np.uint8]
# Four corners, clockwise from the one where a line that runs along the first edge begins.
Quad = NDArray[np.float32]

FIRST_LOOK_PIXELS = 800_000
SECOND_LOOK_PIXELS = 16_000_000
# Heights of a line's box, in the network's pixels: it finds lines whole within this range.
LEAST_HEIGHT, GOOD_HEIGHT, MOST_HEIGHT = 13, 20, 48
TILE, OVERLAP, MARGIN = 1536, 96, 16


class Detector:
    def __init__(self, threads: int) -> None:
        self._session = sessions.open_session(sessions.DETECTOR, threads)

    def find(self, pixels: Pixels, job: Job) -> list[Quad]:
        """Bare margins are left out, so that a few small words get all of the network's pixels."""
        grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
        ink = cv2.absdiff(grey, np.full_like(grey, np.median(grey[::8, ::8]))) > 12
        x, y, width, height = cv2.boundingRect(ink.view(np.uint8))
        if not width:
            return []
        left, top = max(x - MARGIN, 0), max(y - MARGIN, 0)
        inked = pixels[top : y + height + MARGIN, left : x + width + MARGIN]
        return [quad + np.array([left, top], np.float32) for quad in self._find(inked, job)]

    def _find(self, pixels: Pixels, job: Job) -> list[Quad]:
        height, width = pixels.shape[:2]
        # A long screenshot is as readable as any one screenful of it.
        shorter = min(height, width)
        area = min(height * width, 2 * shorter**2) if shorter >= 600 else 1
        scale = min(1.0, math.sqrt(FIRST_LOOK_PIXELS / area))
        quads = self.look(pixels, scale, job)
        closer = scale * 2  # finding nothing, it may have looked from too far
        if quads:
            lengths, heights = np.array([sides(quad) for quad in quads]).T
            small = np.quantile(heights, 0.1, weights=lengths, method="inverted_cdf") * scale
            if small > MOST_HEIGHT:
                farther = self.look(pixels, scale * 1.5 * GOOD_HEIGHT / small, job)
                return farther if sum(sides(quad)[0] for quad in farther) > lengths.sum() else quads
            closer = scale * GOOD_HEIGHT / small if small < LEAST_HEIGHT else scale
        closer = min(closer, 3, math.sqrt(SECOND_LOOK_PIXELS / (height * width)))
        return self.look(pixels, closer, job) if closer > 1.15 * scale else quads

    def look(self, pixels: Pixels, scale: float, job: Job) -> list[Quad]:
        size = (max(1, round(pixels.shape[1] * scale)), max(1, round(pixels.shape[0] * scale)))
        method = cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
        scaled = cv2.resize(pixels, size, interpolation=method)
        # Text that touches the edge is missed, and the network needs multiples of 32.
        right, bottom = (MARGIN + -(side + 2 * MARGIN) % 32 for side in size)
        edge = np.concatenate([scaled[0], scaled[-1], scaled[:, 0], scaled[:, -1]])
        paper = np.median(edge, axis=0).tolist()
        padded = cv2.copyMakeBorder(
            scaled, MARGIN, bottom, MARGIN, right, cv2.BORDER_CONSTANT, value=paper
        )
        chances = self._chances(np.asarray(padded, np.uint8), job)
        return [((quad - MARGIN) / scale).astype(np.float32) for quad in _outlines(chances)]

    def _chances(self, pixels: Pixels, job: Job) -> NDArray[np.float32]:
        """In tiles, so that memory does not grow with the page."""
        chances = np.zeros(pixels.shape[:2], np.float32)
        for top, bottom in _spans(pixels.shape[0]):
            for left, right in _spans(pixels.shape[1]):
                job.check()
                y, x = max(top - OVERLAP, 0), max(left - OVERLAP, 0)
                tile = pixels[y : bottom + OVERLAP, x : right + OVERLAP]
                found = self._session.run(None, {"x": normalised(tile)})[0][0, 0]
                chances[top:bottom, left:right] = found[top - y : bottom - y, left - x : right - x]
        return chances


def normalised(pixels: Pixels) -> NDArray[np.float32]:
    """As both networks take a picture: blue first, from -1 to 1."""
    planes = np.ascontiguousarray(pixels[None, :, :, ::-1].transpose(0, 3, 1, 2), np.float32)
    return planes * np.float32(2 / 255) - np.float32(1)


def sides(quad: Quad) -> tuple[float, float]:
    """The longer side, and the shorter."""
    first, second = (math.dist(quad[1], corner) for corner in (quad[0], quad[2]))
    return max(first, second), min(first, second)


def _spans(length: int) -> list[tuple[int, int]]:
    step = math.ceil(length / math.ceil(length / TILE) / 32) * 32
    return [(start, min(start + step, length)) for start in range(0, length, step)]


def _outlines(chances: NDArray[np.float32]) -> list[Quad]:
    mask = cv2.dilate((chances > 0.3).astype(np.uint8), np.ones((2, 2), np.uint8))
    quads = []
    for contour in cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        centre, (width, height), angle = cv2.minAreaRect(contour)
        x, y, w, h = cv2.boundingRect(contour)
        inside = cv2.fillPoly(np.zeros((h, w), np.uint8), [contour - (x, y)], (1,)).astype(bool)
        if min(width, height) < 2 or chances[y : y + h, x : x + w][inside].mean() < 0.5:
            continue
        quarter_turns = round(angle / 90)
        if quarter_turns % 2:
            width, height = height, width
        # The network marks a shrunken core of each line.
        grown = 1.6 * width * height / (width + height)
        radians = math.radians(angle - 90 * quarter_turns)
        quads.append(rectangle(centre, width + grown, height + grown, radians))
    return quads


def rectangle(centre: "cv2.typing.Point2f", width: float, height: float, angle: float) -> Quad:
    along = np.array([math.cos(angle), math.sin(angle)])
    corners = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) * (width / 2, height / 2)
    turned = corners @ np.array([along, (-along[1], along[0])])
    return np.asarray(turned + centre, np.float32)
