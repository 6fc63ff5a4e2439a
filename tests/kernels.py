"""Run a notebook in a real kernel, and move its controls there."""

import re

import nbformat
from nbclient import NotebookClient

from rnpg_teach.launch.notebooks import copy_notebooks, shipped_notebooks

# A callback's exception never reaches the cell, so this asks each picture.
MOVE_EVERY_CONTROL = """
import gc, sys, ipywidgets
from rnpg_teach.app.explorer import Explorer

def _live():
    return [each for each in gc.get_objects() if type(each) is Explorer and each.widget.comm]

def _full_picture(explorer):
    explorer.picture.export(lambda view: b"")
    assert explorer.picture.error is None, (explorer.view, explorer.picture.error)
    assert not re.search("cannot be drawn|does not pass", explorer.picture.caption.value), explorer.view
    assert not re.search(r"\\b(nan|inf)\\b", explorer.picture.caption.value), explorer.picture.caption.value
    return explorer.picture.image.value

import re
assert _live()
for _explorer in _live():
    assert 1 <= len(_explorer.knobs) <= 3
    _opening = _full_picture(_explorer)
    for _name, _knob in _explorer.knobs.items():
        _start, _pictures = _knob.value, {_opening}
        for _end in (_knob.control.values[0], _knob.control.values[-1]):
            _knob.widget.value = _end
            _pictures.add(_full_picture(_explorer))
        assert len(_pictures) > 1, f"{_name} does not move {_explorer.view}"
        _knob.widget.value = _start
assert "matplotlib.pyplot" not in sys.modules or not sys.modules["matplotlib.pyplot"].get_fignums()
"""
COUNT_WIDGETS = """
import gc, ipywidgets
print(sum(issubclass(type(each), ipywidgets.Widget) and each.comm is not None for each in gc.get_objects()))
"""


def executed(notebook, folder, *more):
    copy_notebooks(shipped_notebooks(), folder)
    notebook.cells += [nbformat.v4.new_code_cell(source) for source in more]
    NotebookClient(notebook, timeout=600, resources={"metadata": {"path": folder}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    assert [output.text for output in outputs if output.get("name") == "stderr"] == []
    return outputs


def verdicts(outputs):
    pages = "".join(output.get("data", {}).get("text/html", "") for output in outputs)
    return re.findall(r'class="rt-verdict rt-(\w+)"', pages)
