"""`simulate`: plan, run what a saved file lacks, and save along the way."""

import platform
import time
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import replace
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from triply.common.errors import InputError
from triply.common.writing import require_separate, sole_writer

from ..engine.loop import Batch
from ..engine.state import Tables
from ..inputs.settings import Experiment, load_experiment
from ..model.kernels import Kernel, require_matching_samplers
from ..model.losses import Loss
from ..model.rules import Schedule
from .memory import refusing_exhaustion, require_results_fit
from .plan import Plan, Planner
from .results import Run
from .storage import as_result, load_runs, save_runs
from .sweeps import Sweep
from .workers import Job, Progress, run_locally, run_on_cluster


@cache
def library_versions() -> dict[str, str]:
    """Return the versions that decide the numbers."""
    return {"python": platform.python_version()} | {name: version(name) for name in ("triply", "numpy", "scipy")}


def _extensions(plan: Plan, earlier: Sequence[Run]) -> list[dict[str, Any]]:
    """Return the record of which trajectories other library versions made, with those that are about to be run."""
    done = {number for run in earlier for number in run.trajectories.tolist()}
    recorded = [part for run in earlier for part in run.extensions]
    parts = [{**part, "trajectories": sorted(done.intersection(part["trajectories"]))} for part in recorded]
    if library_versions() != earlier[0].versions:
        missing = [number for number in range(plan.experiment.run.seeds) if number not in done]
        parts.append({"trajectories": missing, "versions": library_versions()})
    return [part for k, part in enumerate(parts) if part["trajectories"] and part not in parts[:k]]


def _empty_run(plan: Plan, earlier: Sequence[Run]) -> Run:
    return Run(
        experiment=plan.experiment,
        chosen=plan.chosen,
        point=plan.point,
        data=plan.problem.description,
        constants=plan.constants,
        own_schedule=plan.own_schedule,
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
    )


def _with(run: Run, batches: Sequence[Batch], seeds: float = np.inf) -> Run:
    """Return `run` holding the batches' trajectories below `seeds`, in order."""
    if not batches:
        return run
    numbers, order = np.unique(np.concatenate([batch.trajectories for batch in batches]), return_index=True)
    order, numbers = order[numbers < seeds], numbers[numbers < seeds]
    paths = {name: np.concatenate([batch.paths[name] for batch in batches])[order] for name in batches[0].paths}
    return replace(run, trajectories=numbers, paths=paths, fitted=min(batches, key=lambda b: b.trajectories[0]).fitted)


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


def _jobs(plans: Sequence[Plan], finished: list[list[Batch]]) -> dict[tuple[Any, ...], list[int]]:
    """Group the plans that can share draws and features, by design, run settings and missing trajectories."""
    groups = defaultdict(list)
    for k, (plan, batches) in enumerate(zip(plans, finished, strict=True)):
        run = plan.experiment.run
        have = {number for batch in batches for number in batch.trajectories.tolist()}
        if missing := tuple(number for number in range(run.seeds) if number not in have):
            groups[plan.problem.design, run, missing].append(k)
    return groups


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
    finished = [[Batch(run.trajectories, run.paths, run.fitted) for run in saved] for saved in earlier]
    runs = [_empty_run(plan, saved) for plan, saved in zip(plans, earlier, strict=True)]
    groups = _jobs(plans, finished)

    def save() -> None:
        if out:
            save_runs([_with(run, batches) for run, batches in zip(runs, finished, strict=True) if batches], out)

    unsaved, next_save = False, 0.0
    try:
        for number, ((design, settings, missing), members) in enumerate(groups.items()):
            tables = Tables.of(design, np.float32 if settings.precision == "single" else np.float64)
            job = Job(
                tables,
                [plans[k].variant for k in members],
                plans[members[0]].experiment["steps"],
                settings.seed,
                saved=out is not None,
            )
            share = _share(progress, number, len(groups))
            if scheduler:
                chunks = run_on_cluster(job, missing, scheduler, share)
            else:
                chunks = run_locally(job, missing, workers, share)
            for batches in chunks:
                for k, batch in zip(members, batches, strict=True):
                    finished[k].append(batch)
                unsaved = True
                if (start := time.monotonic()) >= next_save:
                    unsaved = False
                    save()
                    next_save = start + 20 * (time.monotonic() - start)  # saving takes at most 5% of the time
    finally:
        if unsaved:
            save()
    return [_with(run, batches, run.experiment.run.seeds) for run, batches in zip(runs, finished, strict=True)]


def _share(progress: Progress | None, number: int, count: int) -> Progress | None:
    return None if progress is None else lambda fraction: progress((number + fraction) / count)


def simulate(
    experiment: Experiment | Plan | str | Path | Mapping[str, Any],
    *,
    loss: Loss | None = None,
    kernels: Sequence[Kernel] | None = None,
    schedule: Schedule | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    out: str | Path | None = None,
    overwrite: bool = False,
    progress: Progress | None = None,
) -> Run | Sweep:
    """Estimate e_t = E‖H_t − F_*‖² by Monte Carlo. An experiment with a `[sweep]` gives a `Sweep` of runs.

    Args:
        experiment: an `Experiment`, anything that `load_experiment` reads, or a `Plan` that is already made.
        loss, kernels, schedule: a user's own, in place of the experiment's. `schedule` maps an array of t to γ_t.
        workers: the number of processes. By default all cores, unless the run is short. It changes no result.
        scheduler: the address of a dask scheduler to run on instead.
        out: a .npz file to save to. If it holds the same experiment, only the missing trajectories are run.
        overwrite: replace `out` whatever it holds.
        progress: called now and then with the share that is done.
    """
    path = None if out is None else Path(out)
    if path and path.suffix != ".npz":
        raise InputError(f"a saved run's name should end in .npz, not '{path.name}'")
    if isinstance(experiment, Plan) and (loss or kernels or schedule):
        raise InputError("a plan already has its loss, kernels and schedule; give yours to its Planner")
    if not isinstance(experiment, Experiment | Plan):
        experiment = load_experiment(experiment)
    require_separate([path], (experiment.experiment if isinstance(experiment, Plan) else experiment).files)
    with sole_writer(path) if path else nullcontext():
        plans = [experiment] if isinstance(experiment, Plan) else Planner(loss, kernels, schedule).plans(experiment)
        runs = run_plans(plans, workers=workers, scheduler=scheduler, out=path, overwrite=overwrite, progress=progress)
    return as_result(runs)
