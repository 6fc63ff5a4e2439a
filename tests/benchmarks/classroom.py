"""Thirty pages open one dashboard within a minute, and each moves K. Target: 250 MB each."""

import hashlib
import time

import psutil
from pages import settled, slider_k
from pictures import render
from servers import RNPG_TEACH, wait_until

from rnpg_teach.app.guides import TABS
from rnpg_teach.app.state import State

from .browsing import chromium, serving

STUDENTS = 30
DIGEST = """async (image) => {
  const digest = await crypto.subtle.digest("SHA-256", await (await fetch(image.src)).arrayBuffer());
  return [...new Uint8Array(digest)].map((byte) => byte.toString(16).padStart(2, "0")).join("");
}"""


def megabytes(process):
    return process.memory_info().rss / 1e6


def main(seed):
    queries = [f"view={list(TABS)[k % 4]}&seed={seed + k}&K={k + 2}" for k in range(STUDENTS)]
    with chromium() as context, serving(RNPG_TEACH, "dashboard", "--no-browser", "--port=0") as server:
        kernels = psutil.Process(server.process.pid).children
        pages, start = [context.new_page() for _ in queries], time.monotonic()
        for k, (page, query) in enumerate(zip(pages, queries, strict=True)):
            page.wait_for_timeout(max(start + 1.9 * k - time.monotonic(), 0) * 1e3)
            page.evaluate("address => setTimeout(() => location.assign(address))", server.url(query))
        print(f"- The last of {STUDENTS} pages was opened at {time.monotonic() - start:.0f} s.")
        for page in pages:
            page.locator(".rt-caption p").wait_for()
        print(f"- All had a picture by {time.monotonic() - start:.0f} s.")
        for page in pages:
            slider_k(page).press("ArrowRight")
        for k, page in enumerate(pages):
            settled(page, f"K = {k + 3}")
        print(f"- All had moved K, and had its full picture, by {time.monotonic() - start:.0f} s.")
        for k, (page, query) in enumerate(zip(pages, queries, strict=True)):
            expected = render(State.from_query(query)[0].view.but(K=k + 3)).jpeg
            assert (
                page.locator(".rt-frame img").first.evaluate(DIGEST) == hashlib.sha256(expected).hexdigest()
            ), query
        print("- Each picture was, byte for byte, the one that its own settings give.")
        sizes = sorted(map(megabytes, kernels()))
        print(f"- {len(sizes)} kernels took {sizes[0]:.0f} to {sizes[-1]:.0f} MB each.")

        start = time.monotonic()
        for page in pages[1:]:
            page.close(run_before_unload=True)
        wait_until(lambda: page_alive(pages[0]) and len(kernels()) == 1, seconds=400)
        print(f"- The kernels of closed pages were gone after {time.monotonic() - start:.0f} s.")

        page, sizes = pages[0], []
        for move in range(300):
            with_seed = page.get_by_label("Seed")  # a new seed is a picture that no cache holds
            with_seed.fill(str(1000 + move))
            with_seed.press("Enter")
            page.wait_for_url(f"**seed={1000 + move}&**")
            if move % 5 == 4:
                settled(page, "K = ")
                slider_k(page).press("ArrowRight" if move % 2 else "ArrowLeft")
            if move % 100 == 99:
                sizes.append(f"{megabytes(*kernels()):.0f}")
        print(f"- After 100, 200 and 300 moves a kernel took {', '.join(sizes)} MB.")
        page.goto("about:blank")


def page_alive(page):
    """Playwright delivers a close only while it is being spoken to."""
    return page.evaluate("true")
