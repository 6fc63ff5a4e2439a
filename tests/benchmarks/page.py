"""K's key press to new pixels, and the time to open, beside a stock `interact` page that computes nothing."""

from statistics import median

from servers import RNPG_TEACH

from rnpg_teach.app.guides import TABS

from .browsing import serving
from .stopwatch import STOCK_PAGE, following_k, opening, serving_cell, timed_page
from .timing import header, row

FILMED = "twin", "grid", "FrozenLake8x8-v1"


def frames_a_second(page, address):
    opening(page, address)
    page.wait_for_timeout(3000)
    page.get_by_role("button", name="Play").click()
    page.wait_for_timeout(4000)
    laps = page.evaluate("laps")
    return 1000 * (len(laps) - 1) / (laps[-1] - laps[0])


def main(seed):
    with (
        timed_page() as page,
        serving_cell(STOCK_PAGE) as stock,
        serving(RNPG_TEACH, "dashboard", "--no-browser", "--port=0") as ours,
    ):
        addresses = {"stock": stock.url()} | {view: ours.url(f"view={view}&seed={seed}") for view in TABS}
        rounds = [{name: opening(page, address) for name, address in addresses.items()} for _ in range(4)]
        opened = {name: median(each[name] for each in rounds[1:]) for name in addresses}
        moved = {name: following_k(page, address) for name, address in addresses.items()}
        header("page", "K to new pixels", "times sooner (target 6)", "opening", "times as long (target 1.25)")
        for name in addresses:
            sooner, longer = moved["stock"] / moved[name], opened[name] / opened["stock"]
            row(name, f"{moved[name]:.0f} ms", f"{sooner:.1f}", f"{opened[name]:,.0f} ms", f"{longer:.2f}")
        films = {name: ours.url(f"view=estimates&n=0&problem={name}&seed={seed}") for name in FILMED}
        rates = (f"{frames_a_second(page, address):.1f} on {name}" for name, address in films.items())
        print(f"\nFrames a second as Estimates plays (target 15): {', '.join(rates)}")
        page.goto("about:blank")
