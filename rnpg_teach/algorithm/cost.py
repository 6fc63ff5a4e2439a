"""What a step costs. It is estimated from sizes and never timed, so every machine makes the same choices."""

from ..model import checks
from ..model.problem import Problem
from .sampling import most_drawn_singly
from .settings import Settings

USUAL_WINDOW = 10  # batches; a picture budgets for this many, so that its choices do not move with K


def step_seconds(
    problem: Problem,
    settings: Settings,
    replications: int,
    *,
    frozen: bool = False,
    batches: int = USUAL_WINDOW,
) -> float:
    """Roughly what one step of these replications takes on a laptop, with this many batches in the window.

    On a `frozen` path they all have one policy, whose solve is left out. The constants are in seconds.
    """
    mdp, parts = problem.mdp, settings.parts
    pairs = mdp.R.size
    dense_algebra = 0 if problem.features is None else max(pairs, problem.size) * problem.size**2 / 100
    on_pairs = 5e-8 * pairs if problem.features is None else 3e-8 * (pairs + dense_algebra)
    on_pairs *= 1 + parts.update.work + parts.weights.work_per_batch * batches
    on_solve = 0.0 if frozen else problem.bellman.seconds_per_policy
    on_solve += parts.advantages.solve_cost(problem)[0]  # each replication has its own, even on a frozen path
    walked = settings.simulated_walks / (1 - mdp.gamma)
    # A batch costs more than its pairs once it has more draws, until whole counts are drawn at once.
    on_draws = 3e-8 * (settings.B * walked + max(min(settings.B, most_drawn_singly(pairs)) - pairs, 0))
    return 1e-4 * (1 + walked) + replications * (on_pairs + on_solve + on_draws)


def refuse_if_endless(seconds: float, remedy: str) -> None:
    checks.within_limit("The time that this would take, in seconds,", seconds, 1e4, remedy)
