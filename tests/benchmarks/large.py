"""1,800 states with six actions. Targets: a first picture in 20x the stock time, the last in 60 s, 2 GB."""

from pathlib import Path

import numpy as np
import psutil

import rnpg_teach as rt
from rnpg_teach.app.guides import TABS

from .finished import switch_to
from .stopwatch import finished_picture, first_picture, opening, serving_cell, stock_timer, timed_page
from .timing import header, row

KINDS = ("random links", "a map with a way back to the start")
PAGE = """
import os
from urllib.parse import parse_qsl

from benchmarks.large import large_mdp
from rnpg_teach.app import Dashboard

asked = dict(parse_qsl(os.environ["QUERY_STRING"]))
Dashboard(large_mdp(int(asked["kind"]), int(asked["seed"])), "view=" + asked["view"])
"""


def large_mdp(kind, seed, S=1800, A=6):
    rng = np.random.default_rng(seed)
    s, a, k = np.indices((S, A, 3))
    onward = rng.integers(S, size=s.shape)
    if kind:
        onward = np.clip(s + rng.choice([-45, -1, 1, 45], s.shape), 0, S - 1) * (rng.random(s.shape) > 0.01)
    P = np.zeros((S, A, S))
    np.add.at(P, (s, a, onward), rng.dirichlet(np.ones(3), (S, A))[s, a, k])
    return rt.MDP(P, rng.random((S, A)), 0.95)


def peak_megabytes(server):
    """Of its largest kernel so far. Only Linux keeps this figure."""
    statuses = (Path(f"/proc/{each.pid}/status") for each in psutil.Process(server.process.pid).children())
    return max(int(status.read_text().split("VmHWM:")[1].split()[0]) for status in statuses) / 1000


def main(seed):
    with timed_page() as page, serving_cell(PAGE) as server, stock_timer(page) as stock_time:
        print("After a switch to each view: the first picture, the finished one, and the peak memory.\n")
        header("problem", "stock", *TABS)
        for kind, name in enumerate(KINDS):
            stock, cells = stock_time(), []
            for view in TABS:
                other = "variance" if view == "estimates" else "estimates"
                opening(page, server.url(f"kind={kind}&seed={seed}&view={other}"), patience=60_000)
                finished_picture(page)
                last = switch_to(page, view)
                first, memory = first_picture(page), peak_megabytes(server)
                cells.append(f"{first / stock:.0f}x, {last / 1000:.1f} s, {memory:,.0f} MB")
            row(name, f"{stock:.0f} ms", *cells)
        page.goto("about:blank")
