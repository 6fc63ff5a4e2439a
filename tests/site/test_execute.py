"""Running the pages' notebooks: what a failure says, and what it leaves behind."""

import psutil
import pytest
from nbformat.v4 import new_code_cell, new_notebook

from rnpg_teach.launch import LaunchError
from rnpg_teach.site.execute import execute

pytestmark = pytest.mark.slow

NOISY_AND_ENDLESS = """
import os, pathlib, time
os.write(2, b"a kernel's complaint")
pathlib.Path("writing").write_text(str(os.getpid()))
os.rename("writing", "pid")
time.sleep(600)
"""


def notebook(source):
    return new_notebook(cells=[new_code_cell(source)])


def test_the_cells_that_were_given_get_their_outputs(tmp_path):
    script = notebook("'θ' * 2")
    (cell,) = script.cells
    assert list(execute({"page": script}, tmp_path)) == ["page"]
    assert cell.outputs[0].data["text/plain"] == "'θθ'"


def test_stopping_early_prints_nothing_and_leaves_no_kernel(tmp_path, capfd, monkeypatch):
    monkeypatch.setattr("os.cpu_count", lambda: 2)
    waiting = notebook("import os, time\nwhile not os.path.exists('pid'): time.sleep(0.05)")
    runs = execute({"quick": waiting, "endless": notebook(NOISY_AND_ENDLESS), "next": waiting}, tmp_path)
    assert next(runs) == "quick"
    kernel = psutil.Process(int((tmp_path / "pid").read_text()))
    runs.close()
    assert not psutil.wait_procs([kernel], timeout=30)[1]
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("source", "said"),
    [("raise ValueError('no θ')", "ValueError: no θ"), ("import os; os._exit(1)", "the death of its kernel")],
)
def test_a_failure_names_the_page_and_the_cause_last(tmp_path, source, said):
    with pytest.raises(LaunchError, match=f"(?s)^page stopped with .*{said}[^\n]*$"):
        list(execute({"page": notebook(source)}, tmp_path))
