"""Runs in a page's kernel: draw each combination of a picture's controls, and describe the result."""

import io
import math
from collections.abc import Callable, Mapping
from itertools import count, product
from pathlib import Path
from typing import Any

from IPython import get_ipython
from IPython.display import display
from PIL import Image

from ..algorithm import progress
from ..app.explorer import Explorer
from ..app.state import KEYS, State
from ..course.answer import AnswerView
from ..model import gallery
from ..model.writing import write_file
from ..views.canvas import Frame, frame_of
from ..views.controls import Choice, Control
from ..views.effort import Effort
from ..views.style import spelled
from ..views.view import View
from .stops import chosen_stops

FLIP_BOOK = "application/vnd.rnpg-teach.flip-book+json"
PIXELS = 1560  # a frame's width: 1.5 times the 1,040 at which site.css shows it


class Studio:
    """While one is open, an explorer displays itself as a flip-book, and nothing shows a progress bar."""

    def __init__(self, folder: str, page: str, stops: int) -> None:
        self.text = ""  # the prose around the cell that is about to run
        self._folder, self._stops = Path(folder), stops
        self._names = (f"{page}-{number}" for number in count())
        shell: Any = get_ipython()
        shell.display_formatter.ipython_display_formatter.for_type(Explorer, self._show_explorer)
        progress.PATIENCE = math.inf

    def show_tab(self, tab: str) -> None:
        """One of the dashboard's views, as it opens on each problem of the gallery."""
        problems = Choice("Problem", {name: name.replace("_", " ") for name in gallery.PROBLEMS})
        state = State(tab)
        self._show(
            {"K": KEYS["K"], "problem": problems},
            state.values,
            lambda K, problem: state.with_value("problem", problem).with_value("K", K).view,
            fixed=("B", "alpha", "decay", "damping"),
        )

    def _show_explorer(self, explorer: Explorer) -> None:
        explorer.close()
        controls = {name: knob.control for name, knob in explorer.knobs.items()}
        opening = {name: knob.value for name, knob in explorer.knobs.items()}
        self._show(controls, opening, explorer.view.but, guess=list(explorer.guess))

    def _show(
        self,
        controls: Mapping[str, Control],
        opening: Mapping[str, Any],
        view_at: Callable[..., View[Any]],
        *,
        guess: list[str] | None = None,
        fixed: tuple[str, ...] = (),
    ) -> None:
        """`fixed` names settings that have no control, and whose values are written above each frame."""
        name, stops = next(self._names), chosen_stops(controls, opening, self.text, self._stops)
        for stale in filter(Path.is_file, self._folder.glob(f"{name}-*.webp")):
            stale.unlink()
        combinations = list(product(*stops.values()))
        views = [view_at(**dict(zip(stops, values, strict=True))) for values in combinations]
        first = views[place := combinations.index(tuple(opening[key] for key in stops))]
        book = {
            "name": name,
            "guess": guess,
            "exercise": _exercise_of(first),
            "height": round(100 * first.layout.height),  # from inches to the page's pixels
            "opening": place,
            "controls": [
                {
                    "label": control.label,
                    "menu": isinstance(control, Choice),
                    "words": [control.words(value) for value in stops[key]],
                    "opening": stops[key].index(opening[key]),
                }
                for key, control in controls.items()
            ],
            "frames": [self._draw(view, f"{name}-{k}", fixed) for k, view in enumerate(views)],
        }
        display({FLIP_BOOK: book}, raw=True)

    def _draw(self, view: View[Any], name: str, fixed: tuple[str, ...]) -> dict[str, Any]:
        """A picture that an answer draws on is drawn both without one and with the solution."""
        numbers = view.compute(Effort())
        frame = {"fixed": ", ".join(spelled(key, view.value(key)) for key in fixed)}
        if not _exercise_of(view):
            return frame | self._save(frame_of(view, numbers, complete=True), name)
        blank = self._save(frame_of(view.but(yours=None), numbers, complete=True), name)
        solved = self._save(frame_of(view, numbers, complete=True), f"{name}-solved")
        return frame | blank | {"solved": solved}

    def _save(self, frame: Frame, name: str) -> dict[str, Any]:
        image, webp = Image.open(io.BytesIO(frame.jpeg)), io.BytesIO()
        image.thumbnail((PIXELS, PIXELS))
        image.save(webp, "WEBP", quality=72, method=2)
        write_file(self._folder / f"{name}.webp", webp.getvalue())
        return {"src": f"{self._folder.name}/{name}.webp", "titles": frame.titles, "caption": frame.caption}


def _exercise_of(view: View[Any]) -> str | None:
    return view.exercise if isinstance(view, AnswerView) and view.yours else None
