"""The live picture: an image and its sentence, which follow whatever view they are given.

A request gets the full picture if that can be had soon, and otherwise a rough but true one. The background
then computes the full one's numbers, and those of its neighbours. Everything is drawn here, on the kernel's
own thread. While a request is being served the browser merges further moves of a slider into one message, so
a drag leaves no queue behind.
"""

import signal
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from html import escape
from typing import Any

import ipywidgets as widgets

from ..algorithm.progress import watching
from ..analysis.cache import Store, forget
from ..views.canvas import Frame, frame_of
from ..views.effort import Effort
from ..views.view import View
from .background import BACKGROUND, REPORT, Job, Priority, running_loop
from .page import styled
from .patience import within
from .preview import Previews

REFINING = "A rough picture. Refining…"
PATIENCE = 0.9  # seconds that the full picture's numbers may take, before a rough one is shown instead
DRAG = 0.15  # seconds; a request this soon after the last picture is part of a drag or a film

_frames: Store[Frame] = Store(capacity=48)  # about 200 kB each
_numbers: Store[Any] = Store(capacity=16)  # of views with a learner's answer, whose frames would go stale


class Picture:
    def __init__(self) -> None:
        self.view: View[Any] | None = None
        self.error: BaseException | None = None
        self.frame: Frame | None = None  # None while there is no picture of `view`
        self.on_frame: Callable[[], None] = lambda: None
        self.savers: list[widgets.Button] = []  # these are enabled only while there is something to save
        self.image = widgets.Image(format="jpeg")
        self.caption = styled(widgets.HTML(), "rt-caption")
        self.status = styled(widgets.HTML(), "rt-status")
        # The image twice: a narrow page shows its two halves, one above the other.
        self._box = styled(widgets.Box([self.image, self.image]), "rt-frame", "rt-stale", "rt-empty")
        hello = styled(widgets.Button(), "rt-hello")  # hidden; page.js presses it
        hello.on_click(lambda _: self._send_again())
        self._previews = Previews()
        parts = [self._box, self.status, self.caption, hello, self._previews.widget]
        self.widget = styled(widgets.VBox(parts), "rt-picture")
        self._answer: object = None  # the version of the learner's answer that was last drawn
        self._request: object = None
        self._in_film = False
        self._reported = self._served = 0.0  # when the status last changed, and the last request ended

    def show(self, view: View[Any], ahead: Mapping[str, Sequence[View[Any]]] | None = None) -> None:
        """Show `view`, and prepare those in `ahead`: for some controls, the views one key press away."""
        with BACKGROUND.paused():
            self.view = view
            request = self._request = object()

            def wanted() -> bool:
                return self.view is view and self._request is request

            self._previews.follow(view)
            if frame := _frames.get(view):
                self._present(frame)
            else:
                moving = time.monotonic() - self._served < DRAG
                with self._attempt("Computing…", announce=not moving):
                    numbers, complete = self._first_numbers(view, moving=moving)
                    self._draw(view, numbers, complete=complete)
                    if not complete:
                        done, progress = partial(self._refined, view), partial(self._report, REFINING)
                        in_full = partial(_in_full, view)
                        BACKGROUND.submit(Job(Priority.REFINE, in_full, wanted, done, self.fail, progress))
            for name, neighbours in (ahead or {}).items():
                for each in neighbours:
                    keep = partial(self._keep, each, preview=name == "K")
                    BACKGROUND.submit(Job(Priority.LOOK_AHEAD, partial(_unless_drawn, each), wanted, keep))
            self._served = time.monotonic()

    def set_film(self, playing: bool) -> None:
        """A film's frames are coarse. The one that it stops on is drawn again."""
        was_playing, self._in_film = self._in_film, playing
        if was_playing and not playing and self.view is not None:
            self.show(self.view)

    def follow_readers_code(self, view: View[Any]) -> None:
        """After a cell, show `view` again if its answer changed, or if its functions are still at work."""
        unfinished = view.own_functions and self.frame is not None and not self.frame.complete
        if unfinished or view.answer_version() != self._answer:
            self.show(view)

    @contextmanager
    def busy(self, doing: str = "Computing…", *, announce: bool = True) -> Iterator[None]:
        """Grey the picture out and show progress, until the next `show` or `fail`, or an interrupt.

        Without `announce`, only work that proves slow shows. That spares a film four messages a frame.
        """
        with BACKGROUND.paused(), watching(partial(self._report, doing)):
            if announce:
                self._box.add_class("rt-stale")
                self._say(doing)
            try:
                yield
            except KeyboardInterrupt as interrupt:
                self.fail(interrupt)
                raise

    def fail(self, error: BaseException) -> None:
        """Say what went wrong in place of the sentence, and grey out the picture that no longer holds."""
        self.view, self.error = None, error
        self._previews.follow(None)
        reason = str(error) if isinstance(error, ValueError) else f"{type(error).__name__}: {error}"
        if isinstance(error, KeyboardInterrupt):
            reason = "It was interrupted. Move a control to try again."
        self.caption.value = f'<p class="rt-error">This cannot be drawn. {escape(reason)}</p>'
        self._box.add_class("rt-stale")
        self._settle(None)

    def export(self, make: Callable[[View[Any]], bytes]) -> bytes | None:
        """A file made from the full picture, or None if there is no picture."""
        if (view := self.view) is not None:
            with self._attempt("Saving…"):
                content = make(view)
                self._draw(view, _in_full(view), complete=True)
                return content
        return None

    @contextmanager
    def _attempt(self, doing: str, *, announce: bool = True) -> Iterator[None]:
        try:
            with self.busy(doing, announce=announce):
                yield
        except Exception as error:  # a widget's callback would swallow it without a word
            self.fail(error)

    def _first_numbers(self, view: View[Any], *, moving: bool) -> tuple[Any, bool]:
        """And whether they are complete. A rough picture delays the full one, so it is a last resort."""
        if running_loop() is None:  # nothing could refine it
            return _in_full(view), True
        numbers = _numbers.get(view)
        at_rest = self.frame is not None and self.frame.complete and not moving
        if numbers is None and at_rest:
            numbers = within(PATIENCE, partial(_in_full, view))
        if numbers is not None:
            return numbers, True
        effort = Effort(hurried=True)
        return view.compute(effort), effort.complete

    def _keep(self, view: View[Any], numbers: Any, *, preview: bool) -> None:
        """Draw a picture ahead of time, unless that would run an answer at values its author never chose."""
        if view.own_functions:
            return
        if view.answer_version() is not None:
            _numbers.put(view, numbers)
            return
        with suppress(Exception), watching(lambda done: None):  # a failure is said if the reader comes here
            frame = _frames.get(view) or _frames.put(view, frame_of(view, numbers, complete=True))
            if preview:
                self._previews.send(view, frame.jpeg)

    def _refined(self, view: View[Any], numbers: Any) -> None:
        try:
            with _interruptible(), watching(partial(self._report, REFINING)):
                self._draw(view, numbers, complete=True)
        except (Exception, KeyboardInterrupt) as error:  # either would otherwise reach the kernel's loop
            self.fail(error)

    def _draw(self, view: View[Any], numbers: Any, *, complete: bool) -> None:
        try:
            frame = frame_of(view, numbers, complete=complete, coarse=self._in_film)
        finally:
            self._answer = view.answer_version()
        if complete and not (self._in_film or view.own_functions):  # see `analysis.cache`
            if self._answer is None:
                _frames.put(view, frame)
            else:
                _numbers.put(view, numbers)
        self._present(frame)

    def _present(self, frame: Frame) -> None:
        self.error = None
        self.image.value = frame.jpeg
        (self._box.add_class if frame.tall else self._box.remove_class)("rt-tall")
        self._box.remove_class("rt-stale").remove_class("rt-empty")
        self.caption.value = f'<p data-titles="{escape(frame.titles)}">{escape(frame.caption)}</p>'
        self._settle(frame)

    def _settle(self, frame: Frame | None) -> None:
        self.frame = frame
        self._say(REFINING if frame and not frame.complete else "")
        for button in self.savers:
            button.disabled = frame is None
        self.on_frame()

    def _send_again(self) -> None:
        """page.js asks for this once the picture is on the page.

        A page that connects takes a snapshot of every widget, and only later starts to listen for changes.
        Whatever the background finished in between was lost.
        """
        for widget in (self.image, self._box, self.caption, self.status, *self.savers):
            widget.send_state()
        self._previews.send_again()

    def _report(self, doing: str, done: float) -> None:
        if time.monotonic() - self._reported > REPORT:
            self._say(doing, f'<progress aria-label="Progress of this curve" value="{done:.2f}"></progress>')

    def _say(self, doing: str, bar: str = "") -> None:
        self._reported = time.monotonic()
        self.status.value = doing and f'<span class="rt-busy">{doing} {bar}</span>'


def forget_pictures() -> None:
    """Cached pictures and results keep their problems alive, and an uploaded one can be large."""
    _frames.clear()
    _numbers.clear()
    forget()


def _in_full(view: View[Any]) -> Any:
    known = _numbers.get(view)
    return view.compute(Effort()) if known is None else known


def _unless_drawn(view: View[Any]) -> Any:
    return None if _frames.get(view) else _in_full(view)


@contextmanager
def _interruptible() -> Iterator[None]:
    """A kernel ignores Interrupt except while it serves a message, and a finished job is no message."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, before)
