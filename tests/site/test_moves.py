"""Each move that a lesson's text asks for has a frame on the site, at its default size."""

import re

import nbformat
import pytest
from lessons import pictures_of

from rnpg_teach.course.solved import lessons
from rnpg_teach.launch.notebooks import shipped_notebooks
from rnpg_teach.site import STOPS
from rnpg_teach.site.pages import prose_around
from rnpg_teach.site.stops import chosen_stops
from rnpg_teach.views.controls import CONTROLS

LESSONS = {lesson.name[:2]: lesson for lesson in lessons(shipped_notebooks())}

# A lesson, which of its pictures, the words that ask, and what the controls must then be able to read.
# Where the words name no value, the control must stop between its ends too, or have its whole menu.
MOVES = [
    ("00", 0, "drag $K$ to 30", {"K": "30"}),
    ("01", 0, r"drag $\gamma$ to both ends", {"gamma": "0.1; 0.999"}),
    (
        "01",
        0,
        r'return to $\gamma = 0.9$ and raise "right" in A to 0.95',
        {"gamma": "0.9", "right_in_a": "0.95"},
    ),
    ("01", 2, "raise $N$ from 10 to 1,000", {"samples": "10; 1000"}),
    ("01", 4, "raise $N$, and switch between the two kinds of walk", {"samples": "", "method": ""}),
    ("01", 4, r"Raise $\gamma$ to 0.99", {"gamma": "0.99"}),
    ("02", 0, r"drag the initial $\theta_2$ between 0 and −4", {"theta2": "0; −4"}),
    ("02", 1, r"drag $\theta_1$ to the left", {"theta1": ""}),
    ("02", 3, "then drag $c$", {"scale": ""}),
    ("02", 5, r"Drag $\varepsilon$ down to 0, then up to 1", {"damping": "0; 1"}),
    ("02", 6, "Raise the budget", {"budget": ""}),
    ("03", 0, "drag the gap to 2", {"gap": "2"}),
    ("03", 2, "step through the iterations", {"n": "7; 19"}),
    ("03", 2, "Set $K = 1$", {"K": "1"}),
    ("03", 4, "Keep the gap at 4 below, and lower $B$ to 8", {"gap": "4", "B": "8"}),
    (
        "03",
        4,
        "Set the gap to 2, switch the ratio to policies, and raise $B$",
        {"gap": "2", "ratio": "", "B": ""},
    ),
    ("04", 0, r"move $\alpha$, and afterwards $K$", {"alpha": "0.001", "K": ""}),
    ("04", 1, "switch the path to frozen", {"path": ""}),
    ("04", 4, "raise the decay to 0.6", {"decay": "0.6"}),
    ("05", 0, "move $K$, and afterwards double $B$", {"K": "10", "B": "8; 16"}),
    ("05", 1, "raise the drift to its end", {"speed": "0.12"}),
    ("05", 2, "then move $K$", {"K": ""}),
    ("06", 0, r"move $\alpha$, and afterwards $K$", {"alpha": "0.002", "K": ""}),
    ("06", 2, "move time forward, and afterwards move the wall", {"time": "", "wall": ""}),
    ("06", 3, "move $K$ and $B$, and afterwards use the menu", {"K": "", "B": "", "fisher": ""}),
    ("07", 0, "try the other problems", {"problem": ""}),
    ("07", 1, "set the Fisher control to exact", {"fisher": "exact"}),
    ("07", 2, r"and then raise $\alpha$", {"alpha": ""}),
    (
        "07",
        3,
        "drag $K$ to 20, and then undo one shortcut at a time",
        {"K": "20", "weights": "", "advantage": ""},
    ),
    ("08", 0, "drag the iteration $n$", {"n": ""}),
    ("08", 2, "drag $K$ to 20, and then raise $B$", {"K": "20", "B": "256"}),
    ("08", 4, "drag $K$ to 5 and on to 30", {"K": "5; 30"}),
    ("09", 0, "Choose, and read the grey circles", {}),
    ("09", 0, "lower $B$ to 2, and see whether a larger $K$", {"B": "2", "K": ""}),
    ("09", 1, "If there is room, raise $B$", {"B": ""}),
    ("09", 2, "set the decay to 0", {"decay": "0"}),
    ("09", 2, "More replications will lower that limit", {"replications": "16384"}),
    ("09", 3, "drag $K$ to 50", {"K": "50"}),
    ("09", 4, "Choose, then try each", {"alpha": "0.00455; 4.55×10⁻⁴", "K": "5; 50"}),
    ("10", 0, "drag the slider to 1", {"way": "1"}),
    ("10", 1, r"drag $\alpha$ to 10", {"alpha": "10"}),
    ("10", 2, r"raise $\varepsilon$ to 1", {"damping": "1"}),
    ("10", 2, "each parameter stays between $-1$ and 1", {"damping": "0.01", "wall": "1"}),
    ("10", 3, r"try other values of $\delta$", {"trust_region": ""}),
    ("10", 4, "try $B = 512$, and then $B = 32$ starting anywhere", {"B": "512; 32", "starts": "anywhere"}),
    ("11", 0, "by moving $c$", {"multiple": ""}),
    ("11", 2, "then raise $K$", {"K": ""}),
    ("11", 3, "try both problems", {"problem": ""}),
    ("11", 4, "Leave `river` for last, and raise its draws", {"problem": "river", "draws": ""}),
    ("11", 5, "switch the search", {"search": ""}),
    ("12", 0, "raise $B$, and afterwards shorten the travel", {"B": "", "travel": ""}),
    ("12", 2, "Lower $K$ to 2", {"K": "2"}),
    ("12", 3, "then move $B$", {"B": ""}),
    ("12", 4, "then move $K$", {"K": ""}),
    ("12", 7, "move the slider to find your rule's best", {"alpha": ""}),
    ("13", 0, r"move $\alpha$ to its lowest value", {"alpha": "3×10⁻⁴"}),
    ("13", 1, r"set $\alpha = 0.02$ and $K = 1$", {"alpha": "0.02", "K": "1; 20"}),
    ("13", 2, r"move the decay, and afterwards raise $\alpha$", {"decay": "1", "alpha": "0.125"}),
    ("13", 3, "switch to the exact Fisher matrix, and move $K$", {"fisher": "exact", "K": ""}),
    ("13", 4, "switch to shared batches and move $K$", {"fisher": "", "K": ""}),
]


