"""A hundred loads with one core kept busy, counting those that never get their full picture."""

import subprocess
import sys

from pages import settled
from playwright.sync_api import expect
from servers import RNPG_TEACH

from .browsing import chromium, serving

LOADS = 100
QUERIES = ("view=variance", "view=bias&problem=kakade")


def main(seed):
    stuck, hog = 0, subprocess.Popen([sys.executable, "-c", "while True: pass"])
    try:
        with chromium() as context, serving(RNPG_TEACH, "dashboard", "--no-browser", "--port=0") as server:
            expect.set_options(timeout=30_000)
            page = context.new_page()
            for load in range(LOADS):
                page.goto(server.url(f"{QUERIES[load % 2]}&seed={seed}"))
                try:
                    settled(page, "K = 5")
                except AssertionError:
                    stuck += 1
            page.goto("about:blank")
    finally:
        hog.kill()
    print(f"{stuck} of {LOADS} loads were stuck.")
