"""`rnpg-teach colab`. tests/browser/test_colab.py runs what it writes, on Colab's packages."""

import ast
import re

import nbformat
import pytest

from rnpg_teach.cli import main
from rnpg_teach.launch.notebooks import shipped_notebooks

ADDRESS = "https://github.com/OWNER/NAME"
IN_COLAB = "https://colab.research.google.com/github/OWNER/NAME/blob"
NAMES = sorted(file.name for file in shipped_notebooks().glob("*.ipynb"))


@pytest.fixture
def clone(tmp_path, monkeypatch):
    (tmp_path / ".git").mkdir()
    monkeypatch.chdir(tmp_path)
    return tmp_path


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def strings_in_first_cell(file):
    tree = ast.parse(nbformat.read(file, 4).cells[0].source)
    return [node.value for node in ast.walk(tree) if isinstance(node, ast.Constant)]


def refusal(capsys, *arguments):
    with pytest.raises(SystemExit, match="1"):
        main(["colab", *arguments])
    return capsys.readouterr().err


def test_it_writes_every_notebook_and_prints_its_link(clone, capsys):
    main(["colab", "git@github.com:OWNER/NAME.git"])
    printed = capsys.readouterr().out
    assert re.findall(r": (https://colab\S+)", printed) == [f"{IN_COLAB}/HEAD/colab/{n}" for n in NAMES]
    assert "colab/*.ipynb: commit and push" in printed
    for name in NAMES:
        written, lesson = (nbformat.read(each / name, 4) for each in (clone / "colab", shipped_notebooks()))
        nbformat.validate(written)
        assert f"git+{ADDRESS}" in strings_in_first_cell(clone / "colab" / name)
        assert [cell.id for cell in written.cells[1:]] == [cell.id for cell in lesson.cells]
        assert all(cell in written.cells for cell in lesson.cells if cell.cell_type == "code")


def test_no_link_is_relative_and_no_menu_is_jupyterlabs(clone):
    main(["colab", ADDRESS, "--ref=v1"])
    cells = [cell for name in NAMES for cell in nbformat.read(clone / "colab" / name, 4).cells]
    prose = "\n".join(cell.source for cell in cells if cell.cell_type == "markdown")
    assert re.findall(r"\]\((?!https://)[^)]*\.\w+\)", prose) == []
    assert f"]({IN_COLAB}/v1/colab/01_occupancy.ipynb)" in prose
    assert f"]({ADDRESS}/blob/v1/notebooks/template.csv)" in prose
    assert re.findall(r".*(?:JupyterLab|Run ▸|Open With).*", prose) == []  # add these to COLABS_WORDS


def test_only_a_lesson_that_uses_a_file_brings_it(clone):
    main(["colab", ADDRESS])
    bringing = [name for name in NAMES if "template.csv" in strings_in_first_cell(clone / "colab" / name)]
    assert bringing == ["09_your_own_mdp.ipynb"]


@pytest.mark.parametrize(
    ("here", "folder", "place"),
    [
        (".", "week 1/(été)", "week%201/%28%C3%A9t%C3%A9%29/"),
        ("docs", "colab", "docs/colab/"),
        (".", ".", ""),
    ],
)
def test_a_link_names_the_folders_place_in_the_clone(clone, monkeypatch, capsys, here, folder, place):
    (clone / "docs").mkdir()
    monkeypatch.chdir(here)
    main(["colab", ADDRESS, "--folder", folder])
    assert f"{IN_COLAB}/HEAD/{place}00_overview.ipynb\n" in capsys.readouterr().out


def test_a_ref_stays_text_and_a_password_is_left_out(clone, capsys):
    ref = """term/'1'";$(x){y}"""
    main(["colab", "https://me:secret@github.com/OWNER/NAME", "--ref", ref])
    printed = capsys.readouterr().out
    assert f"git+{ADDRESS}@{ref}" in strings_in_first_cell(clone / "colab" / NAMES[0])
    assert f"{IN_COLAB}/term%2F%271%27%22%3B%24%28x%29%7By%7D/colab/" in printed
    assert b"secret" not in b"".join([printed.encode(), *contents(clone).values()])


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["https://gitlab.com/OWNER/NAME"], "only from GitHub, and ADDRESS is on gitlab.com"),
        (["OWNER/NAME"], "ADDRESS must be"),
        ([f"{ADDRESS}/tree/main"], "A branch goes in --ref"),
        *(([ADDRESS, f"--ref={ref}"], "--ref must") for ref in ("", "a b", "a#egg=b", "a@b", "-x", "a..b")),
    ],
)
def test_bad_input_is_named_and_writes_nothing(clone, capsys, arguments, words):
    assert words in refusal(capsys, *arguments)
    assert not (clone / "colab").exists()


def test_it_replaces_what_it_wrote_and_keeps_other_files(clone):
    main(["colab", ADDRESS])
    (mine := clone / "colab/mine.ipynb").write_text("mine")
    main(["colab", ADDRESS, "--ref=v2"])
    assert f"git+{ADDRESS}@v2" in strings_in_first_cell(clone / "colab" / NAMES[0])
    assert mine.read_text() == "mine"


@pytest.mark.parametrize("kind", ["edited", "the course's", "no notebook", "a link"])
def test_it_overwrites_nobodys_own_file(clone, capsys, kind):
    main(["colab", ADDRESS])
    file = clone / "colab/04_bias.ipynb"
    if kind == "edited":
        file.write_bytes(file.read_bytes().replace(b"Predict", b"Guess"))
    elif kind == "a link":
        file.symlink_to(file.rename(clone / "elsewhere.ipynb"))
    else:
        file.write_bytes(b"[]" if kind == "no notebook" else (shipped_notebooks() / file.name).read_bytes())
    before = contents(clone)
    assert "“04_bias.ipynb”. Move them" in refusal(capsys, ADDRESS, "--ref=v2")
    assert contents(clone) == before


def test_a_file_is_no_folder(clone, capsys):
    (clone / "colab").touch()
    assert "colab is a file" in refusal(capsys, ADDRESS)
