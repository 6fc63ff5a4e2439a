"""Named settings over a view, a reader's functions in it, and one panel by itself."""

import io
import re

import own
import pytest
from matplotlib.figure import Figure
from pictures import cut_off, laid_out, not_in_the_table, render, sparse_mdp, unmarked
from PIL import Image

import rnpg_teach as rt
from rnpg_teach.app import explore
from rnpg_teach.views import BiasView, EstimatesView, LearningView, OdeView, VarianceView

each_view = pytest.mark.parametrize("kind", [EstimatesView, BiasView, VarianceView, OdeView, LearningView])
PROBLEMS = [rt.gallery.twin(), rt.Problem(sparse_mdp(7, 3, scale=100))]


def small(kind, problem=None, **changes):
    return kind.opening(problem, replications=64, steps=24, **changes)


def cells(rows):
    return [cell for row in rows for cell in row.values() if isinstance(cell, float)]


@each_view
@pytest.mark.parametrize("problem", PROBLEMS, ids=["features", "tabular"])
def test_each_pin_is_drawn_named_and_has_the_numbers_of_its_own_view(kind, problem):
    view = small(kind, problem)
    named = {
        "$big$": {"B": 32, "K": 2},
        "_trusting": {"trust_region": 0.01},
        "mine": {"weights": own.once_each},
    }
    compared = view.compare(named)
    figure, table = laid_out(compared), compared.table()
    assert (unmarked(figure), cut_off(figure), not_in_the_table(compared)) == ([], [], [])
    legends = {
        text.get_text() for ax in figure.axes if ax.get_legend() for text in ax.get_legend().get_texts()
    }
    assert {"$big$", "trusting", "mine"} <= legends
    assert all(f"With {name}, " in compared.caption() for name in named)
    pinned = [row for row in view.compare({"big": named["$big$"]}).table() if row["pin"]]
    if kind is not OdeView or problem.size == 2:  # or else it may draw another parameter by itself
        assert set(cells(pinned)) <= set(cells(view.but(**named["$big$"]).table()))
    assert {row["B"] for row in table if row["pin"] == "$big$"} == {32}


@each_view
def test_the_axes_hold_still_and_a_whole_settings_stays_while_k_moves(kind):
    view = small(kind)
    moved = [view.compare({"old": view.but(K=2).settings}).but(K=K) for K in (1, 20)]
    assert len({tuple(each.panels(each.numbers())) for each in moved}) == 1
    assert len({each.caption().partition("With old")[2] for each in moved}) == 1


@pytest.mark.parametrize(
    ("named", "words"),
    [
        ([rt.Settings()], "must be of type Mapping"),
        ({"a": 3}, "The entry 'a'"),
        ({"a": {"problem": rt.gallery.grid()}}, "A key of 'a'"),
        ({"a": {"K": 0}}, "K must be"),
        ({str(k): {} for k in range(7)}, "past the limit"),
    ],
)
def test_what_cannot_be_compared_is_refused_at_once(named, words):
    with pytest.raises(ValueError, match=words):
        BiasView().compare(named)


@each_view
def test_a_built_in_weight_written_as_a_function_draws_the_same_numbers(kind):
    usual, written = (
        small(kind, B=64, weights=weights).table() for weights in ("occupancy", own.occupancy_ratio)
    )
    written = [row for row in written if row.get("quantity") != "variance of VNPG"]
    assert cells(written) == pytest.approx(cells(usual), rel=1e-6, abs=1e-12)


@each_view
@pytest.mark.parametrize("K", [1, 4])
@pytest.mark.parametrize(
    "part", [{"weights": own.forgetful}, {"weights": own.once_each}, {"update": own.momentum}]
)
def test_a_view_of_a_readers_function_names_it_and_is_true_to_its_table(kind, part, K):
    view, name = small(kind, K=K, **part), next(iter(part.values())).__name__
    figure = laid_out(view)
    assert (unmarked(figure), cut_off(figure), not_in_the_table(view)) == ([], [], [])
    assert name in view.caption() or "no bias" in view.caption()
    assert name in view.csv()
    assert "nan" not in view.caption()
    assert render(view, hurried=True).caption


def test_no_formula_is_claimed_for_weights_that_it_does_not_fit():
    assert "is biased" in BiasView.opening(K=1, steps=8, weights=own.once_each).caption()
    assert "multiplies" not in (sentence := small(VarianceView, K=4, weights=own.forgetful).caption())
    assert f"divides it by {(4 / 1.875) ** 2:.1f} in the long run" in sentence
    simulated = small(VarianceView, weights=own.once_each)
    assert not any("exact" in row for row in simulated.table() if row["quantity"] == "frozen_path")
    assert "no formula holds" in simulated.caption()
    assert small(OdeView, weights=own.forgetful).numbers().mean_field is None
    assert "theorem does not apply" in small(OdeView, update=own.momentum).caption()


def test_a_sentence_says_what_a_pin_or_a_silent_estimator_is_measured_against():
    assert "from its own ODE" in small(OdeView).compare({"damped": {"damping": 1}}).caption()
    assert "only 24 batches" in small(VarianceView).compare({"long": {"K": 30}}).caption()
    assert "no noise" not in small(VarianceView, weights=lambda window: 0).caption()


