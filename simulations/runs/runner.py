"""`simulate`: plan, run what a saved file lacks, and save along the way."""

import time
from collections import defaultdict
from collections.abc import Generator, Sequence
from contextlib import closing, nullcontext
from dataclasses import replace
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from triply.common.errors import InputError
from triply.common.writing import require_separate, sole_writer

from ..engine.loop import Job, Records
from ..engine.state import Tables
from ..inputs.data import Dataset
from ..inputs.settings import Experiment, load_experiment
from ..model.kernels import Kernel, require_matching_samplers
from ..model.losses import Loss
from ..model.rules import Rule, Schedule
from .baselines import held_out_baselines
from .cluster import run_on_cluster
from .memory import refusing_exhaustion, require_results_fit
from .plan import Plan, Planner
from .results import Run
from .storage import as_result, load_runs, save_runs
from .sweeps import Sweep
from .versions import library_versions
from .workers import Progress, run_locally

MOST_VARIANTS = 16  # that share their features; more would not stay in the cache


class Interrupted(KeyboardInterrupt):
    """Ctrl-C, with the `runs` that hold the `finished` trajectories, of all that were `wanted`."""

    def __init__(self, runs: Sequence[Run], wanted: int) -> None:
        self.runs, self.wanted = runs, wanted
        self.finished = sum(int((run.trajectories < run.experiment.run.seeds).sum()) for run in runs)
        super().__init__(f"{self.finished} of {wanted} trajectories are finished")

    def save(self, path: str | Path) -> None:
        """Write them to a file from which `simulate(..., out=path)` resumes."""
        save_runs(self.runs, Path(path))


def _extensions(plan: Plan, earlier: Sequence[Run]) -> list[dict[str, Any]]:
    """Return the record of which trajectories other library versions made, with those that are about to be run."""
    done = {number for run in earlier for number in run.trajectories.tolist()}
    recorded = [part for run in earlier for part in run.extensions]
    parts = [{**part, "trajectories": sorted(done.intersection(part["trajectories"]))} for part in recorded]
    if library_versions() != earlier[0].versions:
        missing = [number for number in range(plan.experiment.run.seeds) if number not in done]
        parts.append({"trajectories": missing, "versions": library_versions()})
    return [part for k, part in enumerate(parts) if part["trajectories"] and part not in parts[:k]]


def _empty_run(plan: Plan, earlier: Sequence[Run], training: Dataset, baselines: dict[str, float] | None) -> Run:
    return Run(
        experiment=plan.experiment,
        chosen=plan.chosen,
        point=plan.point,
        data=plan.problem.description,
        constants=plan.constants,
        own_schedule=plan.own_schedule,
        own_rule=plan.own_rule,
        noise_gain=plan.problem.noise_gain if plan.problem.objective.loss.M is None else None,
        optimum=plan.problem.optimum,
        attractor=plan.variant.attractor,
        limit=plan.limit,
        no_limit=plan.no_limit,
        identity=plan.identity,
        versions=earlier[0].versions if earlier else library_versions(),
        extensions=_extensions(plan, earlier) if earlier else [],
        t=plan.t,
        trajectories=np.empty(0, np.intp),
        paths={},
        fitted=np.empty(0),
        kernel_names=plan.kernel_names,
        baselines=baselines,
        training=training,
        target_is_scaled=bool(plan.experiment.data.standardize_target) and not plan.problem.objective.loss.binary,
        own=plan.own,
    )


def _with(run: Run, parts: Sequence[Records], seeds: float = np.inf) -> Run:
    """Return `run` holding the parts' trajectories below `seeds`, in order."""
    if not parts:
        return run
    numbers, order = np.unique(np.concatenate([part.trajectories for part in parts]), return_index=True)
    order, numbers = order[numbers < seeds], numbers[numbers < seeds]
    paths = {name: np.concatenate([part.paths[name] for part in parts])[order] for name in parts[0].paths}
    return replace(run, trajectories=numbers, paths=paths, fitted=min(parts, key=lambda b: b.trajectories[0]).fitted)


def _resume(plans: Sequence[Plan], path: Path) -> list[list[Run]]:
    """Return each plan's saved runs. Nothing in the file may be left without a plan to keep it."""
    earlier: list[list[Run]] = [[] for _ in plans]
    for run in load_runs(path):
        differences = [[key for key in plan.identity if plan.identity[key] != run.identity.get(key)] for plan in plans]
        if all(differences):
            nearest = min(differences, key=len)
            raise InputError(
                f"{path} holds a run with other settings ({', '.join(nearest)}); "
                "choose another file, or ask for --overwrite"
            )
        for runs, different in zip(earlier, differences, strict=True):
            if not different:
                runs.append(run)
    return earlier


def _groups(plans: Sequence[Plan], finished: list[list[Records]]) -> list[tuple[tuple[int, ...], list[int]]]:
    """Return missing trajectories, each time with the numbers of plans that lack them and differ in γ alone."""
    groups = defaultdict(list)
    for k, (plan, parts) in enumerate(zip(plans, finished, strict=True)):
        run = plan.experiment.run
        have = {number for part in parts for number in part.trajectories.tolist()}
        if missing := tuple(number for number in range(run.seeds) if number not in have):
            but_for_gamma = replace(plan.algorithm, theta=0, offset=0, schedule=None)
            groups[missing, plan.problem, run, but_for_gamma].append(k)
    return [
        (missing, members[start : start + MOST_VARIANTS])
        for (missing, *_), members in groups.items()
        for start in range(0, len(members), MOST_VARIANTS)
    ]


