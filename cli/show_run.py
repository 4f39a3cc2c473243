"""Printing and exporting a simulation."""

import itertools
import shlex
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from triply.common.errors import InputError
from triply.common.strict_json import json_ready
from triply.common.writing import require_writable
from triply.simulations import (
    BoundCheck,
    Experiment,
    Interrupted,
    Plan,
    Planner,
    Run,
    Sweep,
    differences,
    load_run,
    short_keys,
)

from .terminal import number, remark, say, table, write_json


def unused(stem: Path, suffix: str) -> Path:
    """Return a name for an output that was not asked for by name, and so must not replace anything."""
    names = (Path(f"{stem}{f'-{k}' if k > 1 else ''}{suffix}") for k in itertools.count(1))
    return next(name for name in names if not name.exists())


def check_outputs(*, csv: Path | None, plot: Path | None) -> None:
    """Refuse before the run what would fail after it."""
    if csv:
        require_writable(csv)
    if plot:
        from triply.figures import require_image

        require_image(plot)


def keep(interrupted: Interrupted, out: Path | None, stem: Path, *, overwrite: bool) -> None:
    """Save the finished trajectories, if `out` has not, and say how to go on."""
    if not interrupted.runs:
        remark("Interrupted before any trajectory was finished, so there is nothing to resume from.")
        return
    path = out or unused(stem, ".npz")
    if out is None:
        interrupted.save(path)
    change = f" with --out {shlex.quote(str(path))}" * (out is None) + " without --overwrite" * overwrite
    remark(f"Interrupted: {interrupted}, and saved in {path}. To resume, give the same command{change}.")


def with_bound(source: Experiment | Run | Sweep, bound: str, proof: Path | None) -> tuple[Plan | Run, np.ndarray]:
    """Return the run or its plan, with the user's bound at its checkpoints. A bad bound is so refused at once."""
    from triply.verify import bound_curve

    if isinstance(source, Sweep) or (isinstance(source, Experiment) and source.sweep):
        raise InputError("--bound is for a single run, not a sweep")
    single = Planner().plan(source) if isinstance(source, Experiment) else source
    return single, bound_curve(bound, single, proof)


def _shown(value: object) -> str:
    if value is None:
        return "-"
    return f"{value:g}" if isinstance(value, float) else str(value).lower()


def _setting(run: Run, key: str) -> str:
    if key == "kernels":
        return "bandwidths = " + ", ".join(number(kernel.bandwidth) for kernel in run.experiment.kernels or ())
    if key == "algorithm.rule" and run.own_rule:
        return f"your own rule {run.own_rule!r}"
    return f"{key.partition('.')[2]} = {_shown(run.experiment[key])}"


def _heading(runs: Sequence[Run]) -> None:
    """Print what the runs have in common."""

    def common(keys: Sequence[str]) -> str:
        settings = ({_setting(run, key) for run in runs} for key in keys if key not in runs[0].point)
        return "; ".join(values.pop() for values in settings if len(values) == 1)

    for data in dict.fromkeys(run.data for run in runs):
        say(f"Data: {data}")
    chosen = list(dict.fromkeys(key for run in runs for key in run.chosen))
    if defaults := common(sorted(chosen, key=lambda key: key.startswith("data."))):
        say(f"Defaults: {defaults}")
    means = [key for key in ("algorithm.batch", "algorithm.features") if runs[0].experiment[key] > 1]
    keys = ("algorithm.rule", *means, "model.p", "run.seeds", "run.steps", "run.seed")
    say(f"Run: {common([key for key in keys if key not in chosen])}")


def _against_bound(check: BoundCheck) -> str:
    if check.exceeded_at is not None:
        return f"Your bound is first exceeded at t = {check.exceeded_at}."
    if check.above_at is not None:
        return f"The estimate is above your bound at t = {check.above_at}, but it takes more seeds to be sure."
    return "Your bound is not measurably exceeded."


def _theorems(run: Run) -> None:
    from triply.verify import constants

    for key, bound in constants(run).bounds().items():
        name = "The printed bound (47)" if key == "printed" else bound.derivation.title
        if bound.failed:
            say(f"{name} does not apply: it needs {' and '.join(bound.failed)}.")
        else:
            verb = "is false in general; it would give" if key == "printed" else "applies:"
            say(f"{name} {verb} e_t ≤ {number(bound.e_bound)}/(t + {run.offset:g}).")


def theorems_of_saved(path: Path) -> None:
    """Say which bounds apply to a saved run, since its figure does not."""
    if isinstance(run := load_run(path), Run):
        _theorems(run)


