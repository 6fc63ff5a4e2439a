"""The site's exercises, checked by Pyodide in a real browser."""

import linecache
import re

import nbformat
import numpy as np
import pytest
from mutants import mutants
from pages import serious_faults
from playwright.sync_api import expect

import rnpg_teach as rt
from rnpg_teach.course.solved import exercise_cells, exercises_of, lessons
from rnpg_teach.course.yours import every_exercise
from rnpg_teach.launch.notebooks import CURRENT, copy_notebooks, shipped_notebooks

ROUNDING = r"-?\d(\.\d+)?e-1\d"
POLICY = every_exercise()["policy"].source


def check(page, name, code=None):
    """Press Check, and return the verdict's line."""
    box = page.locator(f"#{name}")
    if code is not None:
        box.get_by_role("textbox").fill(code)
    (button := box.get_by_role("button", name="Check")).click()
    expect(button).to_be_enabled()
    return box.get_by_role("status").text_content()


def in_a_notebook(exercise, code):
    linecache.cache["cell"] = len(code), None, code.splitlines(keepends=True), "cell"
    exec(compile(code, "cell", "exec"), names := {"np": np, "rt": rt, "check": lambda answer: None})
    return exercise.judge(names[exercise.name]).message


@pytest.mark.filterwarnings("ignore::RuntimeWarning")  # a notebook only prints those
@pytest.mark.parametrize("lesson", lessons(shipped_notebooks()), ids=lambda path: path.stem)
def test_the_verdicts_are_those_of_jupyterlab(page, served, lesson):
    """On the blank, each known mistake, some mutants and the solution."""
    page.goto(f"{served}{lesson.stem}.html")
    for cell, exercise in zip(
        exercise_cells(nbformat.read(lesson, 4)), exercises_of(lesson).by_name.values(), strict=True
    ):
        mistaken = [exercise.source.replace(each.right, each.wrong) for each in exercise.mistakes]
        mutated = mutants(exercise.source, next(iter(exercise.cases())))
        mutated = [code for edit, code in mutated.items() if "!=" not in edit]  # a loop may then never end
        for code in cell.source, *mistaken, *mutated[:: len(mutated) // 4], exercise.source:
            here, there = check(page, exercise.name, code)[2:], in_a_notebook(exercise, code)
            if "Singular matrix" in here + there:  # rounding decides whether a pivot is exactly 0
                here, there = here.split(".")[0], there.split(".")[0]
            assert re.sub(ROUNDING, "0", here) == re.sub(ROUNDING, "0", there), code
    expect(page.locator(".until-passed:visible")).to_have_count(0)


def test_an_answer_is_kept_ticked_drawn_and_downloaded(page, served, tmp_path):
    code = every_exercise()["occupancy"].source + "# </script> “naïve” \\ <b>\ncheck(occupancy)"
    page.goto(f"{served}01_occupancy.html")
    page.locator("#walk textarea").fill("half a thought")
    assert check(page, "occupancy", code).startswith("✓")
    page.reload()
    expect(page.locator("#occupancy textarea")).to_have_value(code)
    expect(page.locator("#occupancy .verdict")).to_contain_text("Right")
    expect(caption := page.locator('figure[data-follows="occupancy"] figcaption')).to_contain_text("passes")

    with page.expect_download() as download:
        page.get_by_role("button", name="Download as a notebook").click()
    download.value.save_as(file := tmp_path / download.value.suggested_filename)
    nbformat.validate(notebook := nbformat.read(file, 4))
    assert [cell.source for cell in exercise_cells(notebook)][:2] == [code, "half a thought"]
    assert copy_notebooks(shipped_notebooks(), tmp_path)["01_occupancy.ipynb"] == CURRENT

    index = page.context.new_page()
    index.goto(f"{served}index.html")
    expect(index.locator("main li")).to_have_count(len(lessons(shipped_notebooks())) + 1)
    expect(done := index.get_by_role("img", name=": done")).to_have_accessible_name("occupancy: done")
    assert serious_faults(index, "html") == []
    for licence in index.locator('a[href^="python/"]').all():
        assert len(page.request.get(served + licence.get_attribute("href")).text()) > 1000
    page.locator("#occupancy textarea").press("x")
    expect(done).to_have_count(0)
    expect(caption).not_to_contain_text("passes")


def test_a_cell_that_prints_from_an_answer_waits_for_it(page, served):
    page.goto(f"{served}00_overview.html")
    expect(printed := page.locator('[data-follows="policy"] pre:visible')).to_have_text(
        "Answer the exercise first."
    )
    check(page, "policy", POLICY)
    expect(printed).to_contain_text("0.8176")


def test_an_endless_loop_can_be_stopped(page, served):
    page.goto(f"{served}00_overview.html")
    page.locator("textarea").fill("def policy(features, theta):\n    while True: print('again')")
    page.locator("textarea").press("Shift+Enter")
    expect(verdict := page.locator(".verdict")).to_contain_text("Python")
    expect(verdict.locator("progress")).to_be_visible()
    expect(verdict).to_contain_text("Checking")
    page.get_by_role("button", name="Stop").click()
    expect(verdict).to_contain_text("Stopped")
    assert check(page, "policy", POLICY).startswith("✓")


def test_an_answer_has_the_cells_above_it_and_is_told_what_went_wrong(page, served):
    page.goto(f"{served}03_reuse.html")
    page.locator("#importance_weights textarea").fill("def helper(): return 1 / 0")
    page.locator("#estimates textarea").fill("def estimates(:")
    for code, words in {
        "def rnpg(*_): helper()": "ZeroDivisionError at `def rnpg(*_): helper()`",
        "def rnpg(:": "cannot read line 1",
        "def mine(): pass": "a function called rnpg",
        "import scipy": "only NumPy",
        "exit()": "SystemExit",
        "def rnpg(*_): return rnpg()": "RecursionError",
        "raise ValueError('<img src=x>')": "<img src=x>",
    }.items():
        assert words in check(page, "rnpg", code)
    check(page, "rnpg", "for n in range(10**5): print('<b>', rt.gallery.twin.__name__, n)")
    printed = page.locator("#rnpg .printed").inner_text()
    assert printed.startswith("<b> twin 0\n")
    assert len(printed) < 5000


def test_the_editor_indents_and_lets_the_keyboard_leave(page, served):
    page.goto(f"{served}00_overview.html")
    (area := page.locator("textarea")).fill("")
    for key in "i", "f", ":", "Enter", "a", "Enter", "Tab", "b", "Enter", "Backspace", "c", "Shift+Tab":
        area.press(key)
    expect(area).to_have_value("if:\n    a\n        b\nc")
    area.press("Control+a")
    area.press("Tab")
    expect(area).to_have_value("    if:\n        a\n            b\n    c")
    area.press("Control+z")
    expect(area).to_have_value("if:\n    a\n        b\nc")
    area.press("Escape")
    area.press("Tab")
    expect(page.get_by_role("button", name="Check")).to_be_focused()
    page.once("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Start again").click()
    assert "..." in area.input_value()


def test_two_tabs_do_not_overwrite_each_others_work(page, served):
    other = page.context.new_page()
    for tab in page, other:
        tab.goto(f"{served}00_overview.html")
    page.locator("textarea").fill("the newer work")
    expect(other.locator("textarea")).to_have_value("the newer work")


def test_clearing_the_storage_leaves_an_open_lesson_its_answers(page, served):
    """Any page of the same host can clear it, such as another project's on GitHub Pages."""
    other = page.context.new_page()
    page.goto(f"{served}00_overview.html")
    other.goto(f"{served}index.html")
    page.locator("textarea").fill("an hour's work")
    other.wait_for_function("localStorage.length")
    other.evaluate("localStorage.clear()")
    other.wait_for_function("localStorage.length")
    page.reload()
    expect(page.locator("textarea")).to_have_value("an hour's work")


def test_starting_again_in_one_tab_is_not_undone_by_another(page, served):
    other = page.context.new_page()
    for tab in page, other:
        tab.goto(f"{served}00_overview.html")
    blank = page.locator("textarea").input_value()
    page.locator("textarea").fill("a false start")
    expect(other.locator("textarea")).to_have_value("a false start")
    page.once("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Start again").click()
    for tab in other, page:
        expect(tab.locator("textarea")).to_have_value(blank)


def test_nothing_can_be_typed_until_it_would_be_kept(page, served):
    held = []
    page.route("**/exercises.js", lambda route: held.append(route))
    with page.expect_request("**/exercises.js"):
        page.goto(f"{served}00_overview.html", wait_until="commit")
    expect(page.locator("textarea")).not_to_be_editable()
    held[0].continue_()
    expect(page.locator("textarea")).to_be_editable()


def test_a_browser_that_keeps_nothing_says_so_and_still_checks(page, served):
    page.add_init_script(
        "Object.defineProperty(window, 'localStorage', { get() { throw new Error('denied') } })"
    )
    page.on("dialog", lambda dialog: dialog.accept())
    page.goto(f"{served}00_overview.html")
    assert check(page, "policy", POLICY).startswith("✓")
    expect(page.locator(".exercise")).to_contain_text("will not keep your answer")


def test_a_failed_download_is_named_and_can_be_tried_again(page, served, site, complaints):
    page.goto(f"{served}00_overview.html")
    away = (file := site / "python/pyodide.asm.wasm").rename(site / "away")
    try:
        assert "pyodide.asm.wasm could not be fetched" in check(page, "policy", POLICY)
    finally:
        away.rename(file)
    assert check(page, "policy").startswith("✓")
    complaints[:] = [each for each in complaints if "404" not in each]