def _run_groups(
    plans: Sequence[Plan],
    groups: list[tuple[tuple[int, ...], list[int]]],
    workers: int | None,
    scheduler: str | None,
    progress: Progress | None,
) -> Generator[tuple[list[int], list[Records]], None, None]:
    """Yield the numbers of some plans, with the records that a tile has just finished for each."""
    tables_of = lru_cache(maxsize=1)(Tables.of)
    for number, (missing, members) in enumerate(groups):
        first, share = plans[members[0]], _share(progress, number, len(groups))
        settings = first.experiment.run
        tables = tables_of(first.problem.design, settings.real)
        job = Job(tables, [plans[k].variant for k in members], first.t, settings.seed)
        if scheduler:
            tiles = run_on_cluster(job, missing, scheduler, share, compiled=settings.compiled)
        else:
            tiles = run_locally(job, missing, workers, share, compiled=settings.compiled)
        with closing(tiles):
            yield from ((members, parts) for parts in tiles)


@refusing_exhaustion()
def run_plans(
    plans: Sequence[Plan],
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    out: Path | None = None,
    overwrite: bool = False,
    progress: Progress | None = None,
) -> list[Run]:
    """Run plans, sharing draws and features where they can. The options are those of `simulate`."""
    if workers is not None and not 1 <= workers <= 1024:
        raise InputError(f"workers should be from 1 to 1024, not {workers}")
    for design in {plan.problem.design for plan in plans}:
        require_matching_samplers(design.kernels, design.x.shape[1])
    longest = max(len(plan.t) for plan in plans)
    require_results_fit(sum(p.experiment.run.seeds for p in plans), longest, max(p.problem.design.m for p in plans))
    earlier = _resume(plans, out) if out and out.exists() and not overwrite else [[] for _ in plans]
    finished = [[Records(run.trajectories, run.paths, run.fitted) for run in saved] for saved in earlier]
    training_of, baselines_of = cache(Dataset.without_held_out), cache(held_out_baselines)  # a sweep shares them
    runs = [
        _empty_run(plan, saved, training_of(plan.data), baselines_of(plan.problem))
        for plan, saved in zip(plans, earlier, strict=True)
    ]
    groups = _groups(plans, finished)

    def so_far() -> list[Run]:
        return [_with(run, parts) for run, parts in zip(runs, finished, strict=True) if parts]

    unsaved, next_save = any(run.training is None for saved in earlier for run in saved), 0.0  # in an older format
    try:
        with closing(_run_groups(plans, groups, workers, scheduler, progress)) as tiles:
            for members, parts in tiles:
                for k, part in zip(members, parts, strict=True):
                    finished[k].append(part)
                unsaved = True
                if out and (start := time.monotonic()) >= next_save:
                    save_runs(so_far(), out)
                    unsaved = False
                    next_save = start + 20 * (time.monotonic() - start)  # saving takes at most 5% of the time
    except KeyboardInterrupt:
        raise Interrupted(so_far(), sum(plan.experiment.run.seeds for plan in plans)) from None
    finally:
        if out and unsaved:
            save_runs(so_far(), out)
    return [_with(run, parts, run.experiment.run.seeds) for run, parts in zip(runs, finished, strict=True)]


def _share(progress: Progress | None, number: int, count: int) -> Progress | None:
    return None if progress is None else lambda fraction: progress((number + fraction) / count)


def simulate(
    experiment: Any,
    *,
    loss: Loss | None = None,
    kernels: Sequence[Kernel] | None = None,
    schedule: Schedule | None = None,
    rule: Rule | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    out: str | Path | None = None,
    overwrite: bool = False,
    progress: Progress | None = None,
) -> Run | Sweep:
    """Estimate e_t = E‖H_t − F_*‖² by Monte Carlo. An experiment with a `[sweep]` gives a `Sweep` of runs.

    Args:
        experiment: an `Experiment`, anything that `load_experiment` reads, or a `Plan` that is already made.
        loss, kernels, schedule, rule: a user's own, in place of the experiment's. `schedule` maps an array of t to γ_t.
        workers: the number of threads. By default one a core, if the step is compiled. It changes no result.
        scheduler: the address of a dask scheduler to run on instead.
        out: a .npz file to save to. If it holds the same experiment, only the missing trajectories are run.
        overwrite: replace `out` whatever it holds.
        progress: called now and then with the share that is done.
    """
    path = None if out is None else Path(out)
    if path and path.suffix != ".npz":
        raise InputError(f"a saved run's name should end in .npz, not '{path.name}'")
    if isinstance(experiment, Plan) and (loss or kernels or schedule or rule):
        raise InputError("a plan already has its loss, kernels, schedule and rule; give yours to its Planner")
    if not isinstance(experiment, Experiment | Plan):
        experiment = load_experiment(experiment)
    require_separate([path], (experiment.experiment if isinstance(experiment, Plan) else experiment).files)
    with sole_writer(path) if path else nullcontext():
        planner = Planner(loss, kernels, schedule, rule)
        plans = [experiment] if isinstance(experiment, Plan) else planner.plans(experiment)
        runs = run_plans(plans, workers=workers, scheduler=scheduler, out=path, overwrite=overwrite, progress=progress)
    return as_result(runs)
