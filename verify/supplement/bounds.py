"""The supplement's constants and those of the repaired theorems, at given values or for a run."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, fields, replace
from pathlib import Path
from typing import Any

from triply.common.errors import InputError, suggestion
from triply.common.strict_json import json_ready
from triply.common.tables import as_markdown, markdown_text
from triply.simulations import Plan, Run, RunConstants, require_room

from ..constants.derivation import NAMES
from ..constants.evaluation import STATUS, Bound, HypothesisStatus, evaluate_bound, evaluate_certified
from ..constants.typesetting import aligned
from ..constants.values import Given, Values, read_values
from .hypotheses import HYPOTHESES, OF_A_RUN, OF_THE_CONSTANTS
from .printed import derive, shipped

INPUTS = tuple(field.name for field in fields(RunConstants))
THEOREMS = {"printed": "printed", "repaired": "theorem_a", "tightened": "theorem_a_tight", "dual": "theorem_b"}


@dataclass(frozen=True, eq=False)
class Constants:
    """The supplement's constants beside those of Theorems A, A′ and B.

    With a user's own derivation, that is `printed`, and the `hypotheses` are its own. It is then shown alone.
    """

    printed: Bound
    repaired: Bound
    tightened: Bound
    dual: Bound
    hypotheses: tuple[HypothesisStatus, ...]

    @property
    def is_users(self) -> bool:
        return self.printed.derivation.certificate is not None

    def bounds(self) -> dict[str, Bound]:
        """Return the bounds to show."""
        return {name: getattr(self, name) for name in (["printed"] if self.is_users else THEOREMS)}

    def as_dict(self) -> dict[str, Any]:
        """Return the results as strict JSON values."""
        keys = (*NAMES, "failed", "reason")
        bounds = {key: {name: getattr(bound, name) for name in keys} for key, bound in self.bounds().items()}
        return json_ready(bounds | {"hypotheses": [asdict(hypothesis) for hypothesis in self.hypotheses]})

    def latex(self) -> str:
        """Return each theorem's formulas and values as a LaTeX `aligned` block."""
        return "\n\n".join(f"% {b.derivation.title!r}\n{aligned(b)}" for b in self.bounds().values())

    def _repr_markdown_(self) -> str:
        shown = [self.printed] if self.is_users else [self.printed, self.repaired]
        parts = [f"**{markdown_text(bound.derivation.title)}**\n\n$${aligned(bound)}$$" for bound in shown]
        rows = [[status.name, STATUS[status.holds], status.role] for status in self.hypotheses]
        return "\n\n".join([*parts, as_markdown(["hypothesis", "status", "role"], rows)])


def _statuses(source: Run | Plan | None, values: Values) -> Iterator[HypothesisStatus]:
    for id in (*(OF_A_RUN if source else ()), *OF_THE_CONSTANTS):
        hypothesis = HYPOTHESES[id]
        holds = hypothesis.in_run(source) if source and hypothesis.in_run else hypothesis.holds_at(values)
        nearest_theta = hypothesis.nearest_theta(values) if id in OF_THE_CONSTANTS else None
        yield HypothesisStatus(id, hypothesis.name, holds, hypothesis.role, tuple(hypothesis.voids), nearest_theta)


def _theorem(key: str, statuses: list[HypothesisStatus], values: Values) -> Bound:
    failed = [status for status in statuses if status.holds is False and key in status.required_by]
    withheld = {name for status in failed for name in HYPOTHESES[status.id].voids[key]}
    bound = evaluate_bound(shipped(THEOREMS[key]), values, [status.name for status in failed], withheld)
    # The printed steps have no offset, so that bound is drawn with the run's.
    return replace(bound, shift=float(values.get("offset", 0))) if key == "printed" else bound


def constants(
    source: Run | Plan | None = None, *, proof: str | Path | None = None, strict: bool = True, **given: Given
) -> Constants:
    """Evaluate the derived constants. Whatever is left out stays symbolic.

    Args:
        source: a run or a plan, which supplies every value and is checked against each theorem's setting.
        proof: your own proof file, to take the place of the printed one. Its bound is given only where it is proved.
        strict: refuse C_q < m^(1/p). Otherwise it is reported as a broken hypothesis.
        given: any of kappa, phi, M, L, nu, p, Cq, theta, m, offset, norm (‖F_*‖) and max_psi (max ψ(F_*)),
            as numbers or as text such as "1/3" and "inf".
    """
    own = None if proof is None else derive(proof)
    known = {*INPUTS, *(own.constants if own else ())}
    if unknown := sorted(given.keys() - known):
        raise InputError(f"unknown constant '{unknown[0]}'; {suggestion(unknown[0], sorted(known))}")
    values = read_values(asdict(source.constants) if source else {}) | read_values(given)
    if strict and not own and {"Cq", "m", "p"} <= values.keys():
        require_room(values["Cq"], values["m"], values["p"])
    statuses = list(_statuses(source, values))
    bounds = {key: _theorem(key, statuses, values) for key in THEOREMS}
    if own:
        bounds["printed"], statuses = evaluate_certified(own, values)
    return Constants(**bounds, hypotheses=tuple(statuses))
