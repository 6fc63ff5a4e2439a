"""Times in Chromium from a reader's move to new pixels, and a stock `interact` page to set them beside."""

import sys
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from playwright.sync_api import TimeoutError as PageTimeoutError
from servers import SERVE, write_notebook

from .browsing import chromium, serving

STOCK_PAGE = """
import matplotlib.pyplot as plt
import numpy as np
from ipywidgets import interact

@interact(K=(1, 50))
def picture(K=5):
    figure, axes = plt.subplots(1, 2, figsize=(10.4, 4.3))
    for ax in axes:
        for line in range(3):
            ax.plot(np.arange(100), np.sin(np.arange(100) / K + line), label=f"line {line}")
        ax.set(title=f"K = {K}", xlabel="x", ylabel="y")
        ax.legend(loc="upper right")
    plt.show()
"""
# From the last move, or else from the start of navigation, to each new image that is decoded and painted.
STOPWATCH = """
window.laps = [];
window.moved = 0;
for (const kind of ["keydown", "click", "change"]) {
  addEventListener(kind, ({ target, timeStamp, isTrusted }) => {
    if (kind === "change" ? target.matches("select") : isTrusted) [moved, window.laps] = [timeStamp, []];
  }, true);
}
document.addEventListener("load", async ({ target }) => {
  if (!(target.naturalWidth > 300 && target.checkVisibility())) return;
  const [start, own] = [moved, laps];
  await target.decode().catch(() => {});
  requestAnimationFrame(() => own.push(performance.now() - start));
}, true);
// Some moves leave the image as it was, and end only in the page's saying that it is no longer busy.
window.busy = false;
new MutationObserver(() => {
  if (busy && !document.querySelector(".rt-busy")) window.idle = performance.now();
  busy = Boolean(document.querySelector(".rt-busy"));
}).observe(document, { childList: true, subtree: true });
"""


@contextmanager
def timed_page():
    with chromium() as context:
        context.add_init_script(STOPWATCH)
        yield context.new_page()


@contextmanager
def serving_cell(source):
    with TemporaryDirectory() as folder:
        tests = f"import sys; sys.path.append({str(Path(__file__).parents[1])!r})"
        notebook = write_notebook(Path(folder, "page.ipynb"), tests, source)
        with serving(sys.executable, "-c", SERVE, notebook) as server:
            yield server


def first_picture(page, timeout=None):
    page.wait_for_function("laps.length", timeout=timeout, polling=50)
    return page.evaluate("laps[0]")


def finished_picture(page):
    """None if the move changed nothing."""
    page.wait_for_function("!busy && (laps.length || performance.now() - moved > 1000)", polling=100)
    page.wait_for_timeout(150)  # the last image may still be on its way
    return page.evaluate("Math.max(0, ...laps, (window.idle ?? 0) - moved)") or None


def opening(page, address, patience=10_000):
    while True:
        page.goto("about:blank")
        page.wait_for_timeout(1000)  # for the last kernel to go
        page.goto(address, wait_until="commit")
        try:
            return first_picture(page, timeout=patience)
        except PageTimeoutError:
            print(f"(A page hung as it loaded, and was opened again: ?{address.partition('&')[2]})")


def following_k(page, address, presses=20):
    """The median of some presses, at two a second."""
    opening(page, address)
    page.wait_for_timeout(3000)  # a reader looks first
    laps = []
    for _ in range(presses):
        page.get_by_role("slider").first.press("ArrowRight")
        laps.append(first_picture(page))
        page.wait_for_timeout(max(500 - laps[-1] - 25, 0))
    return median(laps)


@contextmanager
def stock_timer(page):
    """Times the stock page afresh at each call, since a shared machine's speed drifts."""
    with serving_cell(STOCK_PAGE) as stock:
        yield lambda: following_k(page, stock.url(), presses=10)
