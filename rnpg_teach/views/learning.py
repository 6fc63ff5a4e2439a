"""η against the samples drawn, for this K and its rivals, beside the policy that it learned."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes

from ..algorithm.settings import Settings
from ..analysis.budget import affordable, in_a_hurry, is_huge, is_large, steps_for_many_curves
from ..analysis.cache import remembered
from ..analysis.learning_curves import Curve, ceilings, learn, learn_tuned, noiseless
from ..analysis.scales import TOO_FEW
from ..analysis.tuning import COARSE_TUNING, lengths, step_length, with_length
from ..model.checks import Array
from ..model.numerals import number, told_apart
from ..model.problem import Problem
from .comparison import ComparableView, Pinned
from .diagram import draw_mdp
from .effort import HURRIED_SECONDS, Effort
from .panel import Axis, Panel
from .style import ACCENT, EXACT, GUIDE, Look, band, k_colour, method_and_k, method_name, subject
from .view import Row, tabulate

ROOMY_B, SAFE_DELTA = 128, 0.1  # with exploring starts, these reach the goal of CliffWalking


@dataclass(frozen=True)
class LearningNumbers:
    samples: Array
    now: Curve
    plain: Curve | None
    tuned: Curve | None  # VNPG at its best α
    tuned_now: Curve | None  # this K at its own
    probe: Curve  # a rough `plain`, which sets the axes for every K
    exact: Array
    best: float  # within the policy class and its box
    unrestricted: float


@dataclass(frozen=True)
class LearningView(ComparableView[LearningNumbers]):
    opening_settings = Settings(alpha=0.27)
    opening_steps = opening_batches = 60

    @classmethod
    def affordable_replications(cls, problem: Problem, settings: Settings) -> int:
        return affordable(problem, settings, cls.opening_steps, 0.16 if is_large(problem) else 0.04)

    def run_steps(self) -> int:
        wanted = self.opening_steps // (2 if is_huge(self.problem) else 1)
        return self.steps or steps_for_many_curves(self.problem, self.settings, wanted, 0.2)

    def compute(self, effort: Effort) -> LearningNumbers:
        problem, settings, vnpg = self.problem, self.settings, self.settings.vnpg.direct
        steps = self.run_steps()
        replications = effort.replications(problem, settings, steps, self.replications)
        few = min(self.replications, in_a_hurry(problem, settings, steps, HURRIED_SECONDS / 4))
        full = steps, self.replications, self.seed

        def at_best(own: Curve | None, settings: Settings) -> Curve | None:
            # Tuning replaces α or δ, so one result serves wherever that slider stands.
            found = effort.extra(learn_tuned, problem, with_length(settings.direct, 1), *full)
            # The reader's own may lie between two stops, or beyond a valley that the search did not cross.
            return own if own and found and own.eta[-1] > found.eta[-1] else found

        now = remembered(learn, problem, settings, steps, replications, self.seed)
        plain = effort.extra(learn, problem, vnpg, *full)
        top = remembered(ceilings, problem)
        return LearningNumbers(
            samples=np.arange(steps + 1) * settings.draws_per_step,
            now=now,
            plain=plain,
            tuned=at_best(plain, vnpg),
            tuned_now=at_best(now, settings),
            probe=remembered(learn, problem, vnpg, steps, few, self.seed),
            exact=remembered(noiseless, problem, vnpg, steps),
            best=top.best,
            unrestricted=top.unrestricted,
        )

    def panels(self, numbers: LearningNumbers) -> tuple[Panel, Panel]:
        probe, best, title = numbers.probe, numbers.best, "Return against samples"
        lowest = min(numbers.exact.min(), (probe.eta - 3 * probe.error).min())
        label = "return η" + " from the MDP's own start" * self.problem.exploring
        height = Axis.around(label, lowest - 0.1 * (best - lowest), best)
        # When runs end very near the top, a linear axis would draw them all on one line.
        left_to_gain = max(best - probe.eta[-1], (best - lowest) / 1000)
        if 1e-11 * abs(best) < left_to_gain < (best - lowest) / 8:
            height = Axis(label, lowest, best).stretched_near(best, left_to_gain / 2)
            title += ", stretched at the top"
        samples = Axis("samples drawn", 0, float(numbers.samples[-1]))
        return Panel(title, samples, height), Panel("The policy it ends with, on average")

    def draw(self, left: Axes, right: Axes, numbers: LearningNumbers) -> None:
        K, x, symbol = self.settings.K, numbers.samples, step_length(self.settings)[0]
        marked: Look = {"markersize": 4.5, "markevery": max(len(x) // 10, 1)}
        looks: dict[str, Look] = {
            "this K": {
                "color": k_colour(K),
                "linewidth": 2.6,
                "zorder": 3.5,
                "label": method_and_k(self.settings),
            },
            "VNPG": {"color": k_colour(1), "label": f"{self._rival}, same {symbol}"},
            "tuned K": {"color": k_colour(K), "marker": "o", "mfc": "white", "zorder": 3.6, **marked},
            "tuned VNPG": {"color": ACCENT, "marker": "^", **marked},
        }
        for name, curve in self._curves(numbers).items():
            label = (
                f"{method_name(curve.settings)}, best {symbol} = {number(step_length(curve.settings)[1], 3)}"
            )
            band(
                left,
                x,
                curve.eta,
                curve.error,
                most=numbers.best,
                **{"linewidth": 1.1, "label": label, **looks[name]},
            )
        left.plot(x, numbers.exact, label=f"exact {self.settings.vnpg.algorithm}", **EXACT)
        left.axhline(numbers.best, label="best in the box", **GUIDE)
        draw_mdp(right, self.problem.as_judged.mdp, numbers.now.pi, numbers.now.occupancy)

    def draw_pin(self, axes: Sequence[Axes], numbers: LearningNumbers, pin: Pinned[LearningNumbers]) -> None:
        x, curve = pin.numbers.samples, pin.numbers.now
        marks = (pin.place + 1, max(len(x) // 8, 1))
        band(
            axes[0],
            x,
            curve.eta,
            curve.error,
            most=numbers.best,
            label=pin.label,
            markevery=marks,
            **pin.look,
        )

    def headline(self, numbers: LearningNumbers) -> str:
        ends = [(numbers.now.eta[-1], numbers.now.error[-1]), (numbers.best, 0.0)]
        final = told_apart(ends, abs(numbers.best - numbers.exact[0]))[0]
        return f"η reaches {final} after {numbers.samples[-1]:,} samples"

    def describe(self, numbers: LearningNumbers) -> str:
        this, curves, symbol = subject(self.settings), self._curves(numbers), step_length(self.settings)[0]
        finals = [(curve.eta[-1], curve.error[-1]) for curve in curves.values()]
        ends = [*finals, (numbers.best, 0.0), (numbers.unrestricted, 0.0)]
        *texts, best, unrestricted = told_apart(ends, abs(numbers.best - numbers.exact[0]))
        final = dict(zip(curves, texts, strict=True))

        spent = f"{numbers.samples[-1]:,} samples"
        if self.settings.simulated_walks or not self.settings.parts.advantages.is_exact:
            spent += f" (about {self._environment_steps(numbers)[-1]:,.0f} environment steps)"
        spent += " that start anywhere, judged from the MDP's own start," * self.problem.exploring
        sentence = f"After {spent} {this} reaches η = {final['this K']}"
        sentence += f", and {self._rival} {final['VNPG']}." if "VNPG" in final else "."
        tuned = [
            f"{who} reaches {final[name]} ({self._which_length(curves[name])})"
            for name, who in {"tuned K": this, "tuned VNPG": self._rival}.items()
            if name in curves
        ]
        if tuned:
            sentence += f" At its best {symbol}, {' and '.join(tuned)}."
        sentence += f" These policies allow at best {best}, and the MDP itself {unrestricted}."
        if not numbers.now.enough:
            sentence += f" {TOO_FEW}, so no error is claimed: a lucky run could end far from these."
        return (self._if_stuck(numbers) or self._finding(numbers)) + sentence

    def _finding(self, numbers: LearningNumbers) -> str:
        curves, start = self._curves(numbers), numbers.exact[0]
        gap = numbers.best - start
        if not (numbers.now.enough and {"VNPG", "tuned K", "tuned VNPG"} <= curves.keys()):
            if not gap > 1e-11 * abs(start):
                return "The policy starts at the best there is. "
            way = np.searchsorted([0.05, 0.5, 0.95], (numbers.now.eta[-1] - start) / gap)
            how_far = [
                "make next to no progress towards",
                "get part of the way to",
                "get most of the way to",
                "all but reach",
            ]
            return f"These runs {how_far[way]} the best policy. "

        def lead(own: Curve, rival: Curve, least: float) -> int:
            ahead, noise = own.eta[-1] - rival.eta[-1], 2 * np.hypot(own.error[-1], rival.error[-1])
            return int(np.sign(ahead)) * bool(abs(ahead) > max(noise, least * gap))

        now = lead(curves["this K"], curves["VNPG"], 1e-9)
        tuned = lead(curves["tuned K"], curves["tuned VNPG"], COARSE_TUNING)
        who = f"Your {method_name(self.settings)}" if self.own_functions else "Reuse"
        verdict = {1: "beats", 0: "about ties with", -1: "loses to"}
        then = "and also" if now == tuned else f"but {verdict[tuned]} it"
        sentence = f"{who} {verdict[now]} {self._rival} at this step size, {then} when each has its best"
        near_miss = tuned != lead(curves["tuned K"], curves["tuned VNPG"], 1e-9)
        sentence += f" (to within {COARSE_TUNING:.0%} of the climb to the best policy)" * near_miss
        return f"{sentence}. "

    def _if_stuck(self, numbers: LearningNumbers) -> str:
        """Rare states alone are no fault, since another route may be just as good."""
        now, spread = numbers.now, remembered(ceilings, self.problem).spread
        matters = 0.1 * min(spread, numbers.best - numbers.exact[0])
        if now.unvisited < 0.5 or not numbers.best - now.eta[-1] > matters > 0:
            return ""
        steps = (
            f" and a trust region of δ = {SAFE_DELTA} (under Advanced)"
            * self.settings.parts.update.follows_ode
        )
        remedy = ("a larger B" if self.settings.B >= ROOMY_B else f"B = {ROOMY_B}") + steps
        remedy = remedy if self.problem.exploring else f"Start “anywhere”, with {remedy}"
        return (
            f"It is stuck: {now.unvisited:.0%} of what is left to gain lies in states that the best policy "
            f"needs and this one almost never draws. Try {remedy}. "
        )

    def rows(self, numbers: LearningNumbers) -> list[Row]:
        mdp, now, rows = self.problem.mdp, numbers.now, list[Row]()
        spent: Row = {"samples": numbers.samples, "environment_steps": self._environment_steps(numbers)}
        for name, curve in self._curves(numbers).items():
            symbol, length = step_length(curve.settings)
            which: Row = {"series": name, "K": curve.settings.K, "step_length": length}
            which |= {setting: curve.settings.described()[setting] for setting in self.settings.own_functions}
            which["alpha" if symbol == "α" else "trust_region"] = length
            rows += tabulate(
                **which, **spent, eta=curve.eta, **{"eta_se": curve.error} if curve.enough else {}
            )
        rows += tabulate(series="exact", samples=numbers.samples, eta=numbers.exact)
        rows += [{"series": "best in the box", "eta": numbers.best}]
        rows += [{"series": "optimum of the MDP", "eta": numbers.unrestricted}]
        rows += [{"series": "share of the climb that counts as a tie", "percent": 100 * COARSE_TUNING}]
        rows += [{"series": "gain left in states almost never drawn", "percent": 100 * now.unvisited}]
        return rows + [
            {"series": "final policy", "state": mdp.states[s], "action": mdp.actions[a]}
            | {"pi": float(now.pi[s, a]), "occupancy": float(now.occupancy[s, a])}
            for s, a in np.argwhere(mdp.available)
        ]

    @property
    def _rival(self) -> str:
        """VNPG, or what takes its place without a Fisher matrix."""
        return method_name(self.settings.vnpg)

    def _curves(self, numbers: LearningNumbers) -> dict[str, Curve]:
        """Those that are known. If these settings are VNPG, it is not given twice."""
        distinct = self.settings != self.settings.vnpg
        curves = {
            "this K": numbers.now,
            "VNPG": numbers.plain if distinct else None,
            "tuned K": numbers.tuned_now if distinct else None,
            "tuned VNPG": numbers.tuned,
        }
        return {name: curve for name, curve in curves.items() if curve}

    def _which_length(self, curve: Curve) -> str:
        (symbol, length), stops = step_length(curve.settings), lengths(self.problem, curve.settings)
        edge = ", the smallest tried" if length <= stops[0] else ", the largest tried" * (length >= stops[-1])
        return f"{symbol} = {number(length, 3)}{edge}"

    def _environment_steps(self, numbers: LearningNumbers) -> Array:
        """On average."""
        return np.arange(len(numbers.samples)) * self.settings.environment_steps(self.problem.mdp.gamma)
