"""The live picture: where things run, and what is left on the page when they go wrong."""

import asyncio
import threading
from base64 import b64decode
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from math import inf
from xml.etree import ElementTree

import pytest
from pictures import render
from servers import until

import rnpg_teach as rt
from rnpg_teach.app import explore
from rnpg_teach.app.picture import forget_pictures
from rnpg_teach.course import Yours
from rnpg_teach.course.lesson05 import exercises as lesson05
from rnpg_teach.course.lesson05.pictures.pile_up import PileUpView
from rnpg_teach.views import VarianceView


@pytest.fixture(autouse=True)
def _nothing_cached():
    forget_pictures()


async def finished(explorer):
    await until(lambda: not explorer.picture.status.value)
    return explorer.picture.caption.value


async def test_a_view_that_runs_the_library_as_it_draws_is_drawn_on_one_thread():
    drawn = []

    @dataclass(frozen=True)
    class Flowing(PileUpView):
        def draw(self, left, right, numbers):
            drawn.append((self.K, threading.current_thread()))
            rt.ode(rt.gallery.twin(), [1])
            super().draw(left, right, numbers)

    explorer = explore(Flowing(), "K")
    for K in 11, 12, 13:
        explorer.knobs["K"].widget.value = K
        await asyncio.sleep(0.1)
    assert "K = 13" in await finished(explorer)
    await until(lambda: 14 in dict(drawn))
    assert {thread for _, thread in drawn} == {threading.current_thread()}


async def test_an_answer_runs_on_one_thread_and_only_where_the_learner_has_been():
    calls, computed = set(), set()

    def long_run(Sigma, K, B, N):
        calls.add((K, threading.current_thread()))
        return lesson05.long_run(Sigma, K, B, N)

    @dataclass(frozen=True)
    class Watched(PileUpView):
        def compute(self, effort):
            numbers = super().compute(effort)
            computed.add(self.K)
            return numbers

    lesson05.check(long_run)
    calls.clear()
    explorer = explore(Watched(K=20, yours=Yours(long_run)), "K")
    explorer.knobs["K"].widget.value = 30
    await until(lambda: {29, 31} <= computed)
    assert "passes its check" in await finished(explorer)
    assert calls == {(K, threading.current_thread()) for K in (20, 30)}


@pytest.mark.parametrize("where", ["compute", "draw"])
async def test_a_failure_while_refining_is_said_and_the_next_move_works(where):
    @dataclass(frozen=True)
    class Brittle(PileUpView):
        def compute(self, effort):
            full.append(not effort.hurried and self.K == 10)
            if full[-1] and where == "compute":
                raise RuntimeError("it broke")
            return super().compute(effort)

        def draw(self, left, right, numbers):
            if full[-1] and self.K == 10:
                raise RuntimeError("it broke")
            super().draw(left, right, numbers)

    full = []
    explorer = explore(Brittle(), "K")
    assert "RuntimeError: it broke" in await finished(explorer)
    explorer.knobs["K"].widget.value = 30
    assert "K = 30" in await finished(explorer)


@pytest.mark.parametrize(
    ("patience", "drag", "frames"),
    [(inf, -1, [True]), (-1, -1, [False, True]), (inf, inf, [False, True])],
    ids=["quick", "slow", "dragged"],
)
async def test_a_rough_picture_comes_first_only_if_the_full_one_is_slow_or_in_a_drag(
    patience, drag, frames, monkeypatch
):
    monkeypatch.setattr("rnpg_teach.app.picture.PATIENCE", patience)
    monkeypatch.setattr("rnpg_teach.app.picture.DRAG", drag)
    explorer, seen = explore(VarianceView.opening(replications=32), "seed"), []
    await finished(explorer)
    explorer.picture.on_frame = lambda: seen.append(explorer.picture.frame.complete)
    explorer.knobs["seed"].widget.value = 77
    await finished(explorer)
    assert seen == frames
    assert explorer.picture.frame == render(explorer.view)
    explorer.close()


async def test_the_page_is_sent_each_neighbouring_k_once_and_told_when_they_no_longer_hold():
    explorer, sent = explore(VarianceView.opening(replications=32), "K", "seed"), []
    (mailbox,) = (part for part in explorer.picture.widget.children if "rt-previews" in part._dom_classes)
    mailbox.observe(lambda change: sent.append(ElementTree.fromstring(change.new).attrib), "value")
    for name, value, count in ("K", 6, 2), ("K", 7, 4), ("K", 8, 5), ("seed", 1, 8):
        explorer.knobs[name].widget.value = value
        await until(lambda count=count: len(sent) >= count)
    series = [(each["data-series"], each.get("data-k")) for each in sent]
    assert series == [*(("0", K) for K in "75869"), ("1", None), ("1", "9"), ("1", "7")]
    assert b64decode(sent[-1]["value"].partition(",")[2]) == render(explorer.view.but(K=7)).jpeg
    explorer.close()


def test_an_interrupt_is_said_and_the_next_move_works():
    @dataclass(frozen=True)
    class Endless(PileUpView):
        def compute(self, effort):
            if self.K == 11:
                raise KeyboardInterrupt
            return super().compute(effort)

    explorer = explore(Endless(), "K")
    with pytest.raises(KeyboardInterrupt):
        explorer.knobs["K"].widget.value = 11
    assert ("interrupted" in explorer.picture.caption.value, explorer.picture.status.value) == (True, "")
    explorer.knobs["K"].widget.value = 12
    assert "K = 12" in explorer.picture.caption.value


def test_with_no_kernel_the_first_picture_is_the_full_one():
    view = VarianceView.opening(seed=5)
    assert explore(view, "K").picture.frame == render(view)


def test_two_threads_that_draw_at_once_each_get_their_own_picture():
    views = [PileUpView(K=K) for K in range(1, 9)]
    alone = [render(view).jpeg for view in views]
    with ThreadPoolExecutor(4) as threads:
        assert [frame.jpeg for frame in threads.map(render, views)] == alone
