"""A stamp must never stand in for something that looks different."""

from dataclasses import dataclass

import pytest

from rnpg_teach.views.canvas import frame_of
from rnpg_teach.views.panel import Axis, Panel
from rnpg_teach.views.view import View


@dataclass(frozen=True)
class Lettered(View):
    text: tuple = ()
    entry: tuple = ()  # of the legend; its line is empty, so nothing else shows its look
    at: float = 0.5

    def compute(self, effort):
        raise NotImplementedError

    describe, rows = (lambda self, numbers: ""), (lambda self, numbers: [])

    def panels(self, numbers):
        return [Panel("A title", Axis("x", 0, 1), Axis("y", 0, 1))] * 2

    def draw(self, left, right, numbers):
        left.text(self.at, 0.5, "some words", **dict(self.text))
        right.plot([], [], **{"label": "an entry", "color": "black", "marker": "o"} | dict(self.entry))

    def jpeg(self):
        return frame_of(self, None, complete=True).jpeg


TEXTS = {"color": "red", "fontsize": 14, "fontweight": "bold", "rotation": 90, "ha": "right", "alpha": 0.5}
ENTRIES = {"label": "another", "color": "red", "linestyle": ":", "marker": "s", "fillstyle": "none"}


@pytest.mark.parametrize(("part", "changes"), [("text", TEXTS), ("entry", ENTRIES)])
def test_each_change_of_look_shows(part, changes):
    views = [Lettered(), *(Lettered(**{part: (change,)}) for change in changes.items())]
    assert len({view.jpeg() for view in views}) == len(views)


def test_a_text_is_whole_after_it_was_first_met_at_the_edge_of_the_page():
    black, same_black = (("color", "#000001"),), (("color", "#000001ff"),)  # two stamps of one look
    Lettered((*black, ("ha", "right")), at=-0.15).jpeg()
    assert Lettered((*black, ("ha", "right"))).jpeg() == Lettered((*same_black, ("ha", "right"))).jpeg()
