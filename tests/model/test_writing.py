"""No way of saving can lose what was there."""

import errno
import os
import stat

import openpyxl
import pytest
from openpyxl.chart import BarChart

import rnpg_teach as rt
from rnpg_teach.analysis.table import Table
from rnpg_teach.course.lesson08.pictures.two_clips import TwoClipsView

MDP = rt.gallery.corridor().mdp
SAVERS = {
    "mdp.csv": lambda path: rt.save(MDP, path),
    "mdp.xlsx": lambda path: rt.save(MDP, path),
    "problem.npz": lambda path: rt.save(rt.gallery.twin(), path),
    "table.csv": Table([{"a": 1}]).to_csv,
    "view.svg": TwoClipsView().save,
}


@pytest.fixture(params=SAVERS)
def old(request, tmp_path):
    (tmp_path / request.param).write_text("mine")
    return tmp_path / request.param


def test_a_full_disk_leaves_the_old_file_and_names_it(old, monkeypatch):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match="No space") as failure:
        SAVERS[old.name](old)
    assert failure.value.filename == str(old)
    assert [(file, file.read_text()) for file in old.parent.iterdir()] == [(old, "mine")]


@pytest.mark.parametrize("mode", [0o600, 0o664])
def test_a_file_keeps_its_mode_and_a_link_its_target(old, mode):
    old.chmod(mode)
    (link := old.with_stem("link")).symlink_to(old)
    SAVERS[old.name](link)
    assert (stat.S_IMODE(old.stat().st_mode), link.is_symlink()) == (mode, True)
    assert old.read_bytes() != b"mine"


@pytest.mark.parametrize("refusal", [errno.EPERM, errno.EINVAL])
def test_a_colleagues_file_keeps_its_group(tmp_path, monkeypatch, refusal):
    groups = []

    def chown(path, owner, group):
        if owner != -1:
            raise OSError(refusal, os.strerror(refusal))
        groups.append(group)

    (path := tmp_path / "shared.csv").write_text("theirs")
    before = path.stat().st_gid
    monkeypatch.setattr(os, "chown", chown, raising=False)
    rt.save(MDP, path)
    assert groups == [before]


def test_a_read_only_file_is_refused(old):
    old.chmod(0o444)
    with pytest.raises(PermissionError, match=f"read-only.*{old.name}"):
        SAVERS[old.name](old)
    assert old.read_text() == "mine"


def test_a_missing_folder_is_named_as_given(old):
    with pytest.raises(FileNotFoundError) as failure:
        SAVERS[old.name](path := old.parent / "absent" / old.name)
    assert failure.value.filename == str(path)


def test_a_picture_or_a_table_that_cannot_be_made_leaves_the_old_file(tmp_path):
    (path := tmp_path / "kept.svg").write_text("mine")
    with pytest.raises(ValueError, match="not supported"):
        TwoClipsView().save(path, format="nonsense")
    with pytest.raises(UnicodeEncodeError):
        Table([{"a": "\ud800"}]).to_csv(path)
    assert path.read_text() == "mine"


def edited(path, edit):
    rt.save(rt.gallery.twin().mdp, path)
    book = openpyxl.load_workbook(path)
    edit(book)
    book.save(path)
    return path.read_bytes()


def test_a_sheet_of_notes_is_never_taken_for_ours(tmp_path):
    before = edited(path := tmp_path / "a.xlsx", lambda book: book.create_sheet("Features").append(["Ideas"]))
    with pytest.raises(ValueError, match="holds something else"):
        rt.save(rt.gallery.twin(), path)
    assert path.read_bytes() == before


def test_a_workbook_keeps_its_other_sheets(tmp_path):
    def edit(book):
        book.active.title = "Week 3"
        book.create_sheet("Notes").append(["due Friday", "=1+1"])

    edited(path := tmp_path / "a.xlsx", edit)
    for problem in rt.gallery.corridor(), rt.gallery.grid():
        rt.save(problem, path)
        assert rt.load_problem(path).size == problem.size
    book = openpyxl.load_workbook(path)
    assert book.sheetnames == ["Week 3", "parameters", "Notes"]
    assert list(book["Notes"].values) == [("due Friday", "=1+1")]


def test_a_workbook_that_held_its_discount_still_does(tmp_path):
    rt.save(rt.gallery.twin(), path := tmp_path / "a.xlsx")
    rt.save(rt.load(path).with_gamma(0.5), path)
    assert rt.load(path).gamma == 0.5


def test_a_workbook_with_a_password_is_left_alone(tmp_path):
    (path := tmp_path / "a.xlsx").write_bytes(before := bytes.fromhex("d0cf11e0a1b11ae1") + bytes(504))
    with pytest.raises(ValueError, match="It has a password"):
        rt.save(MDP, path)
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    ("edit", "words"),
    [
        (lambda book: book.create_sheet("Plot").add_chart(BarChart()), "charts or pictures"),
        (lambda book: book.copy_worksheet(book.active), "each hold a table"),
        (lambda book: book.create_sheet("features").append(["state", "action", "f"]), "Sheet 'features'"),
    ],
)
def test_a_workbook_that_saving_would_spoil_is_left_alone(tmp_path, edit, words):
    before = edited(path := tmp_path / "a.xlsx", edit)
    with pytest.raises(ValueError, match=f"a.xlsx was left as it is.*{words}"):
        rt.save(MDP, path)
    assert path.read_bytes() == before
