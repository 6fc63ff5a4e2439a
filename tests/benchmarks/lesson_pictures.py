"""In the lessons, a move to the finished picture over the stock time. Target: 3, or 10 for a contest."""

from statistics import median

from lessons import pictures_of

from rnpg_teach.course.solved import lessons
from rnpg_teach.launch.notebooks import shipped_notebooks

from .stopwatch import finished_picture, serving_cell, stock_timer, timed_page
from .timing import header, row

PAGE = """
import os
from urllib.parse import parse_qsl

from IPython.display import display
from lessons import pictures_of
from rnpg_teach.app.explorer import Explorer
from rnpg_teach.app.knob import Knob
from rnpg_teach.launch.notebooks import shipped_notebooks

Knob.neighbours = lambda self: []  # so that nothing is drawn ahead
for shown in pictures_of(shipped_notebooks() / dict(parse_qsl(os.environ["QUERY_STRING"]))["lesson"]):
    display(Explorer(shown.view, shown.controls))
"""


def one_notch_each(page, explorer, shown):
    """Every control in turn, from the opening settings."""
    for knob, (name, control) in zip(explorer.locator(".rt-knob").all(), shown.controls.items(), strict=True):
        handle = knob.locator("select, [role=slider]")
        if handle.count():  # a seed is typed
            keys = ["ArrowDown", "ArrowUp"] if knob.locator("select").count() else ["ArrowRight", "ArrowLeft"]
            there, back = reversed(keys) if shown.opening[name] == control.values[-1] else keys
            handle.press(there)
            yield f"{type(shown.view).__name__}, {name}", finished_picture(page)
            handle.press(back)
            finished_picture(page)


def main(seed):
    with timed_page() as page, serving_cell(PAGE) as server, stock_timer(page) as stock_time:
        header("lesson", "stock", "moves", "median", "worst", "those over 3")
        for lesson in lessons(shipped_notebooks()):
            stock, pictures, times = stock_time(), pictures_of(lesson), []
            page.goto(server.url(f"lesson={lesson.name}"))
            page.wait_for_function(f"document.querySelectorAll('.rt-caption p').length == {len(pictures)}")
            finished_picture(page)
            for explorer, shown in zip(page.locator(".rt-explorer").all(), pictures, strict=True):
                times += [
                    (time / stock, move) for move, time in one_notch_each(page, explorer, shown) if time
                ]
            over = "; ".join(f"{move} {ratio:.1f}" for ratio, move in times if ratio > 3)
            ratios = [ratio for ratio, _ in times]
            row(
                lesson.name[:2],
                f"{stock:.0f} ms",
                len(times),
                f"{median(ratios):.1f}",
                f"{max(ratios):.1f}",
                over,
            )
        page.goto("about:blank")
