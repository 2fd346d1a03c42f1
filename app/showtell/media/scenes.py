"""Finds where a video's picture changes: its slides, and the frames that best stand for it."""

import tempfile
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from showtell.core.jobs import Job
from showtell.core.messages import Source
from showtell.media import sampling, video
from showtell.media.sampling import Grey, Sample

Mask = NDArray[np.bool_]
MOST_FRAMES, FEWEST_FRAMES = 24, 4
SHORTEST_SLIDE_S = 1.5
MOVING_PICTURE_EVERY_S = 30  # a camera may be pointed at writing too
# In grey levels. Compression alone stays under the first, and a glance at a fade passes the second.
_CHANGED_BY, _MOVED_BY = 26, 14
_POINTER_SIDE = 9  # in a sample's pixels
_FEWEST_CHANGED = 10  # pixels, besides the pointer's


@dataclass(frozen=True)
class KeyMoment:
    seconds: float
    is_moving: bool


@dataclass(frozen=True)
class Scenes:
    slides: tuple[float, ...]  # the seconds at which there may be new text to read
    moments: tuple[KeyMoment, ...]  # for a model, the most telling first


def find(source: Source, job: Job) -> Scenes:
    with tempfile.TemporaryFile(prefix="showtell-") as spool:
        if not (samples := list(sampling.samples(source, spool, job))):
            raise video.damaged(source.attachment.name)
        return _of_samples(samples, source.attachment.seconds)


def _of_samples(samples: list[Sample], end_s: float) -> Scenes:
    watched = ~_restless(samples)
    is_moving = [_differs(one.now, one.later, watched, _MOVED_BY) for one in samples]
    firsts = [0]  # the index of each scene's first sample
    for at, sample in enumerate(samples):
        has_settled = is_moving[firsts[-1]] and not is_moving[at]
        if has_settled or _differs(samples[firsts[-1]].now, sample.now, watched):
            firsts.append(at)
    ends = [*(samples[at].seconds for at in firsts[1:]), end_s]
    stills = [at for at in firsts if not is_moving[at]]
    scenes = {
        at: end - samples[at].seconds
        for at, end in zip(firsts, ends, strict=True)
        if not (is_moving[at] and _is_fade(samples, at, stills))
    }
    slides: list[Sample] = []
    for at, length_s in scenes.items():
        sample = samples[at]
        if is_moving[at]:
            last_s = slides[-1].seconds if slides else 0
            is_slide = sample.seconds - last_s >= MOVING_PICTURE_EVERY_S
        else:
            is_slide = length_s >= SHORTEST_SLIDE_S or at == firsts[-1]
        if is_slide and (not slides or _differs(slides[-1].now, sample.now, watched)):
            slides.append(sample)
    chosen = _most_telling([samples[at] for at in scenes], MOST_FRAMES)
    if len(chosen) < FEWEST_FRAMES:  # all that moves is as small as a pointer
        chosen = _most_telling([*chosen, *samples], FEWEST_FRAMES, chosen)
    return Scenes(
        tuple(one.seconds for one in slides or chosen[:1]),
        tuple(KeyMoment(one.seconds, bool(_changed(one.now, one.later).any())) for one in chosen),
    )


def _changed(one: Grey, other: Grey, by: int | Grey = _MOVED_BY) -> Mask:
    return np.asarray(np.maximum(one, other) - np.minimum(one, other) > by)


def _edges(grey: Grey) -> Grey:
    """Give the range of grey levels among each pixel and its neighbours."""
    padded, (height, width) = np.pad(grey, 1, "edge"), grey.shape
    shifted = [padded[y : y + height, x : x + width] for y in range(3) for x in range(3)]
    return np.asarray(np.ptp(shifted, axis=0), np.uint8)


def _square_sums(mask: Mask, side: int) -> NDArray[np.int32]:
    """Count the set pixels in the square around each pixel."""
    padded = np.pad(mask, (side // 2 + 1, side // 2))
    sums: NDArray[np.int32] = padded.cumsum(0, np.int32).cumsum(1, np.int32)
    return sums[side:, side:] - sums[:-side, side:] - sums[side:, :-side] + sums[:-side, :-side]


def _differs(one: Grey, other: Grey, watched: Mask, by: int = _CHANGED_BY) -> bool:
    """Whether two samples differ by more than a pointer, in its old place and its new."""
    # Poor compression ripples along the edges that both have.
    by_edges = by + np.minimum(_edges(one), _edges(other)) // 4
    changed, reach = _changed(one, other, by_edges) & watched, _POINTER_SIDE // 2
    for _ in range(2):
        if not _FEWEST_CHANGED <= changed.sum() <= 3 * _POINTER_SIDE**2:
            break
        y, x = divmod(int(_square_sums(changed, _POINTER_SIDE).argmax()), changed.shape[1])
        changed[max(y - reach, 0) : y + reach + 1, max(x - reach, 0) : x + reach + 1] = False
    return bool(changed.sum() >= _FEWEST_CHANGED)


def _restless(samples: list[Sample]) -> Mask:
    """Find a small part that keeps moving beside the slides, such as the speaker's camera."""
    counts = np.zeros(samples[0].now.shape, int)
    for sample in samples:
        counts += _square_sums(_changed(sample.now, sample.later), _POINTER_SIDE) > 0
    restless = _square_sums(counts > 0.4 * len(samples), 2 * _POINTER_SIDE + 1) > 0
    is_inset = restless.mean() < 0.25 and samples[-1].seconds > MOVING_PICTURE_EVERY_S
    return restless if is_inset else np.zeros_like(restless)


def _is_fade(samples: list[Sample], at: int, stills: list[int]) -> bool:
    """Whether a sample is only a mix of the still pictures before and after it."""
    place = int(np.searchsorted(stills, at))
    neighbours = stills[max(place - 1, 0) : place + 1]
    if not neighbours:
        return False
    target = samples[at].now.ravel().astype(np.float32)
    basis = np.stack([*(samples[one].now.ravel() for one in neighbours), np.ones_like(target)], 1)
    rest = target - basis @ np.linalg.lstsq(basis, target)[0]
    return bool((np.abs(rest) > _CHANGED_BY).sum() < 3 * _POINTER_SIDE**2 / 4)


def _most_telling(
    samples: list[Sample], count: int, begun: list[Sample] | None = None
) -> list[Sample]:
    """Take the sample that is least like those taken, in its look and its time, `count` times."""
    looks = np.array([one.now[::2, ::2].ravel() for one in samples])
    times = np.array([one.seconds for one in samples]) / (max(one.seconds for one in samples) + 1)
    is_blank = np.array([look.std() < 2 for look in looks])
    distances, is_repeat = np.full(len(samples), np.inf), np.zeros(len(samples), bool)
    chosen: list[Sample] = []
    while len(chosen) < count and not is_repeat.all():
        scores = np.where(
            is_repeat, -1, np.where(is_blank, np.minimum(distances, 1) / 4, distances)
        )
        at = len(chosen) if len(chosen) < len(begun or ()) else int(scores.argmax())
        chosen.append(samples[at])
        gaps = [np.maximum(look, looks[at]) - np.minimum(look, looks[at]) for look in looks]
        is_repeat |= [(gap > 2 * _CHANGED_BY).sum() < 2 and gap.mean() < 2 for gap in gaps]
        unlike = np.sqrt([gap.mean() / 255 for gap in gaps])
        distances = np.minimum(distances, unlike + np.abs(times - times[at]))
    return chosen
