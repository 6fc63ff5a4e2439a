"""The site's text and pictures, opened from a plain folder with no server and no network."""

import io
import math
import re
from urllib.parse import urldefrag

import nbformat
import pytest
from lessons import pictures_of
from pages import picture_changes, serious_faults
from pictures import render
from PIL import Image
from playwright.sync_api import expect

from rnpg_teach import gallery
from rnpg_teach.app.guides import TABS
from rnpg_teach.course.solved import exercises_of, lessons
from rnpg_teach.launch.notebooks import shipped_notebooks
from rnpg_teach.site import STOPS
from rnpg_teach.site.pages import prose_around
from rnpg_teach.site.stops import chosen_stops

LESSONS = lessons(shipped_notebooks())
each_lesson = pytest.mark.parametrize("lesson", LESSONS, ids=lambda path: path.stem)

SPLIT_NUMBERS = """cells => cells.flatMap(cell => {
  const walker = document.createTreeWalker(cell, NodeFilter.SHOW_TEXT), split = [];
  while (walker.nextNode()) for (const number of walker.currentNode.data.matchAll(/\\d[\\d.]*\\d/g)) {
    const range = new Range();
    range.setStart(walker.currentNode, number.index);
    range.setEnd(walker.currentNode, number.index + number[0].length);
    if (range.getClientRects().length > 1) split.push(number[0]);
  }
  return split;
})"""


def open_from_disk(page, file):
    page.context.set_offline(True)
    page.goto(file.as_uri())
    for guess in page.locator(".guess").all():
        expect(held := guess.locator("+ figure")).to_be_hidden()
        guess.get_by_role("radio").first.check()
        expect(held).to_be_visible()


def unfold(page):
    page.locator("details").evaluate_all("folds => folds.forEach(fold => fold.open = true)")


@each_lesson
def test_a_lesson_reads_whole_and_claims_nothing_of_a_blank_answer(page, site, lesson):
    open_from_disk(page, site / f"{lesson.stem}.html")
    solutions = page.locator("details", has=page.locator("summary", has_text="Solution"))
    for fold, name in zip(solutions.all(), exercises_of(lesson).by_name, strict=True):
        expect(fold.locator("pre")).to_be_hidden()
        expect(fold.locator("pre")).to_contain_text(f"def {name}(")
    unfold(page)
    assert page.locator("math").first.bounding_box()["width"] > 0
    prose = "".join(page.locator(":is(main, details) > :is(p, ul, ol, .table, h1, h2, h3)").all_inner_texts())
    assert re.findall(r"\$|\\\w+", prose) == []
    text = page.locator("main").inner_text()
    assert text.count("From rnpg_teach.") == lesson.read_text("utf-8").count("show_source(")
    assert re.findall(r"Your \w+ passes|solution stands in|\d%\|.*", text) == []
    assert page.locator("progress").count() == 0
    for box in page.locator(".exercise").all():
        expect(box.get_by_role("button", name="Check")).to_be_disabled()
        expect(box).to_contain_text("opened from a disk")
    for link in page.locator("a").all():
        target = urldefrag(link.get_attribute("href")).url
        assert target.startswith("https:") or (site / target).exists(), target
    assert serious_faults(page, "html") == []


@each_lesson
def test_every_control_of_the_notebook_is_there_and_moves_its_picture(page, site, lesson):
    open_from_disk(page, site / f"{lesson.stem}.html")
    for figure, picture in zip(page.locator("figure").all(), pictures_of(lesson), strict=True):
        for control in picture.controls.values():
            knob = figure.get_by_label(control.label, exact=True)
            opening = int(knob.input_value())
            with picture_changes(figure):
                knob.press("Home" if opening else "End")
            caption = figure.locator("figcaption").inner_text()
            assert caption in figure.locator("img").first.get_attribute("alt")
            knob.evaluate(
                "(knob, place) => { knob.value = place; knob.dispatchEvent(new Event('input')) }", opening
            )
            expect(figure).not_to_have_attribute("aria-busy", "true")


def test_a_frame_that_cannot_be_fetched_says_so_and_is_no_longer_busy(page, served):
    page.goto(served + "dashboard.html")
    page.route("**/frames/*", lambda route: route.fulfill(body="not a picture"))
    figure = page.locator("figure").first
    figure.get_by_label("Problem").select_option(label="grid")
    expect(figure.locator("figcaption")).to_contain_text("could not be fetched")
    expect(figure).to_have_attribute("aria-busy", "false")


def test_the_five_views_show_each_problem_as_the_dashboard_does(page, site):
    open_from_disk(page, site / "dashboard.html")
    for figure, tab in zip(page.locator("figure").all(), TABS.values(), strict=True):
        figure.get_by_label("Problem").select_option(label="grid")
        figure.get_by_label("Window K").press("End")
        expect(figure.locator("figcaption")).to_have_text(
            render(tab.view.opening(gallery.grid(), K=50)).caption
        )
    assert serious_faults(page, "html") == []


@each_lesson
def test_on_a_phone_no_number_is_split_and_what_does_not_fit_scrolls(page, site, lesson):
    page.set_viewport_size({"width": 390, "height": 800})
    open_from_disk(page, site / f"{lesson.stem}.html")
    unfold(page)
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    assert page.locator("td, th").evaluate_all(SPLIT_NUMBERS) == []
    formulas = page.locator(".formula")
    assert sum(formulas.evaluate_all("all => all.map(each => each.scrollWidth > each.clientWidth)")) <= 2
    for label in formulas.locator("munder mtext").all():  # such as "bias", under a term of lesson 4's split
        box = label.bounding_box()
        assert 0 <= box["x"] <= 390 - box["width"]


def test_a_shadow_shows_only_where_there_is_more_to_scroll_to(page, site):
    def darkest_at_right_edge():
        picture = Image.open(io.BytesIO(table.screenshot())).convert("L")
        return min(picture.getpixel((picture.width - k, 3)) for k in (2, 3))

    page.set_viewport_size({"width": 390, "height": 800})
    open_from_disk(page, site / "00_overview.html")
    table = page.locator(".shown .table")
    assert darkest_at_right_edge() < 200
    table.evaluate("table => table.scrollLeft = 1e4")
    assert darkest_at_right_edge() == 255


def test_a_page_fetches_only_the_frames_near_the_reader(page, served):
    fetched = []
    page.on("request", lambda request: fetched.append(request.url))
    page.goto(f"{served}02_natural_gradient.html", wait_until="networkidle")
    assert sum("/frames/" in address for address in fetched) <= 1
    assert not any("/python/" in address for address in fetched)


def test_at_its_default_size_the_site_stays_under_250_MB(site):
    """Each picture's frames, at the mean size of those that were drawn for it here."""

    def mean_size(pattern):
        sizes = [file.stat().st_size for file in site.glob(f"frames/{pattern}-*.webp")]
        return sum(sizes) / len(sizes)

    total = sum(file.stat().st_size for file in site.rglob("*") if file.suffix != ".webp")
    total += len(TABS) * 4 * STOPS * mean_size("dashboard")
    for lesson in LESSONS:
        for k, picture in enumerate(pictures_of(lesson)):
            text = prose_around(nbformat.read(lesson, 4), picture.place)
            frames = math.prod(
                map(len, chosen_stops(picture.controls, picture.opening, text, STOPS).values())
            )
            frames *= 2 if getattr(picture.view, "yours", None) else 1
            total += frames * (mean_size(f"{lesson.stem}-{k}") + 1000)  # and its sentence
    assert 50e6 < total < 250e6
