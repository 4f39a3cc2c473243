"""What the explorer shows for a set of choices: Markdown, HTML and images."""

import io
from html import escape
from typing import Any

import numpy as np
import pandas as pd

from triply.common.symbols import SYMBOLS, shown
from triply.common.tables import Cell, as_html
from triply.simulations import Plan, Run
from triply.verify import STATUS, Constants, aligned, constants

from ..gallery import render
from ..plots import convergence
from ..plots.recipe import series
from .choices import SLIDERS, Choices

MARKS = {True: ("✓", "green"), False: ("✗", "red"), None: ("?", "grey")}


def constants_at(choices: Choices, plan: Plan | None) -> Constants:
    """Evaluate the sliders' constants, with ‖F_*‖ and max ψ(F_*) from the problem."""
    known: dict[str, Any] = {"norm": plan.constants.norm, "max_psi": plan.constants.max_psi} if plan else {}
    return constants(strict=False, **{name: getattr(choices, name) for name in SLIDERS} | known)


def formulas(result: Constants) -> list[str]:
    """Return Markdown for the printed constants and for the repaired ones."""
    return [
        f"**{bound.derivation.title}**\n\n$$\\small {aligned(bound)}$$" for bound in (result.printed, result.repaired)
    ]


def values(result: Constants) -> str:
    """Return an HTML table of the values."""
    names = {name: shown(name) for name in ("nu_prime", "beta1", "beta2", "R0", "R")}
    names["e_bound"] = SYMBOLS["e_bound"].meaning
    bounds = (result.printed, result.repaired, result.tightened)
    rows = [
        [label, *("none" if (value := getattr(bound, name)) is None else f"{value:.4g}" for bound in bounds)]
        for name, label in names.items()
    ]
    return as_html(["", *(bound.derivation.title for bound in bounds)], rows, "values")


def hypotheses(result: Constants) -> str:
    """Return an HTML table that says in words and in colour which hypotheses are met."""
    rows = []
    for hypothesis in result.hypotheses:
        mark, colour = MARKS[hypothesis.holds]
        edge = "" if hypothesis.nearest_theta is None else f"nearest θ: {hypothesis.nearest_theta:.4g}"
        status = Cell(f"{mark} {STATUS[hypothesis.holds]}", colour, edge)
        rows.append([Cell(hypothesis.name, detail=hypothesis.role), status])
    return as_html(["hypothesis", "status"], rows, "hypotheses")


def plot(plan: Plan, run: Run | None, pinned: Run | None) -> bytes:
    """Return a PNG of the bounds and the limit law, with the measured curve once there is one."""
    rows = [
        *(convergence.measured("", run) if run else ()),
        *convergence.limit_law("", plan),
        *convergence.bounds("", plan),
    ]
    if pinned:
        rows.append(series("", convergence.PINNED, pinned.t, pinned.e))
    image = io.BytesIO()
    figure = render(convergence.RECIPE, pd.concat(rows), None, "paper")
    figure.axes[0].set_xlim(0.7, 1.4 * plan.t[-1])
    figure.set_size_inches(3.9, 3.7)
    figure.savefig(image, format="png", dpi=180)
    return image.getvalue()


def settings(source: Plan | Run) -> str:
    used = {name: getattr(source.constants, name) for name in ("theta", "nu", "p", "m", "Cq", "offset")}
    parts = (f"{shown(name)} = {value:g}" for name, value in used.items() if value is not None)
    return f"rule {source.experiment['rule']}, " + ", ".join(parts)


def findings(run: Run, pinned: Run | None) -> str:
    """Return HTML that says what the preview measured."""
    last = f"{run.e[-1]:.6g}" if np.isfinite(run.e[-1]) else "undefined"
    lines = [f"Measured for {settings(run)}: e_t = {last} at t = {run.t[-1]}."]
    if run.fit:
        lines.append(f"Fitted exponent {run.fit.exponent:.2f}, over t = {run.fit.window[0]} to {run.fit.window[1]}.")
    if limit := run.limit:
        lines.append(
            f"The limit law predicts the exponent {limit.exponent:.2f}. It is 1 above θ = {limit.theta_threshold:.4g}, "
            f"and the best θ is {limit.best_theta:.4g}."
        )
    if "c" in run.paths:
        lines.append(f"The largest c_t/θ at a checkpoint was {run.paths['c'].max() / run.experiment['theta']:.3g}.")
    lines += [*run.notes, *([f"Pinned: {settings(pinned)}."] if pinned else [])]
    return (
        '<div id="findings" style="font-size:0.9rem">' + "".join(f"<p>{escape(line)}</p>" for line in lines) + "</div>"
    )