def prose_of(number):
    cells = nbformat.read(LESSONS[number], 4).cells
    return " ".join(" ".join(cell.source for cell in cells if cell.cell_type == "markdown").split())


@pytest.mark.parametrize(("number", "which", "words", "readings"), MOVES)
def test_the_move_can_be_made(number, which, words, readings):
    assert words in prose_of(number)
    picture = pictures_of(LESSONS[number])[which]
    text = prose_around(nbformat.read(LESSONS[number], 4), picture.place)
    stops = chosen_stops(picture.controls, picture.opening, text, STOPS)
    for name, wanted in readings.items():
        control = picture.controls[name]
        if wanted:
            assert set(wanted.split("; ")) <= set(map(control.words, stops[name]))
        else:
            whole = len(control.values)
            assert len(stops[name]) >= (whole if hasattr(control, "options") else min(4, whole))


@pytest.mark.parametrize("number", LESSONS)
def test_each_request_that_follows_a_prediction_is_listed(number):
    listed = [words for lesson, _, words, _ in MOVES if lesson == number]
    requests = re.findall(r"Choose, .*?\.(?= |$)", prose_of(number))
    assert requests
    assert [request for request in requests if not any(words in request for words in listed)] == []


def test_a_long_slider_keeps_its_ends_its_opening_and_the_round_values():
    kept = chosen_stops({"K": CONTROLS["K"]}, {"K": 17}, "Drag it to 43.", 24)["K"]
    assert {*range(1, 11), 17, 20, 30, 43, 50} <= set(kept)
    assert len(kept) == 24
    assert chosen_stops({"K": CONTROLS["K"]}, {"K": 17}, "Drag it to 43.", 2)["K"] == [1, 17, 50]
