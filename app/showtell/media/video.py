"""The frames of a video or an animation, upright and in sRGB, by their seconds."""

import bisect
import itertools
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any, Protocol

import av
import numpy as np
from av.container import InputContainer
from PIL import Image, UnidentifiedImageError

from showtell.core.codes import Code
from showtell.core.errors import UserError
from showtell.core.phrases import problem
from showtell.media import containers, hdr, pictures

# Up to this far ahead, decoding on is quicker than seeking back to a keyframe.
DECODE_AHEAD_S = 3
_EPSILON_S = 0.001


class FrameReader(Protocol):
    """An open video or animation."""

    def at(self, seconds: float, longest: int | None = None) -> Image.Image:
        """Return the frame that shows at this moment, with no side over `longest`."""

    def stepped(self, seconds: float, forwards: bool) -> float:
        """Return the moment of the frame after or before the one at this moment."""


@contextmanager
def opened(path: Path, name: str) -> Iterator[FrameReader]:
    try:
        if is_animation(path):
            with pictures.open_header(path) as image:
                yield _Animation(image)
        else:
            with containers.opened(path) as container, closing(_Video(container)) as frames:
                yield frames
    except (av.FFmpegError, EOFError, OSError) as error:
        raise damaged(name) from error


def frame(path: Path, name: str, seconds: float, longest: int | None = None) -> Image.Image:
    with opened(path, name) as frames:
        return frames.at(seconds, longest)


def is_animation(path: Path) -> bool:
    """Whether a moving picture is in a format of still ones, such as GIF."""
    with suppress(UnidentifiedImageError), pictures.open_header(path):
        return True
    return False


def damaged(name: str) -> UserError:
    return UserError(
        problem(
            Code.FILE_DAMAGED,
            "The picture of “{name}” cannot be shown; save the video again as MP4.",
            name=name,
        )
    )


def stamp_of(timed: "av.VideoFrame | av.Packet[Any]") -> int | None:
    """Return the timestamp at which a frame shows. AVI states only when it is decoded."""
    return timed.dts if timed.pts is None else timed.pts


def seconds_of(decoded: av.VideoFrame) -> float:
    """Return a frame's time on the file's clock."""
    return float((stamp_of(decoded) or 0) * (decoded.time_base or 0))


class _Video:
    def __init__(self, container: InputContainer) -> None:
        if not (track := containers.picture_track(container)) or not track.codec_context:
            raise EOFError
        track.thread_type = "AUTO"
        self._container, self._track = container, track
        self._start_s = containers.start_of(container)
        self._decoded = self._decode()
        if (first := next(self._decoded, None)) is None:
            raise EOFError
        self._shown, self._following = first, next(self._decoded, None)
        self._first_s = self._time(first)

    def at(self, seconds: float, longest: int | None = None) -> Image.Image:
        self._go_to(seconds)
        return _upright(self._shown, float(self._track.sample_aspect_ratio or 1), longest)

    def stepped(self, seconds: float, forwards: bool) -> float:
        self._go_to(seconds)
        if forwards:
            return self._time(self._following or self._shown)
        self._go_to(self._time(self._shown) - 2 * _EPSILON_S)
        return self._time(self._shown)

    def close(self) -> None:
        """Free the decoder's frames now. The generator refers to `self`, which makes a cycle."""
        self._decoded.close()

    def _time(self, decoded: av.VideoFrame) -> float:
        return seconds_of(decoded) - self._start_s

    def _go_to(self, seconds: float) -> None:
        seconds = max(seconds, self._first_s) + _EPSILON_S
        is_far_ahead = self._following and seconds > self._time(self._following) + DECODE_AHEAD_S
        if is_far_ahead or seconds < self._time(self._shown):
            # A file with no index may land after the moment, so it is tried from further back.
            for back_s in (0, 2, 12, 60, seconds + 1):
                self._seek(seconds - back_s)
                if self._time(self._shown) <= seconds and self._following:
                    break
        while self._following and self._time(self._following) <= seconds:
            self._shown, self._following = self._following, next(self._decoded, None)

    def _seek(self, seconds: float) -> None:
        stamp = int((seconds + self._start_s) / (self._track.time_base or 1))
        with suppress(av.FFmpegError):
            self._container.seek(stamp, stream=self._track)
            self._decoded = self._decode()
            self._shown = next(self._decoded, self._shown)
            self._following = next(self._decoded, None)

    def _decode(self) -> Generator[av.VideoFrame, None, None]:
        """Yield the frames from here, less any that are damaged."""
        with suppress(av.FFmpegError):
            for packet in self._container.demux(self._track):
                with suppress(av.FFmpegError):
                    yield from packet.decode()


class _Animation:
    def __init__(self, image: Image.Image) -> None:
        self._image = image
        self._starts = [0, *itertools.accumulate(pictures.frame_durations(image))][:-1]

    def at(self, seconds: float, longest: int | None = None) -> Image.Image:
        self._image.seek(self._index(seconds))
        image = pictures.opaque(self._image.convert("RGBA"))
        if longest:
            image.thumbnail((longest, longest), Image.Resampling.LANCZOS)
        return image

    def stepped(self, seconds: float, forwards: bool) -> float:
        index = self._index(seconds) + (1 if forwards else -1)
        return self._starts[min(max(index, 0), len(self._starts) - 1)]

    def _index(self, seconds: float) -> int:
        return max(bisect.bisect(self._starts, seconds + _EPSILON_S) - 1, 0)


def _upright(decoded: av.VideoFrame, pixel_shape: float, longest: int | None) -> Image.Image:
    size = (decoded.width * pixel_shape, decoded.height)
    scale = min(longest / max(size), 1) if longest else 1
    width, height = (max(round(side * scale), 1) for side in size)
    is_hdr = decoded.color_trc in (hdr.PQ, hdr.HLG)
    form = "rgb48le" if is_hdr else "rgb24"
    pixels = decoded.to_ndarray(width=width, height=height, format=form, interpolation="AREA")
    if is_hdr:
        pixels = hdr.to_srgb(np.asarray(pixels, np.uint16), decoded.color_trc)
    return Image.fromarray(np.rot90(pixels, round(decoded.rotation / 90)))
