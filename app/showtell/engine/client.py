"""The engine as the fronts see it: in a child process, loaded on demand."""

import threading
import time
from typing import Any

from showtell import settings
from showtell.child import Child
from showtell.engine.request import Answer, ModelFiles, Request, Tuning
from showtell.jobs import Job


def tuning_from_settings() -> Tuning:
    chosen = settings.load()
    return Tuning(chosen.threads, chosen.context_tokens, chosen.cache_megabytes * 1_000_000)


class EngineClient:
    def __init__(self, tuning: Tuning | None = None) -> None:
        self.child = Child("showtell.engine.engine:Engine", "The model")
        self.load_seconds = 0.0  # all the time spent on loading so far
        self._tuning = tuning
        self._loaded: object = None
        self._lock = threading.RLock()

    def load(self, files: ModelFiles, job: Job) -> None:
        with job.holding(self._lock):
            tuning = self._tuning or tuning_from_settings()
            if self._loaded == (self.child.pid, files, tuning):
                return
            job.progress("Loading the model")
            started = time.perf_counter()
            self.child.close()
            try:
                self.child.call("load", files, tuning, job=job)
            except BaseException:
                self.child.close()
                raise
            self._loaded = (self.child.pid, files, tuning)
            self.load_seconds += time.perf_counter() - started

    def call(self, method: str, files: ModelFiles, request: Request, job: Job) -> Any:
        with job.holding(self._lock):
            self.load(files, job)
            return self.child.call(method, request, job=job)

    def prepare(self, files: ModelFiles, request: Request, job: Job) -> None:
        self.call("prepare", files, request, job)

    def answer(self, files: ModelFiles, request: Request, job: Job) -> Answer:
        answer: Answer = self.call("answer", files, request, job)
        return answer

    def save(self) -> None:
        with self._lock:
            if self.child.pid:
                self.child.call("save", job=Job())

    def close_if_idle(self, seconds: float) -> None:
        if self._lock.acquire(blocking=False):
            try:
                self.child.close_if_idle(seconds)
            finally:
                self._lock.release()

    def close(self) -> None:
        self.child.close()
