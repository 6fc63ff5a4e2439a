"""Each picture of each lesson, solved, as it opens and at both ends of each control."""

import nbformat
import pytest
from pictures import cut_off, laid_out, unmarked

from rnpg_teach.course.solved import exercises_of, lessons, solved
from rnpg_teach.launch.notebooks import shipped_notebooks


def pictures_of(lesson, monkeypatch):
    views = []

    def explore(view, *names, **narrowed):
        stops = {name: view.control(name).values for name in names} | narrowed
        views.extend([view, *(view.but(**{name: stops[name][end]}) for name in stops for end in (0, -1))])

    monkeypatch.chdir(lesson.parent)
    monkeypatch.setattr("rnpg_teach.app.explore", explore)
    notebook = solved(nbformat.read(lesson, 4), exercises_of(lesson))
    exec("\n".join(cell.source for cell in notebook.cells if cell.cell_type == "code"), {})
    return list(dict.fromkeys(views))


@pytest.mark.parametrize("lesson", lessons(shipped_notebooks()), ids=lambda path: path.stem)
def test_nothing_leaves_the_axes_unmarked_and_no_legend_is_cut(lesson, monkeypatch):
    views = [view for view in pictures_of(lesson, monkeypatch) if getattr(view, "replications", 0) <= 2048]
    assert views
    for view in views:
        figure = laid_out(view)
        assert (unmarked(figure), cut_off(figure)) == ([], []), view
