"""A policy class, saved with its MDP or typed beside it."""

import numpy as np
import openpyxl
import plain
import pytest
from numpy.testing import assert_allclose

import rnpg_teach as rt
from rnpg_teach.launch.notebooks import shipped_notebooks

TEMPLATE = shipped_notebooks() / "template_with_features.xlsx"
PROBLEMS = {name: make() for name, make in rt.gallery.PROBLEMS.items()} | {
    "unavailable": plain.random_problem(0, 4, 3, 5, unavailable=True),
    "tabular": plain.random_problem(1, 3, 2, None, gamma=0.77, unavailable=True),
    "odd box": rt.Problem(rt.gallery.twin().mdp, rt.gallery.twin().features, [1, 2], ([-np.inf, 1], np.inf)),
}


@pytest.mark.parametrize("suffix", [".npz", ".xlsx"])
@pytest.mark.parametrize("problem", PROBLEMS.values(), ids=PROBLEMS)
def test_load_problem_reads_back_what_save_wrote(problem, suffix, tmp_path):
    rt.save(problem, path := tmp_path / f"problem{suffix}")
    again = rt.load_problem(path)
    for mdp in again.mdp, rt.load(path):
        plain.assert_same_mdp(mdp, problem.mdp, atol=1e-15)
    assert (again.features is None) == (problem.features is None)
    if problem.features is not None:
        assert_allclose(again.features, problem.features, rtol=1e-15)
    assert_allclose([again.theta0, *again.box], [problem.theta0, *problem.box], rtol=1e-15)


def test_a_discount_that_sixteen_digits_cannot_hold_is_still_its_own(tmp_path):
    for _ in range(2):
        rt.save(rt.gallery.twin().with_gamma(1 / 7), tmp_path / "a.xlsx")
    assert rt.load(tmp_path / "a.xlsx", gamma=1 / 7).gamma == pytest.approx(1 / 7)


def test_a_feature_may_share_a_name_with_a_column_of_the_table(tmp_path):
    book = openpyxl.load_workbook(TEMPLATE)
    book["features"]["D1"] = book["parameters"]["A3"] = "done"
    book.save(tmp_path / "a.xlsx")
    assert rt.load_problem(tmp_path / "a.xlsx").theta0.tolist() == [0, -2]


def test_any_other_file_gives_a_tabular_problem():
    problem = rt.load_problem(shipped_notebooks() / "template.csv", gamma=0.9)
    assert (problem.features, problem.bounds, problem.name) == (None, (-6, 6), "template.csv")


def test_a_csv_cannot_keep_a_problem(tmp_path):
    with pytest.raises(ValueError, match=r"Use \.xlsx or \.npz"):
        rt.save(rt.gallery.twin(), tmp_path / "a.csv")


def test_the_template_with_features_is_the_exam():
    problem = rt.load_problem(TEMPLATE)
    plain.assert_same_mdp(problem.mdp, rt.load(shipped_notebooks() / "template.csv", gamma=0.9))
    assert (problem.theta0.tolist(), problem.bounds) == ([0, -2], (-4, 4))
    assert rt.exact(problem).pi[3].round(2).tolist() == [0.88, 0, 0.12]  # rested: sit exam, sleep, study


def test_feature_columns_and_a_features_array_are_used(tmp_path):
    rows = ["state,action,next_state,probability,reward,feature_1,phi2", "a,x,a,0.5,0,1,2", "a,x,a,0.5,0,,"]
    (tmp_path / "a.csv").write_text("\n".join([*rows, "a,y,a,1,1,3,4"]))
    np.savez(tmp_path / "a.npz", P=np.ones((1, 2, 1)), R=[[0, 1]], features=[[[1, 2], [3, 4]]])
    for name in "a.csv", "a.npz":
        assert rt.load_problem(tmp_path / name, gamma=0.9).features.tolist() == [[[1, 2], [3, 4]]]


@pytest.mark.parametrize(
    ("sheet", "cell", "typed", "words"),
    [
        ("features", "A2", "restd", "Sheet 'features': Row 2, column 'state': 'restd' is not named"),
        ("features", "C2", None, "'sits when ready' has no value for state 'rested', action 'study'"),
        ("features", "D3", "high", "Row 3, column 'studies': 'high' is not a number"),
        ("features", "C1", None, "needs a name of its own"),
        ("features", "C1", "studies", "needs a name of its own"),
        ("parameters", "A2", "sits", "Sheet 'parameters': Row 2, column 'feature': 'sits' is not named"),
        ("parameters", "D1", "upper", "The column 'upper' is none of theta0, low, high"),
        ("parameters", "B2", 9, r"theta0\[0\] is 9, but it must lie within"),
    ],
)
def test_a_slip_in_a_typed_sheet_is_named(tmp_path, sheet, cell, typed, words):
    book = openpyxl.load_workbook(TEMPLATE)
    book[sheet][cell] = typed
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(ValueError, match=words):
        rt.load_problem(tmp_path / "a.xlsx")
