"""Every lesson, run in a real kernel: blank, solved, twice over, and with each control at both ends."""

import re

import nbformat
import pytest
from kernels import COUNT_WIDGETS, MOVE_EVERY_CONTROL, executed, verdicts
from prose import Prose

from rnpg_teach.course.solved import blank_in, exercise_cells, exercises_of, lessons, solved
from rnpg_teach.launch.notebooks import shipped_notebooks

FOLDER = shipped_notebooks()
each_lesson = pytest.mark.parametrize("lesson", lessons(FOLDER), ids=lambda path: path.stem)


@pytest.mark.slow
@each_lesson
def test_it_runs_blank_and_again_backwards_without_a_leak(lesson, tmp_path):
    notebook = nbformat.read(lesson, 4)
    count, code = len(exercise_cells(notebook)), [c.source for c in notebook.cells if c.cell_type == "code"]
    no_errors = (
        MOVE_EVERY_CONTROL.split("for _explorer")[0] + "assert not any(e.picture.error for e in _live())"
    )
    outputs = executed(notebook, tmp_path, no_errors, COUNT_WIDGETS, *reversed(code), COUNT_WIDGETS)
    assert verdicts(outputs) == ["blank"] * 2 * count
    first, second = (cell.outputs[0].text for cell in notebook.cells if cell.source == COUNT_WIDGETS)
    assert first == second


@pytest.mark.slow
@each_lesson
def test_solved_it_passes_every_check_and_every_control_works(lesson, tmp_path):
    notebook = solved(nbformat.read(lesson, 4), exercises_of(lesson))
    outputs = executed(notebook, tmp_path, MOVE_EVERY_CONTROL)
    assert verdicts(outputs) == ["right"] * len(exercise_cells(notebook))


def test_an_explorer_kept_in_a_variable_can_be_shown_twice(tmp_path):
    made = "from rnpg_teach import app, views; kept = app.explore(views.LearningView(replications=8), 'K')"
    outputs = executed(
        nbformat.v4.new_notebook(), tmp_path, made, "kept", "kept", "print(bool(kept.widget.comm))"
    )
    assert outputs[-1].text == "True\n"


def test_a_live_picture_takes_up_a_global_that_a_later_cell_changed(tmp_path):
    made = """
from rnpg_teach import app, views
POWER = 1
kept = app.explore(views.EstimatesView.opening(weights=lambda w: (w.d[-1] / w.d) ** POWER), "K")
before = kept.picture.frame.caption
"""
    moved = "for K in 6, 5: kept.knobs['K'].widget.value = K\nprint(kept.picture.frame.caption == before)"
    outputs = executed(nbformat.v4.new_notebook(), tmp_path, made, moved, "POWER = 9", moved)
    assert [output.text for output in outputs] == ["True\n", "False\n"]


def test_a_progress_bar_leaves_no_widget_behind(tmp_path):
    impatient = "import rnpg_teach as rt; rt.algorithm.progress.PATIENCE = 0; rt.ode(rt.gallery.twin(), [1]);"
    bar, count = executed(nbformat.v4.new_notebook(), tmp_path, impatient, COUNT_WIDGETS)
    assert "application/vnd.jupyter.widget-view+json" in bar.data
    assert count.text == "0\n"


@each_lesson
def test_it_has_a_lessons_form(lesson):
    notebook = nbformat.read(lesson, 4)
    prose = "\n".join(cell.source for cell in notebook.cells if cell.cell_type == "markdown")
    in_sight = re.sub(r"<details>.*?</details>|\$\$.*?\$\$|\$.*?\$|\]\(.*?\)", "", prose, flags=re.DOTALL)
    assert 1000 <= len(re.findall(r"[A-Za-z][\w'-]*", in_sight)) <= 1750
    assert re.search(
        r"## On paper.*<summary>Worked answer</summary>.*## Read next", notebook.cells[-1].source, re.DOTALL
    )
    assert [blank_in(cell).name for cell in exercise_cells(notebook)] == list(exercises_of(lesson).by_name)
    assert len(exercise_cells(notebook)) == (1 if lesson.name.startswith("00") else 3)
    links = re.findall(r"\]\((\w+\.\w+)\)", prose)
    assert [link for link in links if not (FOLDER / link).exists()] == []
    for following in lessons(FOLDER)[lessons(FOLDER).index(lesson) + 1 :][:1]:
        assert following.name in notebook.cells[-1].source


@each_lesson
def test_a_prediction_is_made_before_its_picture_or_its_answer_is_in_sight(lesson):
    cells = nbformat.read(lesson, 4).cells
    asked = [k for k, cell in enumerate(cells) if "**Predict.**" in cell.source]
    assert asked
    assert any("draw(" in cell.source for cell in cells[2 : asked[0]] if cell.cell_type == "code")
    for k in asked:
        assert "guess=" in cells[k + 1].source
        assert cells[k + 2].source.startswith("<details>")


@each_lesson
def test_each_figure_in_the_prose_is_tied_to_a_test(lesson):
    assert Prose(lesson.name[:2]).untied() == []


@each_lesson
def test_it_leans_on_no_file_that_may_move(lesson):
    code = "\n".join(cell.source for cell in nbformat.read(lesson, 4).cells if cell.cell_type == "code")
    own = f".course.lesson{lesson.name[:2]}"
    imported = set(re.findall(r"(?:from|import) rnpg_teach(\S*)", code))
    assert imported <= {"", ".app", ".views", own, f"{own}.pictures"}
    assert all(re.fullmatch(r"rt\.formulas\.\w+", each) for each in re.findall(r"show_source\((.*)\)", code))


@pytest.mark.parametrize("path", sorted(FOLDER.glob("*.ipynb")), ids=lambda path: path.stem)
def test_it_is_stored_without_outputs(path):
    notebook = nbformat.read(path, 4)
    nbformat.validate(notebook)
    assert "widgets" not in notebook.metadata
    assert not any(cell.get("outputs") or cell.get("execution_count") for cell in notebook.cells)
