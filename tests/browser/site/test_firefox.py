"""The site in a stock Firefox, which Playwright cannot drive."""

import shutil

import nbformat
import pytest
from selenium import webdriver
from selenium.webdriver import Keys
from servers import wait_until

from rnpg_teach.course.solved import exercise_cells, exercises_of, lessons
from rnpg_teach.launch.notebooks import shipped_notebooks


@pytest.fixture
def firefox(tmp_path):
    program, driver = shutil.which("firefox-esr") or shutil.which("firefox"), shutil.which("geckodriver")
    if not (program and driver):
        pytest.skip("No Firefox: put it and geckodriver on PATH.")
    options = webdriver.FirefoxOptions()
    options.binary_location = program
    options.add_argument("--headless")
    options.set_preference("browser.download.folderList", 2)
    options.set_preference("browser.download.dir", str(tmp_path))
    with webdriver.Firefox(options, webdriver.FirefoxService(driver)) as browser:
        yield browser


def find(within, selector):
    return within.find_element("css selector", selector)


def submit(firefox, name, code):
    firefox.execute_script(
        "arguments[0].value = arguments[1]", area := find(firefox, f"#{name} textarea"), code
    )
    area.send_keys(" ", Keys.SHIFT, Keys.ENTER)
    return find(firefox, f"#{name} .verdict")


def test_every_solution_passes_and_the_index_shows_it(firefox, served):
    for lesson in lessons(shipped_notebooks()):
        firefox.get(f"{served}{lesson.stem}.html")
        for name, exercise in exercises_of(lesson).by_name.items():
            verdict = submit(firefox, name, exercise.source)
            wait_until(lambda line=verdict: line.get_attribute("data-outcome") not in ("", "busy"))
            assert verdict.text.startswith("✓ Right"), verdict.text
    firefox.get(f"{served}index.html")
    assert {tick.text for tick in firefox.find_elements("css selector", ".ticks a")} == {"✓"}


def test_a_reader_can_move_type_stop_reload_and_download(firefox, served, tmp_path):
    firefox.get(f"{served}00_overview.html")
    assert find(firefox, ".formula math").size["width"] > 0
    find(firefox, ".guess input").click()
    find(firefox, "figure input").send_keys(Keys.END)
    wait_until(lambda: "K = 50" in find(firefox, "figcaption").text)

    (area := find(firefox, "textarea")).clear()
    area.send_keys("while True:", Keys.ENTER, "pass", Keys.SHIFT, Keys.ENTER)
    wait_until(lambda: "Python" in find(firefox, ".verdict").text)
    wait_until(lambda: "Checking" in find(firefox, ".verdict").text)
    find(firefox, ".stop").click()
    assert "Stopped" in find(firefox, ".verdict").text

    firefox.refresh()
    find(firefox, ".download").click()
    wait_until(lambda: (file := tmp_path / "00_overview.ipynb").exists() and file.stat().st_size)
    (cell,) = exercise_cells(nbformat.read(tmp_path / "00_overview.ipynb", 4))
    assert cell.source == "while True:\n    pass"