@each_view
@pytest.mark.parametrize("problem", PROBLEMS, ids=["features", "tabular"])
@pytest.mark.parametrize(
    "part",
    [
        {"weights": "none", "advantage": "return", "fisher": "none"},
        {"weights": "normalised", "fisher": "fresh"},
        {"weights": "mixture", "advantage": "critic"},
        {"advantage": "critic", "K": 1},
        {"update": "ppo", "advantage": "rollout"},
    ],
    ids=str,
)
def test_every_view_takes_the_other_built_in_parts(kind, problem, part):
    view = kind.opening(problem, replications=32, steps=8, **part)
    figure = laid_out(view)
    assert (unmarked(figure), cut_off(figure), not_in_the_table(view)) == ([], [], [])
    assert not re.search(r"\b(nan|inf)\b", view.caption())


def test_vnpg_is_still_vnpg_beside_a_readers_update():
    usual, mine = (small(LearningView, update=update).numbers() for update in ("step", own.momentum))
    assert (mine.plain.eta == usual.plain.eta).all()
    assert (mine.now.eta != usual.now.eta).any()


@each_view
@pytest.mark.parametrize("pinned", [False, True])
def test_a_function_whose_helper_or_global_changed_is_never_served_an_old_result(kind, pinned):
    names = {"POWER": [1.0]}
    exec("def weights(window):\n    return (window.d[-1] / window.d) ** POWER[0]", names)
    change = {"weights": names["weights"]}
    view = small(kind).compare({"mine": change}) if pinned else small(kind, **change)
    explorer = explore(view, "K")

    def in_full():  # beside a running event loop, the first picture is rough
        explorer.picture.export(lambda view: b"")
        return explorer.picture.image.value

    before, picture = view.csv(), in_full()
    names["POWER"][0] = 0.0
    assert view.csv() != before
    names["POWER"][0] = 2.0
    for K in 6, 5:
        explorer.knobs["K"].widget.value = K
    assert picture != in_full() == render(view).jpeg
    explorer.close()


@each_view
@pytest.mark.parametrize("steps", [2, 3, 37])
def test_the_number_of_steps_can_be_set(kind, steps):
    view = kind.opening(replications=64, steps=steps)
    keys = {"n", "last_iteration", "iteration"}
    if kind is LearningView:
        assert max(row.get("samples", 0) for row in view.table()) == 8 * steps
    else:
        assert max(row[key] for row in view.table() for key in keys & row.keys()) == steps - (
            kind is not OdeView
        )
    figure = laid_out(view)
    assert (unmarked(figure), cut_off(figure), not_in_the_table(view)) == ([], [], [])


def on_the_page(figure):
    whole, page = figure.axes[0].get_tightbbox(), figure.bbox.padded(1)
    return page.contains(*whole.min) and page.contains(*whole.max)


@each_view
@pytest.mark.parametrize("layout", [None, "constrained"])
def test_each_panel_fits_a_papers_column_on_the_callers_axes(kind, layout):
    view = small(kind).compare(
        {"no reuse": {"K": 1}, "a long window, with large batches": {"K": 30, "B": 32}}
    )
    for panel in range(len(view.layout.places)):
        figure = Figure((5.5, 3.6), layout=layout)
        ax = figure.add_subplot()
        assert view.plot(ax, panel) is ax
        figure.draw_without_rendering()
        assert (figure.axes, ax.has_data(), on_the_page(figure)) == ([ax], True, True)
        if legend := ax.get_legend():
            assert not legend.get_window_extent().overlaps(ax._left_title.get_window_extent())
            assert min(text.get_fontsize() for text in legend.get_texts()) >= 8


def test_a_saved_panel_is_five_and_a_half_inches_wide():
    small(BiasView).save(file := io.BytesIO(), format="png", panel=1)
    assert Image.open(file).width == 5.5 * 300
    with pytest.raises(ValueError, match="panel is 2"):
        small(BiasView).plot(Figure().add_subplot(), 2)


def test_a_sweep_plots_its_own_rows():
    table = rt.sweep(rt.gallery.twin(), {"alpha": [0.3, 0.03], "K": [5, 1, 30]}, steps=5, replications=8)
    ax = table.plot(ax=Figure((5.5, 3.6)).add_subplot())
    assert [line.get_label() for line in ax.lines] == ["α = 0.3", "α = 0.03"]
    assert ax.lines[0].get_xydata().tolist() == sorted([row["K"], row["eta"]] for row in table[:3])
    assert on_the_page(ax.figure)
    assert len(table.plot("alpha", "kl", ax=Figure().add_subplot()).lines) == 3
    named = rt.sweep(rt.gallery.twin(), {"clip": [None, 1.5], "weights": own.mixture}, steps=5)
    assert [each.get_text() for each in named.plot(ax=Figure().add_subplot()).get_xticklabels()] == [
        "off",
        "1.5",
    ]
    with pytest.raises(ValueError, match="y must be one of"):
        table.plot(y="return")
