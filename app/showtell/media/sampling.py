"""Takes small grey samples of a video wherever it may have changed, and decodes little else.

A change costs bytes, so the sizes of the packets say where to look before anything is decoded.
"""

import bisect
import itertools
import os
from array import array
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import av
import numpy as np
from av.video.reformatter import VideoReformatter
from numpy.typing import NDArray

from showtell.core.jobs import Job
from showtell.core.messages import Source
from showtell.core.phrases import phrase
from showtell.media import containers, video

Grey = NDArray[np.uint8]
SIZE = (192, 108)
STEP_S = 0.5
GLANCE_S = 0.2  # a sample also has the frame this much later, which shows what moves
LONGEST_GAP_S = 15
MOST_SAMPLES = 2000
# A clip with fewer packets is decoded whole. Of a longer one, bursts get this many or this share.
FREE_PACKETS, DECODED_SHARE = 1800, 0.4
STAGE = phrase("Looking through the video")


class Sample:
    """Two small frames of one moment, kept in a file so that memory does not grow with length."""

    def __init__(self, seconds: float, now: Grey, later: Grey, spool: IO[bytes]) -> None:
        self.seconds, self._spool = seconds, spool
        self._offset = spool.seek(0, os.SEEK_END)
        spool.write(now.tobytes() + later.tobytes())

    @property
    def now(self) -> Grey:
        return self._frame(0)

    @property
    def later(self) -> Grey:
        return self._frame(1)

    def _frame(self, index: int) -> Grey:
        width, height = SIZE
        self._spool.seek(self._offset + index * width * height)
        return np.frombuffer(self._spool.read(width * height), np.uint8).reshape(height, width)


@dataclass(frozen=True)
class _Packets:
    """What is known of a track without decoding it. Every time is in seconds, and in order."""

    times: NDArray[np.float64]
    keyframes: list[float]
    keyframe_bytes: float  # of a usual one
    step_bytes: NDArray[Any]  # in each STEP_S, less the keyframes

    def keyframe_before(self, seconds: float) -> float:
        return self.keyframes[max(bisect.bisect(self.keyframes, seconds) - 1, 0)]

    def count_between(self, start: float, end: float) -> int:
        return int(np.diff(self.times.searchsorted([start, end]))[0])


def samples(source: Source, spool: IO[bytes], job: Job) -> Iterator[Sample]:
    """Yield a video's samples in order. They last while the file `spool` stays open."""
    file = source.attachment
    job.progress(STAGE)
    if video.is_animation(source.path):
        moments = _regular(file.seconds)
        frames = _of_animation(source, _with_glances(moments))
    else:
        packets = _list_packets(source.path, job)
        moments = _moments(packets, file.seconds)
        frames = _of_video(source.path, packets, _with_glances(moments), job)
    for moment, now, later in zip(moments, frames, frames, strict=False):
        job.check()
        job.progress(STAGE, moment, file.seconds)
        yield Sample(moment, now, later, spool)


def _regular(seconds: float) -> list[float]:
    step = max(min(STEP_S, seconds / 8), 1.25 * GLANCE_S, seconds / MOST_SAMPLES)
    return [round(float(moment), 3) for moment in np.arange(0, seconds, step)]


def _with_glances(moments: list[float]) -> list[float]:
    return [one for moment in moments for one in (moment, moment + GLANCE_S)]


def _of_animation(source: Source, moments: list[float]) -> Iterator[Grey]:
    with video.opened(source.path, source.attachment.name) as frames:
        for moment in moments:
            yield np.asarray(frames.at(moment).convert("L").resize(SIZE))


def _timed_packets(
    container: av.container.InputContainer, track: av.VideoStream, job: Job
) -> Iterator[tuple[float, "av.Packet[Any]"]]:
    """Yield the packets with their seconds, as far as the file can be read."""
    start, unit = containers.start_of(container), float(track.time_base or 0)
    with suppress(av.FFmpegError):
        for packet in container.demux(track):
            job.check()
            if packet.size and (stamp := video.stamp_of(packet)) is not None:
                yield stamp * unit - start, packet


def _list_packets(path: Path, job: Job) -> _Packets:
    times, sizes, keyframes = array("d"), array("d"), dict[float, int]()
    with containers.opened(path) as container:
        track = containers.picture_track(container)
        for seconds, packet in _timed_packets(container, track, job) if track else ():
            times.append(seconds)
            sizes.append(0 if packet.is_keyframe else packet.size)
            if packet.is_keyframe or not keyframes:
                keyframes[seconds] = packet.size
    steps = (np.clip(times, 0, 25 * 3600) / STEP_S).astype(int)
    usual = float(np.median([*keyframes.values()] or [0]))
    return _Packets(np.sort(times), sorted(keyframes) or [0], usual, np.bincount(steps, sizes, 1))


