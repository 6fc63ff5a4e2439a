"""A move to the finished picture, over the stock page's time. Targets: 3 on the gallery, 10 on Gymnasium."""

from statistics import median

from servers import RNPG_TEACH

import rnpg_teach as rt
from rnpg_teach.app.guides import TABS
from rnpg_teach.app.state import KEYS

from .browsing import serving
from .stopwatch import finished_picture, opening, stock_timer, timed_page
from .timing import header, row

PROBLEMS = [*rt.gallery.PROBLEMS, "FrozenLake8x8-v1", "Taxi-v4"]
# Each is moved from the opening settings, and then put back. K goes past the neighbours that are drawn ahead.
NOTCH = "ArrowRight", "ArrowLeft"
SLIDERS = {"Window K": ("PageUp", "PageDown")}
SLIDERS |= dict.fromkeys(["Batch size", "Step size", "Step decay", "Damping", "Discount"], NOTCH)
MENUS = {"Fisher": "its own batches", "Weights": "mixture", "Advantage": "learnt critic", "Method": "TRPO"}
MENUS["Start"] = "anywhere"
MORE_WORK = {"Sampler": "coin-stopped walk", "Advantage": "rollouts"}


def switch_to(page, view):
    page.get_by_role("button", name=TABS[view].title, exact=True).click()
    return finished_picture(page)


def slide(page, name, there, back):
    page.get_by_role("slider", name=name).press(there)
    time = finished_picture(page)
    page.get_by_role("slider", name=name).press(back)
    finished_picture(page)
    return time


def choose(page, name, option):
    menu = page.get_by_role("combobox", name=name)
    before = menu.input_value()
    menu.select_option(label=option)
    time = finished_picture(page)
    menu.select_option(before)
    finished_picture(page)
    return time


def usual_moves(page, view):
    times = {"tab": switch_to(page, view)}
    times |= {name: slide(page, name, *keys) for name, keys in SLIDERS.items()}
    page.get_by_text("Advanced", exact=True).click()
    return times | {name: choose(page, name, option) for name, option in MENUS.items()}


def costly_moves(page, view):
    times = {option: choose(page, name, option) for name, option in MORE_WORK.items()}
    one_run = view == "estimates"
    return times | {"twice the replications": None if one_run else slide(page, "Replications", *NOTCH)}


def pin(page):
    """Pin, and then move K away from it."""
    page.get_by_role("button", name="Pin", exact=True).click()
    return max(finished_picture(page) or 0, slide(page, "Window K", "Home", "ArrowRight"))


def problem_menu(page, address):
    """To each problem in turn, from a page that has shown none of them."""
    opening(page, f"{address}&problem=FrozenLake-v1")
    finished_picture(page)
    menu = page.get_by_role("combobox", name="Problem")
    for problem in PROBLEMS:
        page.wait_for_timeout(1000)
        menu.select_option(label=KEYS["problem"].words(problem))
        yield finished_picture(page)


def main(seed):
    with (
        timed_page() as page,
        serving(RNPG_TEACH, "dashboard", "--no-browser", "--port=0") as ours,
        stock_timer(page) as stock_time,
    ):
        costly = {}
        print("The median and the worst of thirteen moves: a tab, six sliders, five menus and a pin.\n")
        header("problem", "stock", *TABS)
        for problem in PROBLEMS:
            stock, cells = stock_time(), []
            for view in TABS:
                other = "variance" if view == "estimates" else "estimates"
                opening(page, ours.url(f"view={other}&problem={problem}&seed={seed}"))
                finished_picture(page)
                page.wait_for_timeout(1000)
                times = usual_moves(page, view)
                if problem in ("twin", "grid", *PROBLEMS[-2:]):
                    for move, time in costly_moves(page, view).items():
                        costly.setdefault(f"{move}, on {problem}", []).append(time and time / stock)
                times = {name: time / stock for name, time in (times | {"pin": pin(page)}).items() if time}
                worst = max(times, key=times.get)
                cells.append(f"{median(times.values()):.1f}, {times[worst]:.1f} ({worst})")
            row(problem, f"{stock:.0f} ms", *cells)
        print("\nMoves that ask for more simulation.\n")
        header("move", *TABS)
        for move, ratios in costly.items():
            row(move, *(f"{ratio:.1f}" if ratio else "" for ratio in ratios))
        print("\nThe Problem menu.\n")
        header("view", "stock", *PROBLEMS)
        for view in TABS:
            stock, times = stock_time(), problem_menu(page, ours.url(f"view={view}&seed={seed}"))
            row(view, f"{stock:.0f} ms", *(f"{time / stock:.1f}" for time in times))
        page.goto("about:blank")
