"""The parts of the page that follow the state, as HTML. Text is escaped before its subscripts are set."""

import math
import re
from collections.abc import Iterable
from functools import cache
from html import escape

from triply.common.symbols import shown
from triply.simulations import DUAL
from triply.verify import STATUS, Bound, HypothesisStatus, constants_of

from .edits import State
from .numbers import written
from .preview import Preview, in_symbols

_MARKS = {True: "✓", False: "✗", None: "?"}
_ROWS = ("nu_prime", "beta1", "beta2", "R0", "R", "e_bound")
_TITLES = {"printed": "The printed bound (47)", "repaired": "Theorems A and A′", "dual": "Theorem B"}
_VERDICTS = {
    "printed": ("is defined here", "does not apply"),
    "repaired": ("apply", "do not apply"),
    "dual": ("applies", "does not apply"),
}
_ABOUT = {
    "printed": "The supplement's last line, e_t ≤ R/t. Its proof has a gap, and with many kernels it is false, "
    "even where these hypotheses hold.",
    "repaired": "Our repair, for the same update with longer steps. A′ has the same hypotheses, and usually a smaller "
    "constant.",
    "dual": "Our bound for rule dual, which has no floor and no condition on θ.",
}
_OF_THE_PRINTED_PROOF = ("small-alpha", "c-in-range", "one-kernel")  # its steps need them, but its constants do not


def prose(text: str) -> str:
    """Return our own text as HTML, with e_t and m^(1/p) set low and high."""
    lowered = re.sub(r"(?<=\S)_(?:\{([^}]*)\}|([\w*]))", lambda low: f"<sub>{low[1] or low[2]}</sub>", escape(text))
    return re.sub(r"\^\(([^()]*)\)", r"<sup>\1</sup>", lowered)


def _number(value: float | None) -> str:
    return "–" if value is None or not math.isfinite(value) else f"{value:.4g}"


def _table(id: str, heading: Iterable[str], rows: Iterable[Iterable[str]]) -> str:
    """The cells are HTML already. The first of each row is its heading."""
    top = "".join(f'<th scope="col">{cell}</th>' for cell in heading)
    body = (
        f'<tr><th scope="row">{name}</th>{"".join(f"<td>{cell}</td>" for cell in cells)}</tr>' for name, *cells in rows
    )
    return f'<table id="{id}"><tr>{top}</tr>{"".join(body)}</table>'


def _bounds(current: Preview) -> dict[str, Bound]:
    keys = ["dual"] if current.setting.rule == DUAL.name else ["printed", "repaired", "tightened"]
    return {key: getattr(current.constants, key) for key in keys}


def values(current: Preview) -> str:
    bounds = _bounds(current).values()
    names = [name for name in _ROWS if name != "nu_prime" or current.setting.rule != DUAL.name]
    rows = [["C" if name == "e_bound" else shown(name), *(_number(getattr(b, name)) for b in bounds)] for name in names]
    return _table("values", ["", *(bound.derivation.title for bound in bounds)], rows)


def _hypothesis(status: HypothesisStatus) -> str:
    remedy = (
        ""
        if status.nearest_theta is None
        else f" <small>nearest θ that meets it: {written(status.nearest_theta)}</small>"
    )
    mark = f'<b class="{STATUS[status.holds]}">{_MARKS[status.holds]} {STATUS[status.holds]}</b>'
    return f"<li>{mark} {prose(status.name)}{remedy}</li>"


def _theorem(current: Preview, key: str) -> str:
    """Under another rule, only that is listed: the other hypotheses are then about steps that are not taken."""
    statuses, bound = current.constants.hypotheses, getattr(current.constants, key)
    own = [status for status in statuses if key in status.required_by]
    other_rule = [status for status in own if status.id.startswith("rule-") and not status.holds]
    further = [status for status in statuses if key == "printed" and status.id in _OF_THE_PRINTED_PROOF]
    parts = [f"<h3>{_TITLES[key]} <span>{_VERDICTS[key][bool(bound.failed)]}</span></h3>"]
    parts += [f"<p>{prose(_ABOUT[key])}</p>", f"<ul>{''.join(map(_hypothesis, other_rule or own))}</ul>"]
    if further and not other_rule:
        parts += ["<p>Steps of its proof also need:</p>", f"<ul>{''.join(map(_hypothesis, further))}</ul>"]
    return f'<section id="theorem-{key}">{"".join(parts)}</section>'


def hypotheses(current: Preview) -> str:
    return "".join(_theorem(current, key) for key in _TITLES)


def _described(one: Preview) -> str:
    used = {name: one.value(name) for name in ("theta", "offset", "nu", "p", "m", "Cq")}
    numbers = ", ".join(f"{shown(name)} = {written(value)}" for name, value in used.items() if value is not None)
    return f"{escape(one.setting.problem)}, rule {one.setting.rule}, {prose(numbers)}"


def _measurements(current: Preview) -> Iterable[str]:
    run = current.run
    last = f"= {run.e[-1]:.6g}" if math.isfinite(run.e[-1]) else "is undefined"
    yield f"At t = {run.t[-1]}, e_t {last}."
    if run.fit:
        yield f"It falls with the exponent {run.fit.exponent:.2f}, fitted from t = {run.fit.window[0]}."
    if limit := run.limit:
        yield (
            f"The limit law predicts the exponent {limit.exponent:.2f}. "
            f"It predicts 1 for any θ above {limit.theta_threshold:.4g}, and the best θ is {limit.best_theta:.4g}."
        )
    if "c" in run.paths and math.isfinite(largest := run.paths["c"].max() / run.experiment["theta"]):
        yield f"The largest c_t/θ was {largest:.3g}."


def findings(state: State) -> str:
    current = state.current
    lines = [f"<b>Measured for {_described(current)}.</b> {prose(' '.join(_measurements(current)))}"]
    lines += [f"<b>Pinned: {_described(state.pinned)}.</b>"] if state.pinned else []
    lines += [f"<small>{prose(in_symbols(' '.join(current.run.notes)))}</small>"]
    return "".join(f"<p>{line}</p>" for line in lines)


@cache
def formulas() -> str:
    """Return each theorem's constants as its proof defines them."""
    titles = {"eq47": "As printed", "thmA": "Theorem A", "thmA.tight": "Theorem A′", "thmB": "Theorem B"}
    lists = {title: "".join(f"<li>{prose(one)}</li>" for one in constants_of(id)) for id, title in titles.items()}
    return "".join(f"<section><h3>{title}</h3><ul>{items}</ul></section>" for title, items in lists.items())
