"""Gives up threads while other programs hold the cores.

llama.cpp's threads spin while they wait for each other at every step of the graph. With one of
them off its core, a token can take a hundred times longer than it would with one thread fewer.
"""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

STALL_S = 0.25
FIRST_RETRY_S, LONGEST_RETRY_S = 4.0, 60.0


class Threads:
    def __init__(self, most: int, apply: Callable[[int], object]) -> None:
        self.count = self._most = most
        self._apply = apply
        self._retry_at = 0.0
        self._patience = FIRST_RETRY_S
        self._usual = 0.0

    @contextmanager
    def watching(self) -> Iterator[None]:
        """Around the decoding of one token."""
        wall, cpu = time.monotonic(), time.process_time()
        yield
        now = time.monotonic()
        self.note(now, now - wall, time.process_time() - cpu)

    def note(self, now: float, wall: float, cpu: float) -> None:
        stalled = wall > max(STALL_S, 4 * self._usual) and cpu < 0.85 * self.count * wall
        if stalled and self.count > 1:
            self._set(max(1, min(self.count - 1, round(cpu / wall))))
            self._retry_at = now + self._patience
            self._patience = min(2 * self._patience, LONGEST_RETRY_S)
        elif self.count < self._most:
            if now > self._retry_at:
                self._set(self._most)
        else:
            self._usual = min(self._usual or wall, wall)
            if now > self._retry_at + FIRST_RETRY_S:
                self._patience = FIRST_RETRY_S

    def _set(self, count: int) -> None:
        self.count = count
        self._apply(count)
