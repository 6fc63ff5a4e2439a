"""Copies of lessons from 0.1.0, and from any later day, are brought up to date with nothing lost."""

import json
import shutil
import zipfile
from pathlib import Path

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

from rnpg_teach.cli import main
from rnpg_teach.course.solved import exercise_cells, exercises_of, lessons, solved
from rnpg_teach.launch.notebooks import CURRENT, IN_BOTH, UPDATED, copy_notebooks, shipped_notebooks

COURSE = shipped_notebooks()
RELEASED = zipfile.Path(Path(__file__).parent / "released" / "format1.zip")
each_lesson = pytest.mark.parametrize(
    "name", [file.name for file in RELEASED.iterdir() if file.name[:2].isdigit()]
)


def released(name):
    return nbformat.reads((RELEASED / name).read_text("utf-8"), 4)


def texts(notebook):
    return [cell.source for cell in notebook.cells]


def brought_up_to_date(notebook, file, course=COURSE, outcome=UPDATED):
    file.write_text(json.dumps(notebook))
    original = file.read_bytes()
    assert copy_notebooks(course, file.parent)[file.name] == outcome
    assert file.with_suffix(".before-update.ipynb").read_bytes() == original
    before = {each: each.read_bytes() for each in file.parent.iterdir()}
    assert set(copy_notebooks(course, file.parent).values()) == {CURRENT}
    assert {each: each.read_bytes() for each in file.parent.iterdir()} == before
    nbformat.validate(json.loads(file.read_bytes()))
    return nbformat.read(file, 4)


def run(notebook, monkeypatch):
    """Every cell in order, with each picture made but not drawn."""
    monkeypatch.chdir(COURSE)
    monkeypatch.setattr("rnpg_teach.app.explore", lambda view, *names, **_: [view.control(n) for n in names])
    names = {}
    exec("\n".join(cell.source for cell in notebook.cells if cell.cell_type == "code"), names)
    return names


@each_lesson
@pytest.mark.parametrize("answered", [False, True], ids=["blank", "answered"])
def test_a_released_lesson_becomes_todays(name, answered, tmp_path):
    old, new = released(name), nbformat.read(COURSE / name, 4)
    if answered:
        old, new = (solved(each, exercises_of(COURSE / name)) for each in (old, new))
    assert texts(brought_up_to_date(old, tmp_path / name)) == texts(new)


@each_lesson
def test_an_edited_one_keeps_every_edit_and_runs(name, tmp_path, monkeypatch):
    old = solved(released(name), exercises_of(COURSE / name))
    imports = old.cells[1].source
    for k, cell in enumerate(old.cells):
        cell.source += f"\n# my note {k}, “café”"
    given = [line.split()[-1] for line in imports.splitlines() if line]
    own = new_code_cell(f"mine = [{', '.join(given)}]; kept = len(mine)")
    own.outputs = [new_output("stream", text="an output")]
    old.cells[2:2] = [own, new_markdown_cell("My thoughts")]
    old.cells.append(new_code_cell(imports))
    new = brought_up_to_date(old, tmp_path / name)
    lines = "\n".join(texts(new)).splitlines()
    assert sum(line.startswith("# my note") for line in lines) == len(released(name).cells)
    assert set("\n".join(texts(nbformat.read(COURSE / name, 4))).splitlines()) - set(lines) <= {"    ..."}
    place = new.cells.index(own)
    assert new.cells[place + 1].source == "My thoughts"
    names = run(new, monkeypatch)
    assert names["kept"] == len(given)
    for exercise in exercises_of(COURSE / name).by_name:
        assert names["check"](names[exercise]).outcome == "right"


@each_lesson
def test_one_whose_every_line_of_code_was_retyped_still_runs(name, tmp_path, monkeypatch):
    old = released(name)
    for cell in (cell for cell in old.cells if cell.cell_type == "code"):
        cell.source = "\n".join(f"{line}  # mine (all of it)" for line in cell.source.splitlines())
    new = brought_up_to_date(old, tmp_path / name, outcome=IN_BOTH)
    assert "\n".join(texts(new)).count("# mine") == "\n".join(texts(old)).count("# mine")
    assert "check" in run(new, monkeypatch)


def test_the_courses_new_code_is_not_spliced_into_a_learners_own_mdp(tmp_path, monkeypatch):
    old = released(name := "09_your_own_mdp.ipynb")
    (cell,) = (cell for cell in old.cells if cell.source.startswith("P = ["))
    cell.source = (
        "P = [[[1, 0]], [[0, 1]]]\nR = [[1], [2]]\n" + cell.source[cell.source.index("machine = ") :]
    )
    assert (
        len(run(brought_up_to_date(old, tmp_path / name, outcome=IN_BOTH), monkeypatch)["machine"].states)
        == 2
    )


def test_a_renamed_copy_without_ids_is_updated_and_other_notebooks_are_not(tmp_path):
    old, diary = released("04_bias.ipynb"), tmp_path / "diary.ipynb"
    old.nbformat_minor = 4
    for cell in old.cells:
        del cell["id"]
    exercise_cells(old)[0].source = exercise_cells(old)[0].source.replace("...", "return 1")
    nbformat.write(
        new_notebook(cells=[new_code_cell("import gc\ntry:\n    pass\nfinally:\n    pass")]), diary
    )
    new = brought_up_to_date(old, tmp_path / "Zoë's bias.ipynb")
    assert len(set(texts(new)) - set(texts(nbformat.read(COURSE / "04_bias.ipynb", 4)))) == 1
    assert "return 1" in exercise_cells(new)[0].source
    assert list(tmp_path.glob("diary*")) == [diary]


