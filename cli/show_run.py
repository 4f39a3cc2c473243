"""Printing and exporting a simulation."""

import itertools
from pathlib import Path

import numpy as np

from triply.simulations import Experiment, InputError, Planner, Run, Sweep, json_ready, require_writable

from .terminal import number, remark, say, table, write_json


def unused(stem: Path, suffix: str) -> Path:
    """Return a name for an output that was not asked for by name, and so must not replace anything."""
    names = (Path(f"{stem}{f'-{k}' if k > 1 else ''}{suffix}") for k in itertools.count(1))
    return next(name for name in names if not name.exists())


def check_outputs(
    settings: Experiment | None, *, csv: Path | None, plot: Path | None, bound: str | None, proof: Path | None
) -> None:
    """Refuse before the run what would fail after it."""
    if csv:
        if settings and csv.resolve() == settings.data.file:
            raise InputError(f"--csv would replace the data file {csv}")
        require_writable(csv)
    if plot:
        from triply.figures import require_image

        require_image(plot)
    if proof and not bound:
        raise InputError("--proof gives the constants of a --bound, such as --bound R/t")
    if settings and bound:
        from triply.verify import bound_curve

        if settings.sweep:
            raise InputError("--bound is for a single run, not a sweep")
        bound_curve(bound, Planner().plan(settings), proof)


def _setting(run: Run, key: str) -> str:
    if key == "kernels":
        return "bandwidths = " + ", ".join(number(kernel.bandwidth) for kernel in run.experiment.kernels or ())
    value = run.experiment[key]
    return f"{key.partition('.')[2]} = {f'{value:g}' if isinstance(value, float) else str(value).lower()}"


def _heading(run: Run) -> None:
    say(f"Data: {run.data}")
    if run.chosen:
        say("Defaults: " + "; ".join(_setting(run, key) for key in run.chosen))
    keys = ("algorithm.rule", "model.p", "run.seeds", "run.steps", "run.seed")
    say("Run: " + "; ".join(_setting(run, key) for key in keys if key not in run.point))


def _theorems(run: Run) -> None:
    from triply.verify import constants

    for key, bound in constants(run).bounds().items():
        name = "The printed bound (47)" if key == "printed" else bound.derivation.title
        if bound.failed:
            say(f"{name} does not apply: it needs {' and '.join(bound.failed)}.")
        else:
            verb = "is false in general; it would give" if key == "printed" else "applies:"
            say(f"{name} {verb} e_t ≤ {number(bound.e_bound)}/(t + {run.constants['offset']:g}).")


def _run(run: Run, curve: np.ndarray | None) -> None:
    best = run.optimum
    _heading(run)
    weights = ", ".join(number(d) for d in best.weights[:12]) + ", ..." * (len(best.weights) > 12)
    say(
        f"Optimum (certified to {best.certificate:.0e}): J = {best.objective:.10g}; ‖F_*‖² = {best.norm_sq:.10g}; "
        f"weights {weights}"
    )
    with np.errstate(over="ignore"):
        columns = {"e_t": run.e, "std. error": run.stderr, "t·e_t": run.t * run.e}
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
        law = f"t·e_t → {limit.constant:.6g}" if limit.constant is not None else "θ is too small for 1/t"
        say(
            f"Limit law (a prediction): exponent {limit.exponent:.3g}; {law}; "
            f"threshold θ = {limit.theta_threshold:.5g}; "
            f"best θ = {limit.best_theta:.4g}, giving {limit.best_constant:.5g}."
        )
    _theorems(run)
    if curve is not None:
        least = np.where(np.isnan(run.e), np.inf, run.e - 2 * np.nan_to_num(run.stderr))  # NaN is an overflow
        above = run.t[least > curve * (1 + 1e-9)]
        say(
            f"Your bound is first exceeded at t = {above[0]}."
            if len(above)
            else "Your bound is not measurably exceeded."
        )
    for note in run.notes:
        say(note)


def _sweep(sweep: Sweep) -> None:
    _heading(sweep[0])
    say()
    columns = [*(key.rpartition(".")[2] for key in sweep[0].point), "last e_t", "std. error", "exponent", "predicted"]
    rows = []
    for run in sweep:
        values = (run.e[-1], run.stderr[-1], *(part.exponent if part else None for part in (run.fit, run.limit)))
        rows.append([*map(str, run.point.values()), *map(number, values)])
    table(columns, rows)
    for note in dict.fromkeys(note for run in sweep for note in run.notes):
        say(f"Row {', '.join(str(k) for k, run in enumerate(sweep, 1) if note in run.notes)}: {note}")


def deliver(
    result: Run | Sweep, *, csv: Path | None, plot: Path | None, bound: str | None, proof: Path | None, json: bool
) -> None:
    """Print a result, and write the files that were asked for."""
    curve = None
    if bound:
        from triply.verify import bound_curve

        if isinstance(result, Sweep):
            raise InputError("--bound is for a single run, not a sweep")
        curve = bound_curve(bound, result, proof)
    if json:
        write_json(result.as_dict() | ({} if curve is None else {"bound": json_ready(curve)}))
    elif isinstance(result, Sweep):
        _sweep(result)
    else:
        _run(result, curve)
    if csv:
        result.to_csv(csv)
        remark(f"Wrote {csv}")
    if plot:
        from triply.figures import draw, save

        figure = draw("sweep" if isinstance(result, Sweep) else "convergence", result, bound=curve)
        remark(f"Wrote {save(figure, plot)}")
