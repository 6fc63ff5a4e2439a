"""The pull and the kicks near a summit with two parameters, and the cloud in which they balance."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from matplotlib.axes import Axes

from rnpg_teach.algorithm.run import standard_error
from rnpg_teach.algorithm.settings import Settings
from rnpg_teach.analysis.at_rest import limit_of, settled, with_short_steps
from rnpg_teach.analysis.cache import remembered
from rnpg_teach.analysis.limit_covariance import Scatter
from rnpg_teach.course.answer import Answer, AnswerView, WithAnswer
from rnpg_teach.model import gallery
from rnpg_teach.model.checks import Array
from rnpg_teach.model.numerals import number, with_error
from rnpg_teach.model.problem import Problem
from rnpg_teach.views.effort import Effort
from rnpg_teach.views.ellipse import ellipse
from rnpg_teach.views.panel import AXES_HEIGHT, AXES_WIDTH, Axis, Panel
from rnpg_teach.views.style import EXACT, MUTED, YOURS, k_colour, key, method_and_k
from rnpg_teach.views.view import Row, tabulate

REPLICATIONS = 1000
OPENING = Settings(K=1, B=8, fisher="none")
RADIUS = 2  # of each ellipse, in standard deviations
ARROW_TIME = 0.25  # an arrow shows how far the pull alone moves u in this time


@cache
def ridge() -> Problem:
    """`tilted_twin`, in a box that holds its summit."""
    tilted = gallery.tilted_twin()
    return Problem(tilted.mdp, tilted.features, bounds=(-3, 3), name="tilted_twin")


def outline(covariance: Array) -> Array:
    """[i, point]. What a learner returns need not be a covariance."""
    if not np.isfinite(covariance).all() or np.linalg.eigvalsh(covariance).min() <= 0:
        raise ValueError("a covariance must be positive definite")
    return ellipse(np.linalg.inv(covariance), RADIUS**2 / 2)


@dataclass(frozen=True)
class EllipseNumbers(WithAnswer):
    limit: Scatter
    unreused: Scatter  # at K = 1, which sets the axes
    alpha: float
    u: Array  # [replication, i]

    @property
    def inside(self) -> Array:
        """[replication]: 1 if the run ends inside the limit's ellipse, and otherwise 0."""
        squares = np.einsum("ri,ij,rj->r", self.u, np.linalg.inv(self.limit.covariance), self.u)
        return (squares < RADIUS**2).astype(float)

    @property
    def elongation(self) -> float:
        return float(np.sqrt(np.linalg.cond(self.limit.covariance)))


@dataclass(frozen=True)
class LimitEllipseView(AnswerView[EllipseNumbers]):
    """It chooses α itself, since a weak pull takes too many short steps to settle."""

    settings: Settings = OPENING
    seed: int = 0

    exercise = "solve_lyapunov"

    def compute(self, effort: Effort) -> EllipseNumbers:
        problem = ridge()
        limit, settings = limit_of(problem, self.settings), with_short_steps(problem, self.settings)
        theta = remembered(settled, problem, settings, effort.allow(REPLICATIONS, 100), self.seed)[:, 0]
        u = (theta - limit.theta) / np.sqrt(settings.alpha)
        return EllipseNumbers(limit, limit_of(problem, settings.vnpg), settings.alpha, u)

    def ask(self, yours: Answer, numbers: EllipseNumbers) -> Array:
        return outline(yours(numbers.limit.jacobian, numbers.limit.noise, shape=(2, 2)))[:, ::9]

    def panels(self, numbers: EllipseNumbers) -> tuple[Panel, Panel]:
        height = 4 * float(np.sqrt(numbers.unreused.covariance.diagonal().max()))
        width = height * AXES_WIDTH / AXES_HEIGHT  # so that a circle looks round
        x, y = Axis("magnified error u₁", -width, width), Axis("magnified error u₂", -height, height)
        return Panel("The pull and the kicks", x, y, grid=False), Panel("Where the runs end", x, y)

    def draw(self, left: Axes, right: Axes, numbers: EllipseNumbers) -> None:
        limit, K = numbers.limit, self.settings.K
        places = 0.8 * left.get_ylim()[1] * np.mgrid[-1:1:7j, -1:1:7j].reshape(2, -1)
        pull = ARROW_TIME * limit.jacobian @ places
        left.quiver(*places, *pull, angles="xy", scale_units="xy", scale=1, color=MUTED, width=0.004)
        key(left, "the pull Ju", color=MUTED, marker=">", markersize=4)
        left.plot(*outline(limit.noise), label="the kicks' covariance Q", **EXACT)

        right.scatter(numbers.u[:, 0], numbers.u[:, 1], s=5, color=k_colour(K), alpha=0.4, linewidths=0)
        key(right, method_and_k(self.settings), color=k_colour(K), marker=".", linestyle="")
        right.plot(*outline(limit.covariance), label="the limit C", **EXACT)
        if numbers.yours is not None:
            right.plot(*numbers.yours, markersize=5, zorder=5, label="yours", **YOURS)

    def describe(self, numbers: EllipseNumbers) -> str:
        ratio, inside = number(numbers.elongation), 100 * numbers.inside
        shape = "a circle" if ratio == "1" else f"{ratio} times as long as it is wide"
        return (
            f"The limit's ellipse is {shape}. At α = {number(numbers.alpha)} it holds "
            f"{with_error(inside.mean(), float(standard_error(inside)))}% of the runs, "
            f"where a normal cloud would give {-np.expm1(-(RADIUS**2) / 2):.1%}."
        )

    def rows(self, numbers: EllipseNumbers) -> list[Row]:
        products, limit = numbers.u[:, :, None] * numbers.u[:, None], numbers.limit
        i, j = np.indices((2, 2)).reshape(2, -1)
        return tabulate(
            i=i,
            j=j,
            jacobian=limit.jacobian.ravel(),
            noise=limit.noise.ravel(),
            limit=limit.covariance.ravel(),
            simulated=products.mean(0).ravel(),
            simulated_se=standard_error(products).ravel(),
            alpha=numbers.alpha,
            share_inside=numbers.inside.mean(),
        )