@pytest.mark.parametrize("lesson", lessons(COURSE), ids=lambda path: path.stem)
def test_a_lesson_downloaded_from_binder_is_not_taken_for_a_released_one(lesson, tmp_path):
    """Binder serves the repository's own notebooks, which have no stamp."""
    files = tmp_path / lesson.name, tmp_path / "renamed.ipynb"
    content = json.dumps(solved(nbformat.read(lesson, 4), exercises_of(lesson)))
    for file in files:
        file.write_text(content)
    assert "does not record which version" in copy_notebooks(COURSE, tmp_path)[lesson.name]
    assert [file.read_text() for file in files] == [content, content]


def test_the_command_says_so_in_one_line(tmp_path, capsys):
    for file in RELEASED.iterdir():
        (tmp_path / file.name).write_bytes(file.read_bytes())
    main(["copy", str(tmp_path)])
    (line,) = capsys.readouterr().out.splitlines()
    assert f"10 {UPDATED}" in line


@pytest.mark.parametrize("mode", [0o600, 0o444])
def test_a_private_copy_stays_private_and_a_read_only_one_is_left(mode, tmp_path):
    file = tmp_path / "05_variance.ipynb"
    file.write_bytes((RELEASED / file.name).read_bytes())
    file.chmod(mode)
    outcome = copy_notebooks(COURSE, tmp_path)[file.name]
    assert outcome == (UPDATED if mode == 0o600 else "left alone, as it is read-only")
    assert [each.stat().st_mode & 0o777 for each in tmp_path.glob("05*")] == [mode] * (1 + (mode == 0o600))


@pytest.mark.parametrize("content", [b"", b"[]", b'{"cells": 3, "metadata": {}}', b"\xff\xfe\x00", b"{}"])
def test_a_damaged_file_is_left_as_it_is(content, tmp_path):
    file = tmp_path / lessons(COURSE)[0].name
    file.write_bytes(content)
    assert copy_notebooks(COURSE, tmp_path)[file.name] == "left alone, as it cannot be read as a notebook"
    assert file.read_bytes() == content


def lesson(**cells):
    return new_notebook(cells=[new_code_cell(text, id=name) for name, text in cells.items()])


GIVEN = {"a": "one\ntwo\nthree", "b": "four", "c": "five"}


@pytest.mark.parametrize(
    ("learner", "course", "expected"),
    [
        (
            GIVEN | {"a": "one\nmore\ntwo\nthree"},
            GIVEN | {"a": "one\n2\nthree"},
            ["one\nmore\n2\nthree", "four", "five"],
        ),
        (GIVEN | {"b": "4"}, GIVEN | {"b": "4", "c": "5"}, [GIVEN["a"], "4", "5"]),
        ({"b": "four"}, GIVEN | {"c": "5"}, ["four", "5"]),
        (GIVEN | {"c": "mine"}, {"a": GIVEN["a"], "new": "six"}, [GIVEN["a"], "mine", "six"]),
        ({"c": "five", "a": GIVEN["a"], "b": "four"}, GIVEN | {"b": "4"}, ["five", GIVEN["a"], "4"]),
        (GIVEN | {"own": "note"}, {"c": "five", "b": "four"}, ["five", "note", "four"]),
        (GIVEN | {"b": "mine"}, GIVEN | {"b": "fixed"}, [GIVEN["a"], "fixed", "mine", "five"]),
    ],
    ids=["neighbours", "alike", "deleted", "dropped", "learner moves", "course moves", "clash"],
)
def test_an_instructors_correction_meets_the_learners_changes(learner, course, expected, tmp_path):
    source, folder = tmp_path / "course", tmp_path / "mine"
    source.mkdir()
    nbformat.write(lesson(**GIVEN), source / "week.ipynb")
    copy_notebooks(source, folder)
    copy = nbformat.read(folder / "week.ipynb", 4)
    copy.cells = lesson(**learner).cells
    nbformat.write(lesson(**course), source / "week.ipynb")
    outcome = IN_BOTH if "fixed" in expected else UPDATED
    assert texts(brought_up_to_date(copy, folder / "week.ipynb", source, outcome)) == expected


def test_a_second_correction_keeps_the_first_original_too(tmp_path):
    source, name = shutil.copytree(COURSE, tmp_path / "course"), "01_occupancy.ipynb"
    folder = tmp_path / "mine"
    folder.mkdir()
    brought_up_to_date(released(name), folder / name)
    corrected = nbformat.read(source / name, 4)
    corrected.cells[0].source += "\n\nThe deadline has moved."
    nbformat.write(corrected, source / name)
    assert copy_notebooks(source, folder)[name] == UPDATED
    assert texts(nbformat.read(folder / name, 4)) == texts(corrected)
    assert texts(nbformat.read(folder / "01_occupancy.before-update.ipynb", 4)) == texts(released(name))
    assert (folder / "01_occupancy.before-update-2.ipynb").exists()
