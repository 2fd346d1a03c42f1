"""PortAudio's devices."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from showtell.errors import UserError

_lock = threading.Lock()
_users = 0


@contextmanager
def portaudio() -> Iterator[Any]:
    """sounddevice, with a fresh list of devices unless a stream is open."""
    global _users
    try:
        import sounddevice
    except OSError as error:
        raise UserError(
            "Sound needs the PortAudio library; install libportaudio2 and start Showtell again."
        ) from error
    with _lock:
        if not _users:
            # PortAudio lists devices only when it starts, and sounddevice has no public restart.
            sounddevice._terminate()
            sounddevice._initialize()
        _users += 1
    try:
        yield sounddevice
    finally:
        with _lock:
            _users -= 1


def microphones() -> list[str]:
    with portaudio() as audio:
        return list(
            dict.fromkeys(d["name"] for d in audio.query_devices() if d["max_input_channels"])
        )
