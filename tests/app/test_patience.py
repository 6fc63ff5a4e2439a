"""Giving up on slow work, by a clock that the work itself moves."""

import pytest

from rnpg_teach.algorithm.progress import progress
from rnpg_teach.app.patience import within


@pytest.mark.parametrize(
    ("simulations", "result", "latest"),
    [
        ([0.9], "done", 0.9),
        ([0.3, 0.3, 0.3], "done", 0.9),
        ([2.0], None, 0.05),
        ([0.6, 0.6], None, 0.65),
        ([0.02] * 100, None, 1.01),
    ],
)
def test_work_is_given_up_as_soon_as_it_is_clear_that_it_will_be_late(
    simulations, result, latest, monkeypatch
):
    clock = [0.0]
    monkeypatch.setattr("rnpg_teach.app.patience.monotonic", lambda: clock[0])

    def compute():
        for seconds in simulations:
            with progress("work") as report:
                for step in range(1, 101):
                    clock[0] += seconds / 100
                    report(step / 100)
        return "done"

    assert within(1.0, compute) == result
    assert clock[0] < latest + 1e-9
