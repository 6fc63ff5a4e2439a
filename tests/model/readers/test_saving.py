from pathlib import Path

import numpy as np
import openpyxl
import plain
import pytest

import rnpg_teach as rt
from rnpg_teach.model.readers import files

each_format = pytest.mark.parametrize("suffix", [".csv", ".tsv", ".xlsx", ".npz"])


def awkward():
    """The MDP of the files in released/."""
    P = np.array([[[0.25, 0.75, 0], [0, 0, 1]], [[1, 0, 0], [0.1, 0.2, 0.7]], [[0, 0, 1], [0, 0, 1]]])
    R = [[1.125, -np.inf], [-2, 1e-5], [0, -np.inf]]
    return rt.MDP(P, R, 0.9, [0.4, 0.6, 0], ["=1+1", "01", 'a, "é"; b'], ["'=x", "-1"])


@each_format
@pytest.mark.parametrize(
    "mdp",
    [
        awkward(),
        rt.gallery.corridor().mdp,
        rt.gallery.grid().mdp,
        plain.random_problem(0, 12, unavailable=True).mdp,
    ],
    ids=["awkward", "corridor", "grid", "random"],
)
def test_load_reads_back_what_save_wrote(mdp, suffix, tmp_path):
    rt.save(mdp, tmp_path / f"mdp{suffix}")
    again = rt.load(tmp_path / f"mdp{suffix}", gamma=None if suffix == ".npz" else 0.9)
    plain.assert_same_mdp(again, mdp, atol=1e-15 * (suffix == ".xlsx"))
    assert again.grid == (mdp.grid if suffix == ".npz" else None)


@each_format
def test_a_file_from_the_first_release_opens_whole(suffix):
    plain.assert_same_mdp(rt.load(Path(__file__).parent / f"released/format1{suffix}", gamma=0.9), awkward())


def test_names_that_differ_only_in_case_survive(tmp_path):
    mdp = rt.MDP(np.eye(2)[:, None], [1, 2], 0.9, states=["UP", "up"])
    rt.save(mdp, tmp_path / "mdp.csv")
    plain.assert_same_mdp(rt.load(tmp_path / "mdp.csv", gamma=0.9), mdp)


def test_a_name_is_never_a_formula(tmp_path):
    rt.save(awkward(), tmp_path / "mdp.xlsx")
    cell = openpyxl.load_workbook(tmp_path / "mdp.xlsx").active["A2"]
    assert (cell.value, cell.data_type) == ("=1+1", "s")
    rt.save(awkward(), tmp_path / "mdp.csv")
    assert (tmp_path / "mdp.csv").read_text("utf-8").splitlines()[1].startswith("'=1+1,''=x,'=1+1,")


def test_a_failed_save_leaves_the_old_file(tmp_path):
    (tmp_path / "mdp.csv").write_text("mine")
    with pytest.raises(ValueError, match="' padded'"):
        rt.save(rt.MDP([[[1]]], [0], 0.9, states=[" padded"]), tmp_path / "mdp.csv")
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("mdp.csv", "mine")]


def test_an_archive_of_bare_arrays_and_the_calls_own_gamma_and_start(tmp_path):
    twin = rt.gallery.twin().mdp
    np.savez(tmp_path / "a.npz", P=twin.P.swapaxes(0, 1), R=twin.R, actions_first=True, gamma=0.5)
    plain.assert_same_mdp(
        rt.load(tmp_path / "a.npz", gamma=0.8, start=1), rt.MDP(twin.P, twin.R, 0.8, np.eye(6)[1])
    )


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("pickled.npz", "pickles are never read"),
        ("other.npz", "no array named P"),
        ("start.npz", "'start'. Name it 'rho0'"),
        ("terminal.npz", "'terminal'. Remove it"),
        ("flags.npz", "'goal'. Remove it"),
        ("mask.npz", "'legal'. Remove it, and give each unavailable"),
        ("a.xls", "ending of a.xls"),
    ],
)
def test_other_files_are_refused(tmp_path, name, words):
    np.savez(tmp_path / "pickled.npz", P=np.array([{}]), R=[0])
    np.savez(tmp_path / "other.npz", x=[0])
    np.savez(tmp_path / "start.npz", P=[[[1]]], R=[0], start=[1])
    np.savez(tmp_path / "terminal.npz", P=[[[1]]], R=[0], terminal=[True])
    np.savez(tmp_path / "flags.npz", P=np.eye(2)[:, None], R=[0, 1], goal=[False, True])
    np.savez(tmp_path / "mask.npz", P=np.eye(2)[:, None], R=[0, 1], legal=[[True], [True]])
    (tmp_path / "a.xls").write_text("x")
    with pytest.raises(ValueError, match=words):
        rt.load(tmp_path / name, gamma=0.9)


@pytest.mark.parametrize("suffix", [".xlsx", ".npz"])
def test_a_damaged_or_oversized_file_is_refused(suffix, tmp_path, monkeypatch):
    path = tmp_path / f"mdp{suffix}"
    rt.save(rt.gallery.grid().mdp, path)
    with pytest.raises(ValueError, match="damaged"):
        files.parse(path.name, path.read_bytes()[:200], gamma=0.9)
    monkeypatch.setattr(files, "MAX_BYTES", path.stat().st_size + 1)
    with pytest.raises(ValueError, match=r"unpacked size.*past the limit"):
        rt.load(path, gamma=0.9)


def test_a_path_must_be_one():
    for call in (lambda: rt.load([["state"]], gamma=0.9), lambda: rt.save(awkward(), None)):
        with pytest.raises(ValueError, match="path must name a file"):
            call()
