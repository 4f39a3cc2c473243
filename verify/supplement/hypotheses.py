"""The one table of hypotheses. Code refers to each by its id, which `--drop` takes too, and never by its wording."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from decimal import Context
from fractions import Fraction
from functools import cached_property, lru_cache

from triply.simulations import BLOCK, DUAL, Plan, Rule, Run

from ..algebra.exact import sign
from ..algebra.formulas import Condition, as_real
from ..algebra.parser import parse_conditions
from ..algebra.scope import Formula, Scope
from ..constants.derivation import NAMES
from ..constants.values import Values, slack, status_at, value_at
from .printed import shipped
from .worlds.scenes import Scene


@dataclass(frozen=True, eq=False)
class Hypothesis:
    """A hypothesis asks for a `condition` among the constants, for its `parts`, and for what only a world can show."""

    text: str
    condition: str = ""  # printed_alpha and alpha are 2ν′θ, with the printed ν′ and with Theorem A's
    parts: tuple[str, ...] = ()
    in_world: Callable[[Scene], bool] = lambda scene: True
    bounds: str = ""  # the constant that it is about, which a world can understate

    # For those that are listed beside the constants:
    role: str = ""
    voids: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # each theorem's constants that need it
    in_run: Callable[[Run | Plan], bool] | None = None
    run_text: str = ""

    @property
    def name(self) -> str:
        return self.run_text or self.text

    @cached_property
    def conditions(self) -> tuple[Condition, ...]:
        alphas = {"printed_alpha": "printed", "alpha": "theorem_a"}
        scope = Scope({name: Formula(as_real(shipped(proof).alpha)) for name, proof in alphas.items()})
        own = parse_conditions(self.condition, scope) if self.condition else []
        return (*own, *(condition for id in self.parts for condition in HYPOTHESES[id].conditions))

    def holds_at(self, values: Values) -> bool | None:
        """Return whether the conditions hold, or None if that depends on a value that is left out."""
        statuses = [status_at(condition, values) for condition in self.conditions]
        if False in statuses:
            return False
        return None if None in statuses else True

    def met(self, scene: Scene) -> bool:
        names = {name.name for condition in self.conditions for name in condition.symbols}
        return self.in_world(scene) and self.holds_at(scene.values(names)) is True

    def nearest_theta(self, values: Values) -> float | None:
        """Return the θ of four digits that is nearest to the edge of a broken hypothesis, and meets it."""
        edge = self.edge_theta(values)
        if edge is None or edge <= 0:
            return None
        digits = Context(prec=4)
        rounded = digits.create_decimal(edge)
        for theta in (rounded, digits.next_plus(rounded), digits.next_minus(rounded)):
            if self.holds_at({**values, "theta": Fraction(theta)}) is not False:
                return float(theta)
        return None

    def edge_theta(self, values: Values) -> float | None:
        """Return the θ at which a broken condition would just be met. Each is linear in θ."""
        edges = []
        for condition in self.conditions:
            if status_at(condition, values) is False:
                at_0, at_1 = (value_at(slack(condition), {**values, "theta": Fraction(theta)}) for theta in (0, 1))
                if at_0 is not None and at_1 is not None and sign(at_0 - at_1):
                    edges.append(float(at_0 / (at_0 - at_1)))
        return min(edges, default=None)


def _from(name: str) -> tuple[str, ...]:
    """Return a constant with those that are computed after it."""
    return NAMES[NAMES.index(name) :]


def _bound(text: str, constant: str) -> Hypothesis:
    return Hypothesis(text, in_world=lambda s: s.world.understated != constant, bounds=constant)


def _has_rule(rule: Rule) -> Callable[[Run | Plan], bool]:
    return lambda run: run.experiment.algorithm.rule == rule.name and not run.own_schedule


_A = ("repaired", "tightened")
_BLOCK = ("printed", *_A)

HYPOTHESES: dict[str, Hypothesis] = {
    "slope-bound": replace(
        _bound("|l′| ≤ M", "M"),
        role="it gives M",
        voids=dict.fromkeys((*_BLOCK, "dual"), _from("beta1")),
        in_run=lambda run: run.constants.M is not None,
        run_text="a loss of bounded slope",
    ),
    "lipschitz": _bound("l is convex and l′ is L-Lipschitz", "L"),
    "kernel-bound": _bound("k_r ≤ κ", "kappa"),
    "feature-bound": _bound("a feature product is at most φ in size", "phi"),
    "unbiased": Hypothesis("a feature product has the kernel as its mean"),
    "psi-at-least-1": Hypothesis("ψ ≥ 1", in_world=lambda s: max(s.world.weight_table, default=1) <= 1),
    "predictable": Hypothesis("η_t is fixed before the point is drawn"),
    "one-weight": Hypothesis("F and H use the same weights", in_world=lambda s: s.world.feature_weight is None),
    "true-weights": Hypothesis("the weights are those of ℓp-norm MKL", in_world=lambda s: not s.world.weight_table),
    "room": Hypothesis(
        "C_q ≥ m^(1/p)", "Cq >= m^(1/p)", role="floored weights exist", voids=dict.fromkeys(_BLOCK, _from("R"))
    ),
    "floor": Hypothesis(
        "no weight is below 1/C_q, and C_q ≥ m^(1/p)",
        parts=("room",),
        in_world=lambda s: s.world.floored and min(s.world.weight_table, default=1) * s.world.Cq >= 1,
    ),
    "loose-floor": Hypothesis(
        "C_q ≥ max ψ(F_*)",
        "Cq >= max_psi",
        role="Theorem A: the floor leaves F_* alone",
        voids=dict.fromkeys(_A, _from("R")),
    ),
    "finite-p": Hypothesis("p < ∞", "1/p > 0", role="Theorem B", voids={"dual": _from("R")}),
    "rule-block": Hypothesis(
        "only the drawn block changes",
        in_world=lambda s: s.world.rule is BLOCK,
        role="the supplement's setting",
        voids=dict.fromkeys(_BLOCK, _from("R")),
        in_run=_has_rule(BLOCK),
        run_text="rule block, with steps θ/(t + offset)",
    ),
    "rule-dual": Hypothesis(
        "rule dual, with γ_t = 2/(ν(t + 1)) and p < ∞",
        "theta*nu = 2, offset = 1",
        parts=("finite-p",),
        in_world=lambda s: s.world.rule is DUAL,
        role="Theorem B",
        voids={"dual": _from("R")},
        in_run=_has_rule(DUAL),
        run_text="rule dual, with its own steps",
    ),
    "single-draws": Hypothesis(
        "one point and one feature a step",
        role="every theorem is stated for that",
        voids=dict.fromkeys((*_BLOCK, "dual"), _from("R")),
        in_run=lambda run: run.experiment["batch"] == run.experiment["features"] == 1,
    ),
    "many-linear": Hypothesis(
        "the world is Lin(64, p, 3)", "m = 64, theta*nu = 3", in_world=lambda s: s.world.is_linear
    ),
    "no-offset": Hypothesis("γ_t = θ/t", "offset = 0"),
    "t-at-least-2": Hypothesis("t ≥ 2", "t >= 2"),
    "late": Hypothesis("t ≥ θν − 1", "t >= theta*nu - 1"),
    "one-kernel": Hypothesis("m = 1", "m = 1", role="(36) and (41) fail with more kernels"),
    "c-at-least-1": Hypothesis("θν ≥ 1", "theta*nu >= 1"),
    "c-at-most-3": Hypothesis("θν ≤ 3", "theta*nu <= 3"),
    "c-in-range": Hypothesis(
        "1 ≤ θν ≤ 3", parts=("c-at-least-1", "c-at-most-3"), role="c_t ≤ θ holds for all draws only then"
    ),
    "c-above-m": Hypothesis(
        "θν > m",
        "theta*nu > m",
        role="Theorem A: the features' noise dies out",
        voids={"repaired": ("beta1", *_from("Q0")), "tightened": _from("beta1")},  # A's β2 has none of that noise
    ),
    "no-overshoot": Hypothesis("1 + offset ≥ θν", "1 + offset >= theta*nu"),
    "threshold": Hypothesis(
        "2ν′θ > 1", "printed_alpha > 1", role="R0 is a positive root only then", voids={"printed": _from("R0")}
    ),
    "small-alpha": Hypothesis("2ν′θ ≤ 3/2", "printed_alpha <= 3/2", role="(46) gives (47) for all data only then"),
    "alpha-above-1": Hypothesis(
        "α > 1", "alpha > 1", role="Theorem A: α is 2ν′θ with its own ν′", voids=dict.fromkeys(_A, _from("R0"))
    ),
    "alpha-below-clock": Hypothesis("α ≤ 1 + offset", "alpha <= 1 + offset"),
    "large-offset": Hypothesis(
        "1 + offset ≥ max(θν, α)",
        parts=("no-overshoot", "alpha-below-clock"),
        role="Theorem A: no step overshoots",
        voids=dict.fromkeys(_A, _from("R")),
    ),
}

# Those that are listed beside the constants, in their order.
OF_A_RUN = ("slope-bound", "rule-block", "rule-dual", "single-draws")
OF_THE_CONSTANTS = (
    *("threshold", "small-alpha", "c-in-range", "one-kernel", "room"),
    *("c-above-m", "alpha-above-1", "large-offset", "loose-floor", "finite-p"),
)

_STANDING = ("slope-bound", "lipschitz", "kernel-bound", "feature-bound", "unbiased", "psi-at-least-1")
_ALGORITHM = (*_STANDING, "rule-block", "one-weight", "true-weights", "floor")

# What a witness must meet before it counts against a printed line, whether or not the line's proof uses it.
STANDARDS = {
    "standing": _STANDING,
    "as printed": (*_ALGORITHM, "no-offset"),
    "loose floor": (*_ALGORITHM, "loose-floor"),
}


def are_met(ids: Iterable[str], scene: Scene) -> bool:
    return all(_is_met(id, scene) for id in ids)


@lru_cache(maxsize=2**12)
def _is_met(id: str, scene: Scene) -> bool:
    return HYPOTHESES[id].met(scene)
