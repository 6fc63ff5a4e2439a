"""Arrays as pymdptoolbox and QuantEcon hold them, against published answers."""

import tracemalloc
from fractions import Fraction

import numpy as np
import plain
import pytest
from scipy.sparse import csr_array, eye_array

import rnpg_teach as rt

# pymdptoolbox's forest: wait or cut, with a fire one year in ten.
FOREST_P = np.array([[[0.1, 0.9, 0], [0.1, 0, 0.9], [0.1, 0, 0.9]], [[1, 0, 0]] * 3])
FOREST_R = np.array([[0, 0], [0, 1], [4, 2]])
BY_OUTCOME = np.repeat(FOREST_R[..., None], 3, axis=2)


def objects(matrices):
    return np.fromiter(matrices, object)


@pytest.mark.parametrize(
    ("P", "R", "actions_first"),
    [
        (objects(FOREST_P), objects(BY_OUTCOME.swapaxes(0, 1)), True),
        ([FOREST_P[0], csr_array(FOREST_P[1])], FOREST_R, None),
        (np.rint(10 * FOREST_P).astype(int) * Fraction(1, 10), FOREST_R.astype(object), True),
        (FOREST_P, FOREST_R, True),
        (FOREST_P, BY_OUTCOME, True),
        (FOREST_P, BY_OUTCOME.swapaxes(0, 1), True),
        (FOREST_P.swapaxes(0, 1), BY_OUTCOME, None),
        ([csr_array(matrix) for matrix in FOREST_P], FOREST_R, None),
        ([csr_array(matrix) for matrix in FOREST_P.swapaxes(0, 1)], csr_array(FOREST_R), None),
        (np.array([csr_array(m) for m in FOREST_P]), [csr_array(m) for m in BY_OUTCOME.swapaxes(0, 1)], None),
    ],
)
def test_the_forest(P, R, actions_first):
    assert (
        pytest.approx([26.244, 29.484, 33.484])
        == rt.optimal(rt.MDP(P, R, 0.9, actions_first=actions_first)).V
    )


def test_sutton_and_bartos_gridworld():
    P, R = np.zeros((2, 25, 4, 25))
    for s, (a, move) in (
        (s, action) for s in range(25) for action in enumerate([(-1, 0), (1, 0), (0, -1), (0, 1)])
    ):
        row, column = np.add(divmod(s, 5), move)
        inside = 0 <= row < 5 and 0 <= column < 5
        t, reward = {1: (21, 10), 3: (13, 5)}.get(s, (5 * row + column, 0) if inside else (s, -1))
        P[s, a, t], R[s, a, t] = 1, reward
    mdp = rt.MDP(P, R, 0.9)
    assert rt.exact(rt.Problem(mdp)).V[:5].round(1).tolist() == [3.3, 8.8, 4.4, 5.3, 1.5]
    assert rt.optimal(mdp).V[:5].round(1).tolist() == [22.0, 24.4, 22.0, 19.4, 17.5]


def test_quantecons_unavailable_action_whatever_its_row_holds():
    mdp = rt.MDP([[[0.5, 0.5], [0, 1]], [[0, 1], [np.nan, 7]]], [[5, 10], [-1, -np.inf]], 0.95)
    assert pytest.approx([-60 / 7, -20]) == rt.optimal(mdp).V


def test_a_reward_for_each_state():
    P = FOREST_P.swapaxes(0, 1)
    plain.assert_same_mdp(rt.MDP(P, [1, 2, 3], 0.9), rt.MDP(P, [[1, 1], [2, 2], [3, 3]], 0.9))


def test_two_readings_are_never_guessed_between():
    with pytest.raises(ValueError, match="pass actions_first=True"):
        rt.MDP(FOREST_P, FOREST_R, 0.9)
    square = [csr_array([[1, 0], [1, 0]]), csr_array([[0, 1], [0, 1]])]
    with pytest.raises(ValueError, match="Say which"):
        rt.MDP(square, [0, 1], 0.9)
    with pytest.raises(ValueError, match=r"R is 2 matrices.*Say which"):
        rt.MDP(np.full((2, 2, 2), 0.5), square, 0.9)
    with pytest.raises(ValueError, match="actions_first must be"):
        rt.MDP(square, [0, 1], 0.9, actions_first="no")
    assert rt.MDP(square, [0, 1], 0.9, actions_first=True).P[0].tolist() == [[1, 0], [0, 1]]
    assert rt.MDP(square, [0, 1], 0.9, actions_first=False).P[0].tolist() == [[1, 0], [1, 0]]


def test_a_fault_is_named_by_its_place_as_given():
    P = FOREST_P.copy()
    P[1, 2, 0] = 0.5
    with pytest.raises(ValueError, match=r"P\[1, 2\] sums to 0.5"):
        rt.MDP(P, FOREST_R, 0.9, actions_first=True)


@pytest.mark.parametrize("matrices", [[eye_array(50_000)] * 2, [[[1e-4] * 10**4] * 2] * 10**4])
def test_a_huge_mdp_is_refused_before_it_is_made_dense(matrices):
    tracemalloc.start()
    with pytest.raises(ValueError, match="past the limit"):
        rt.MDP(matrices, np.zeros(50_000), 0.9)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1e7


def test_a_mask_is_never_dropped():
    with pytest.raises(ValueError, match="R has masked entries"):
        rt.MDP(FOREST_P, np.ma.masked_equal(FOREST_R, 1), 0.9, actions_first=True)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ((np.eye(2)[[0, 1, 1]], [5, 10, -1], 0.9), r"pair form.*P\[s_indices, a_indices\] = Q"),
        ((FOREST_P.swapaxes(0, 1), FOREST_R.T, 0.9), r"pass its transpose, R\.T"),
        (({0: {0: [(1, 0, 0, False)]}}, [0], 0.9), r"rt\.from_gymnasium\(P"),
        (([[[1]]], [0], 1), r"can be infinite.*gamma=0\.999"),
        (([[[1]]], [0], 0), "gamma=1e-9"),
    ],
)
def test_another_form_is_told_what_to_do(arguments, words):
    with pytest.raises(ValueError, match=words):
        rt.MDP(*arguments)
