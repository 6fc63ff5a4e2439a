"""The rest of the library, at 64 steps and 32 replications."""

import subprocess
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import own

import rnpg_teach as rt
from rnpg_teach.analysis.scales import time_scale

from .timing import fastest, header, ms, row


def calls(problem, folder, seed):
    size, span = {"steps": 64, "replications": 32, "seed": seed}, time_scale(problem)
    settings = partial(rt.Settings, alpha=span / 30)
    window = rt.run(problem, settings(), steps=10, replications=1).theta[0]
    for suffix in ("csv", "xlsx"):
        rt.save(problem.mdp, folder / f"mdp.{suffix}")
    return {
        "`run`": lambda: rt.run(problem, settings(), **size),
        "with a trust region": lambda: rt.run(problem, settings(trust_region=0.01), **size),
        "with a cap on ω": lambda: rt.run(problem, settings(clip=2), **size),
        "with walks": lambda: rt.run(problem, settings(sampler="walk"), **size),
        "with rollouts": lambda: rt.run(problem, settings(advantage="rollout"), **size),
        "with mixture weights": lambda: rt.run(problem, settings(weights="mixture"), **size),
        "with weights as a function": lambda: rt.run(problem, settings(weights=own.occupancy_ratio), **size),
        "with PPO": lambda: rt.run(problem, settings(update="ppo"), **size),
        "with a critic": lambda: rt.run(problem, settings(advantage="critic"), **size),
        "`trace`": lambda: rt.trace(problem, settings(), steps=64, seed=seed),
        "`bias`": lambda: rt.bias(problem, settings(), **size),
        "`variance`, 11 batches": lambda: rt.variance(problem, settings(), window).total,
        "`mean_field`, its default accuracy": lambda: rt.mean_field(problem, settings(), problem.theta0),
        "`ode`, until it has nearly settled": lambda: rt.ode(problem, np.linspace(0, 3 * span, 100)),
        "`load`, CSV": lambda: rt.load(folder / "mdp.csv", gamma=0.9),
        "`load`, .xlsx": lambda: rt.load(folder / "mdp.xlsx", gamma=0.9),
    }


def corridors(count, size, rng):
    """Copies of `corridor` side by side, with blurred features. The best policy stays inside the box."""
    one = rt.gallery.corridor()
    P = np.einsum("cd,sat->csadt", np.eye(count), one.mdp.P).reshape(count * len(one.mdp.P), 2, -1)
    R = np.concatenate([one.mdp.R * scale for scale in rng.uniform(1, 2, count)])
    leading = np.eye(size)[np.arange(count) % size] + 0.05 * rng.normal(size=(count, size))
    features = np.concatenate([one.features * each for each in leading])
    mdp = rt.MDP(P, R, one.mdp.gamma, np.tile(one.mdp.rho0, count) / count)
    return rt.Problem(mdp, features, name=f"{len(P)} states, {size} features")


def scatters(seed):
    rng, problems = np.random.default_rng(seed), [rt.gallery.corridor(), rt.gallery.twin()]
    problems += [corridors(count, size, rng) for count, size in ((3, 3), (25, 5), (125, 20))]
    header("", *(problem.name for problem in problems))
    for fisher in "exact", "shared":
        calls = [partial(rt.scatter, each, rt.Settings(fisher=fisher), seed=seed) for each in problems]
        row(f'`scatter`, `fisher="{fisher}"`', *map(ms, fastest(*calls, rounds=1)))


def main(seed):
    problems = [make() for make in rt.gallery.PROBLEMS.values()]
    problems += [
        rt.Problem(rt.from_gymnasium(name, gamma=0.99), name=name) for name in ("FrozenLake8x8-v1", "Taxi-v4")
    ]
    columns = []
    for problem in problems:
        with TemporaryDirectory() as folder:
            work = calls(problem, Path(folder), seed)
            columns.append(fastest(*work.values(), rounds=2))
    header("", *(problem.name for problem in problems))
    for name, times in zip(work, np.transpose(columns), strict=True):
        row(name, *map(ms, times))
    print()
    scatters(seed)
    imports = [
        partial(subprocess.run, [sys.executable, "-c", f"import {name}"]) for name in ("rnpg_teach", "numpy")
    ]
    ours, numpy = fastest(*imports)
    print(f"\nStarting Python and importing rnpg_teach: {ms(ours)}, {ours / numpy:.1f}x NumPy's own")