def _run(run: Run, curve: np.ndarray | None) -> None:
    best = run.optimum
    _heading([run])
    named = [
        f"{number(d)} ({name})" if name else number(d) for d, name in zip(best.weights, run.kernel_names, strict=True)
    ]
    weights = ", ".join(named[:12]) + ", ..." * (len(best.weights) > 12)
    say(
        f"Optimum (certified to {best.certificate:.0e}): J = {best.objective:.10g}; ‖F_*‖² = {best.norm_sq:.10g}; "
        f"weights {weights}"
    )
    clock = f"(t + {run.offset:g})" if run.offset else "t"
    with np.errstate(over="ignore"):
        columns = {"e_t": run.e, "std. error": run.stderr, f"{clock}·e_t": (run.t + run.offset) * run.e}
    names = {"e_attractor": "e_attractor", "gap": "J gap", "feature_gap": "E(F−H)²", "test_error": "test error"}
    columns |= {label: run.estimate(name)[0] for name, label in names.items() if name in run.paths}
    columns |= {} if curve is None else {"your bound": curve}
    say()
    table(
        ["t", *columns], [[str(run.t[k]), *(number(column[k]) for column in columns.values())] for k in run.decades()]
    )
    say()
    if fit := run.fit:
        interval = f"95% interval {fit.interval[0]:.3f} to {fit.interval[1]:.3f}"
        say(f"Fitted exponent: {fit.exponent:.3f} ({interval}), over t = {fit.window[0]} to {fit.window[1]}.")
    if limit := run.limit:
        law = f"{clock}·e_t → {limit.constant:.6g}" if limit.constant is not None else "θ is too small for 1/t"
        say(
            f"Limit law (a prediction): exponent {limit.exponent:.3g}; {law}; "
            f"threshold θ = {limit.theta_threshold:.5g}; "
            f"best θ = {limit.best_theta:.4g}, giving {limit.best_constant:.5g}."
        )
    if run.held_out_summary:
        say(run.held_out_summary)
    _theorems(run)
    if curve is not None:
        say(_against_bound(run.check_bound(curve)))
    for note in run.notes:
        say(note)


def _held_out_errors(run: Run) -> list[float | None]:
    last = run.estimate("test_error")[0][-1] if "test_error" in run.paths else None
    baselines = run.baselines or {}
    return [last, baselines.get("optimum"), baselines.get("constant")]


def _sweep(sweep: Sweep) -> None:
    _heading(sweep.runs)
    say()
    marks = differences(sweep.runs)
    keys = list(dict.fromkeys(key for mark in marks for key in mark))
    defaults = [key for key in sweep.varying_defaults if key not in keys]
    headings = ["last e_t", "std. error", "exponent", "predicted"]
    has_held_out = any(run.baselines for run in sweep)
    headings += ["test error", "of F_*", "of a constant"] * has_held_out
    rows = []
    for run, mark in zip(sweep, marks, strict=True):
        values = [run.e[-1], run.stderr[-1], *(part.exponent if part else None for part in (run.fit, run.limit))]
        if has_held_out:
            values += _held_out_errors(run)
        settings = [*(str(mark.get(key, "-")) for key in keys), *(_shown(run.experiment[key]) for key in defaults)]
        rows.append([*settings, *map(number, values)])
    table([*short_keys([*keys, *defaults]).values(), *headings], rows)
    for note in dict.fromkeys(note for run in sweep for note in run.notes):
        say(f"Row {', '.join(str(k) for k, run in enumerate(sweep, 1) if note in run.notes)}: {note}")


def _as_dict(result: Run | Sweep, curve: np.ndarray | None) -> dict[str, Any]:
    if isinstance(result, Sweep) or curve is None:
        return result.as_dict()
    return result.as_dict() | {"bound": json_ready(curve), "bound_check": asdict(result.check_bound(curve))}


def deliver(
    result: Run | Sweep,
    curve: np.ndarray | None,
    *,
    csv: Path | None,
    plot: Path | None,
    json: bool,
    bounds: bool = False,
) -> None:
    """Print a result beside any `curve` of the user's, and write the files that were asked for."""
    if json:
        write_json(_as_dict(result, curve))
    elif isinstance(result, Sweep):
        _sweep(result)
    else:
        _run(result, curve)
    if csv:
        result.to_csv(csv)
        remark(f"Wrote {csv}")
    if plot:
        from triply.figures import draw, save

        figure = draw("sweep" if isinstance(result, Sweep) else "convergence", result, bound=curve, bounds=bounds)
        remark(f"Wrote {save(figure, plot)}")
