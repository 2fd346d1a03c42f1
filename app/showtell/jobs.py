"""The one shape of slow work: it reports events, can be cancelled, and returns or raises."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from showtell.errors import Cancelled


class Event:
    """Anything that a job tells its front while it runs."""


@dataclass(frozen=True)
class Progress(Event):
    stage: str
    done: float = 0
    total: float = 0  # 0 when the length of the stage is unknown
    in_bytes: bool = False


@dataclass(frozen=True)
class Notice(Event):
    """Something was left out or changed, and the user should know."""

    text: str


@dataclass(frozen=True)
class Words(Event):
    """The next piece of a model's reply."""

    text: str
    thinking: bool = False


class Job:
    def __init__(self, listener: Callable[[Event], None] = lambda event: None) -> None:
        self.report = listener
        self.cancelled = False
        self._lock = threading.Lock()
        self._on_cancel: list[Callable[[], None]] = []

    def cancel(self) -> None:
        """Safe from any thread."""
        with self._lock:
            self.cancelled = True
            callbacks, self._on_cancel = self._on_cancel, []
        for callback in callbacks:
            callback()

    def check(self) -> None:
        if self.cancelled:
            raise Cancelled

    def progress(self, stage: str, done: float = 0, total: float = 0) -> None:
        self.check()
        self.report(Progress(stage, done, total))

    @contextmanager
    def on_cancel(self, callback: Callable[[], None]) -> Iterator[None]:
        """Have `callback` interrupt work that cannot call `check` for itself."""
        with self._lock:
            self.check()
            self._on_cancel.append(callback)
        try:
            yield
        finally:
            with self._lock:
                if callback in self._on_cancel:
                    self._on_cancel.remove(callback)

    @contextmanager
    def holding(self, lock: "threading.RLock") -> Iterator[None]:
        """Wait for a lock, unless cancelled first."""
        while not lock.acquire(timeout=0.05):
            self.check()
        try:
            self.check()
            yield
        finally:
            lock.release()

    @contextmanager
    def step(self, listener: Callable[[Event], None]) -> Iterator["Job"]:
        """A part of this job that is cancelled with it, but reports to `listener`."""
        part = Job(listener)
        with self.on_cancel(part.cancel):
            yield part
