"""One thread that computes what nobody is waiting for. It never draws, and never touches a widget.

A job's outcome goes back to the event loop that asked for it. When a real request comes, the job in hand is
unwound and queued again. It is never made to wait halfway, where it might hold a lock that the request needs.
"""

import atexit
import heapq
import itertools
import threading
import time
from asyncio import AbstractEventLoop, get_running_loop
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import Context
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

from ..algorithm.progress import Watcher, watching

DELIVERY = 0.06  # seconds for a picture to reach the screen; looking ahead would take the processor from that
REPORT = 0.4  # seconds between two reports of progress


class Priority(IntEnum):
    REFINE = 0
    LOOK_AHEAD = 1


def _ignore(_: object) -> None:
    pass


@dataclass(frozen=True)
class Job:
    """`compute` runs in the background for as long as the job is `wanted`. The rest run on the loop."""

    priority: Priority
    compute: Callable[[], Any]
    wanted: Callable[[], bool] = lambda: True
    done: Callable[[Any], None] = _ignore
    failed: Callable[[BaseException], None] = _ignore
    progress: Watcher = _ignore


class _GiveWay(BaseException):
    """Unwinds a job. Like an interrupt it is no failure, so `except Exception` lets it through."""


def running_loop() -> AbstractEventLoop | None:
    """A kernel's event loop. A plain script has none."""
    try:
        return get_running_loop()
    except RuntimeError:
        return None


class Background:
    def __init__(self) -> None:
        self._changed = threading.Condition()  # guards all of these, and is never held while a job runs
        self._queue: list[tuple[tuple[int, int, int], Job, AbstractEventLoop]] = []
        self._numbers = itertools.count()
        self._requests = self._serving = 0  # so far, and right now
        self._quiet_until = 0.0
        self._stopping = False
        self._thread = threading.Thread(target=self._serve, name="rnpg-teach background", daemon=True)
        self._thread.start()
        atexit.register(self.stop)

    @contextmanager
    def paused(self, rest: float = 0.0) -> Iterator[None]:
        """Serve a real request, and then leave the processor to the browser for `rest` seconds."""
        with self._changed:
            self._requests += 1
            self._serving += 1
        try:
            yield
        finally:
            with self._changed:
                self._serving -= 1
                self._quiet_until = time.monotonic() + rest
                self._changed.notify()

    def submit(self, job: Job) -> None:
        """Within a priority, the latest request's jobs go first. With no loop there is nobody to serve."""
        if loop := running_loop():
            with self._changed:
                heapq.heappush(self._queue, ((job.priority, -self._requests, next(self._numbers)), job, loop))
                self._changed.notify()

    def stop(self) -> None:
        """Python must not shut down around a thread that is inside NumPy."""
        with self._changed:
            self._stopping = True
            self._changed.notify()
        self._thread.join(timeout=2)

    def _serve(self) -> None:
        while True:
            with self._changed:
                while not self._stopping and (wait := self._wait()) != 0:
                    self._changed.wait(wait)
                if self._stopping:
                    return
                entry, requests = heapq.heappop(self._queue), self._requests
            if not self._run(*entry[1:], requests):
                with self._changed:
                    heapq.heappush(self._queue, entry)

    def _wait(self) -> float | None:
        """Seconds until the next job may start, or None if only a change can let one."""
        if self._serving or not self._queue:
            return None
        _, job, _ = self._queue[0]
        start = self._quiet_until + DELIVERY * (job.priority is Priority.LOOK_AHEAD)
        return max(start - time.monotonic(), 0)

    def _run(self, job: Job, loop: AbstractEventLoop, requests: int) -> bool:
        """Whether the job is over. If not, it gave way to a request."""
        reported = time.monotonic()

        def post(callback: Callable[[Any], None], value: Any) -> threading.Event:
            called = threading.Event()

            def call() -> None:
                try:
                    if job.wanted():
                        callback(value)
                finally:
                    called.set()

            with suppress(RuntimeError):  # the loop has closed
                # In this thread's context, the callback's own work would report to `checkpoint`.
                loop.call_soon_threadsafe(call, context=Context())
            return called

        def checkpoint(done: float) -> None:
            nonlocal reported
            if self._stopping or self._requests != requests or not job.wanted():
                raise _GiveWay
            if time.monotonic() - reported > REPORT:
                reported = time.monotonic()
                post(job.progress, done)

        try:
            if loop.is_closed() or not job.wanted():
                return True
            with watching(checkpoint):
                called = post(job.done, job.compute())
        except _GiveWay:
            return False
        except BaseException as error:
            called = post(job.failed, error)
        # Drawing beside another job would be several times slower. A long cell may keep the loop, though.
        called.wait(timeout=0.5)
        return True


BACKGROUND = Background()
