"""Decides when the C heap takes memory from the system and gives it back. It tunes only glibc."""

import ctypes
import platform
from collections.abc import Iterator
from contextlib import contextmanager

_M_TRIM_THRESHOLD, _M_MMAP_MAX, _M_ARENA_MAX = -1, -4, -8
_BLOCK_BYTES = 1 << 17
_LIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


def trim() -> None:
    if _LIBC:
        _LIBC.malloc_trim(0)


def reuse() -> None:
    """Keep freed memory, so that a network does not fault in each of its tensors anew.

    Call `trim` after each page: aligned blocks splinter the heap, which would grow by 20 MB a page.
    """
    if _LIBC:
        _LIBC.mallopt(_M_MMAP_MAX, 0)
        _LIBC.mallopt(_M_ARENA_MAX, 1)  # so that all threads reuse the same memory
        _LIBC.mallopt(_M_TRIM_THRESHOLD, 1 << 30)


def prefault(megabytes: int) -> None:
    """Take memory from the system now, for work that the user will wait for. `trim` undoes it."""
    if _LIBC:
        reuse()
        # Small blocks fill the heap's gaps, as tensors will. A large one would only extend it.
        _ = [bytearray(_BLOCK_BYTES) for _ in range((megabytes << 20) // _BLOCK_BYTES)]


@contextmanager
def reused_then_trimmed() -> Iterator[None]:
    reuse()
    try:
        yield
    finally:
        trim()
