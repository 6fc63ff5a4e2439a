"""By keyboard alone, on a projector, on a phone, and in JupyterLab's dark theme."""

import re
from pathlib import Path

import pytest
from pages import run_all, serious_faults, settled, slider_k, upload
from playwright.sync_api import expect

TEACHING = (Path(__file__).parents[2] / "docs/teaching.md").read_text("utf-8")
MOMENTS = re.findall(r"\]\(http://127\.0\.0\.1:8866/\?(\S+)\)", TEACHING)


def tab_to(page, target):
    for _ in range(40):
        page.keyboard.press("Tab")
        if target.evaluate("element => element === document.activeElement"):
            return
    raise AssertionError(f"Tab never reaches {target}")


def test_the_keyboard_reaches_and_works_every_kind_of_control(page, dashboard):
    page.goto(dashboard.url())
    settled(page, "K = 5")
    for target, key, part in [
        (page.get_by_role("button", name="Learning"), "Enter", "view=learning"),
        (slider_k(page), "ArrowRight", "K=6"),
        (page.get_by_label("Problem"), "ArrowDown", "problem=tilted_twin"),
        (page.get_by_label("Start", exact=True), "ArrowDown", "start=anywhere"),
        (page.get_by_role("slider", name="Batch size"), "ArrowRight", "B=16"),
        (page.get_by_label("Seed"), "ArrowUp", "seed=1"),
        (page.get_by_role("button", name="Advanced"), "Enter", ""),
        (page.get_by_role("slider", name="Trust region"), "ArrowRight", "trust_region=1e-05"),
        (page.get_by_role("button", name="Reset"), "Space", "K=5&B=8"),
    ]:
        tab_to(page, target)
        page.keyboard.press(key)
        page.wait_for_url(f"**{part}**")


def test_advanced_says_whether_it_is_open(page, dashboard):
    page.goto(dashboard.url())
    fold = page.get_by_role("button", name="Advanced")
    for expanded in "false", "true", "false":
        expect(fold).to_have_attribute("aria-expanded", expanded)
        fold.click()


@pytest.mark.parametrize("query", ["view=ode&trust_region=0.01&K=x", "problem=grid&damping=0"])
def test_axe_finds_nothing_serious(page, dashboard, query):
    page.goto(dashboard.url(query))
    settled(page, ".")
    assert serious_faults(page, "html") == []


@pytest.mark.parametrize(("width", "height"), [(1024, 768), (1280, 720), (1920, 1080)])
def test_a_projector_shows_k_the_picture_and_its_sentence_together(page, dashboard, width, height):
    page.set_viewport_size({"width": width, "height": height})
    page.goto(dashboard.url())
    settled(page, "K = 5")
    for part in (slider_k(page), page.locator(".rt-frame"), page.locator(".rt-caption")):
        expect(part).to_be_in_viewport(ratio=0.99)
    assert page.locator(".rt-frame").bounding_box()["width"] > 0.68 * width


def test_a_phone_stacks_the_panels_and_never_scrolls_sideways(page, dashboard):
    page.set_viewport_size({"width": 360, "height": 740})
    page.goto(dashboard.url("sampler=walk"))
    settled(page, "K = 5")
    left, right = (half.bounding_box() for half in page.locator(".rt-frame img").all())
    assert left["width"] == right["width"] > 300
    assert right["y"] >= left["y"] + left["height"]
    parts = "[...document.querySelectorAll('.rt :not(.rt-rows *)')]"  # a card's table scrolls by itself
    assert page.evaluate(f"Math.max(...{parts}.map(e => e.getBoundingClientRect().right))") <= 360


def test_a_lesson_is_legible_in_the_dark_theme(page, lab):
    page.set_viewport_size({"width": 1366, "height": 6000})
    page.goto(lab.url(path="/lab/workspaces/dark/tree/00_overview.ipynb"))
    run_all(page)
    settled(page, "K = 1")
    page.get_by_role("menuitem", name="Settings").click()
    page.locator(".lm-Menu").get_by_text("Theme", exact=True).click()
    page.get_by_text("JupyterLab Dark", exact=True).click()
    expect(page.locator("body")).to_have_attribute("data-jp-theme-light", "false")
    expect(page.locator("#jupyterlab-splash")).to_have_count(0)
    assert serious_faults(page, ".rt, .rt-verdict, .jp-RenderedHTML table") == []


@pytest.mark.parametrize("query", MOMENTS)
def test_each_link_of_the_instructors_page_opens_as_written(page, dashboard, query):
    page.goto(dashboard.url(query))
    settled(page, "K = ")
    expect(page.locator(".rt-error, .rt-notice p")).to_have_count(0)
    page.wait_for_url("**replications=**")
    assert set(query.split("&")) <= set(page.url.split("?")[1].split("&"))


def test_two_readers_see_neither_each_others_state_nor_uploads(page, dashboard):
    other = page.context.new_page()
    page.goto(dashboard.url("K=2"))
    other.goto(dashboard.url("K=9"))
    sentence = settled(other, "K = 9")
    upload(page, "private.csv", b"state,action,next_state,probability,reward\na,x,a,1,1\na,y,a,1,0")
    page.wait_for_url("**file=private.csv**")
    other.reload()
    assert settled(other, "K = 9") == sentence
    assert "private.csv" not in other.content()
    other.goto(page.url)
    expect(other.locator(".rt-caption")).to_contain_text("needs the file")