def _moments(packets: _Packets, seconds: float) -> list[float]:
    """Choose the keyframes, the end of each burst of bytes, and moments in any long gap."""
    if len(packets.times) <= FREE_PACKETS:  # which a still screen may spread over an hour
        shown = packets.times.searchsorted(np.add(regular := _regular(seconds), 0.001))
        is_new = np.diff(shown, prepend=-1) > 0
        # The sample after the last change shows that the picture has settled.
        return list(itertools.compress(regular, is_new | np.roll(is_new, 1)))
    chosen = sorted([*packets.keyframes, *_ends_of_bursts(packets)])
    for start, end in itertools.pairwise([*chosen, seconds]):
        if end - start > LONGEST_GAP_S:
            chosen += np.arange(start, end, LONGEST_GAP_S / 2)[1:].tolist()
    chosen.sort()
    least_s = 2 * STEP_S
    while len(spaced := _spaced(chosen, least_s, seconds)) > MOST_SAMPLES:
        least_s *= 1.5
    return spaced


def _spaced(moments: list[float], least_s: float, end_s: float) -> list[float]:
    """Keep the start, and each of these sorted moments that is `least_s` after the last kept."""
    spaced = [0.0]
    for moment in moments:
        if spaced[-1] + least_s <= moment < end_s:
            spaced.append(round(moment + 0.0005, 3))
    return spaced


def _ends_of_bursts(packets: _Packets) -> Iterator[float]:
    """Yield the first quiet moment after each burst, the largest first, while the budget lasts."""
    sizes = packets.step_bytes
    is_burst = sizes > 2 * np.median(sizes) + 0.03 * packets.keyframe_bytes
    edges = np.flatnonzero(np.diff(is_burst, prepend=False, append=False)).reshape(-1, 2)
    budget = max(FREE_PACKETS, DECODED_SHARE * len(packets.times))
    reached: dict[float, float] = {}  # how far the packets after each keyframe are decoded
    for _, end in sorted(edges, key=lambda edge: -sizes[edge[0] : edge[1]].sum()):
        keyframe = packets.keyframe_before(moment := float(end * STEP_S))
        cost = max(packets.count_between(reached.get(keyframe, keyframe), moment), 0)
        if cost <= budget:
            budget -= cost
            reached[keyframe] = max(reached.get(keyframe, 0), moment)
            yield moment


def _of_video(path: Path, packets: _Packets, moments: list[float], job: Job) -> Iterator[Grey]:
    """Yield the frame that shows at each moment. Packets that lead to none are not decoded."""
    pending, shrinker = deque(moments), VideoReformatter()
    shown: av.VideoFrame | None = None

    def due(before_s: float) -> Iterator[Grey]:
        while shown and pending and pending[0] < before_s:
            pending.popleft()
            small = shrinker.reformat(shown, *SIZE, "gray", interpolation="AREA")
            yield np.array(small.to_ndarray(), np.uint8)

    def decode(packet: "av.Packet[Any] | None") -> Iterator[Grey]:
        nonlocal shown
        with suppress(av.FFmpegError):
            for decoded in decoder.decode(packet):
                yield from due((video.stamp_of(decoded) or 0) * unit - start_s)
                shown = decoded

    with containers.opened(path) as container:
        if not (track := containers.picture_track(container)):
            return
        decoder, unit = track.codec_context, float(track.time_base or 0)
        decoder.thread_type, start_s = "AUTO", containers.start_of(container)
        # At a steady rate, a frame that no other is built on shows too briefly to matter.
        is_steady = len(packets.times) > FREE_PACKETS and np.diff(packets.times).max() < 0.1
        decoder.skip_frame = "NONREF" if is_steady else "DEFAULT"
        group_end_s, is_decoding = -np.inf, False
        for seconds, packet in _timed_packets(container, track, job):
            if packet.is_keyframe and seconds >= group_end_s:
                if is_decoding:
                    yield from decode(None)
                    yield from due(seconds)
                    decoder.flush_buffers()
                following = bisect.bisect(packets.keyframes, seconds)
                group_end_s = min(packets.keyframes[following : following + 1], default=np.inf)
                is_decoding = False
            if pending and (pending[0] < group_end_s or shown is None):
                is_decoding = True
                yield from decode(packet)
        yield from decode(None)
        yield from due(np.inf)
