"""The one table that binds the names of the proof files to values in an exact world.

It is the only hand-made link between a statement and the algorithm. A name that a file defines has no value here.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ..algebra.exact import sqrt
from .worlds import quantities
from .worlds.quantities import largest
from .worlds.scenes import Move, Scene
from .worlds.vectors import MEAN_SQUARE, Vector
from .worlds.world import ZERO


class Name(NamedTuple):
    """How a name is shown, and what it means. Its value is the same all along a scene, or is that of one move."""

    text: str
    meaning: str = ""
    in_scene: Callable[[Scene], Any] | None = None
    in_move: Callable[[Move], Any] | None = None


def _constant(text: str, meaning: str, value: Callable[[Scene], Any]) -> Name:
    return Name(text, meaning, in_scene=value)


def _varying(text: str, meaning: str, value: Callable[[Move], Any]) -> Name:
    return Name(text, meaning, in_move=value)


def _plain(text: str, meaning: str, entries: Callable[[Move], np.ndarray]) -> Name:
    return _varying(text, meaning, lambda x: Vector(x.world.kernels, entries(x)))


def _weighted(text: str, meaning: str, entries: Callable[[Move], np.ndarray]) -> Name:
    return _varying(text, f"{meaning} (weighted norm)", lambda x: Vector(x.state.weighted, entries(x)))


def _of_x(text: str, meaning: str, values: Callable[[Move], np.ndarray]) -> Name:
    return _varying(text, meaning, lambda x: Vector(MEAN_SQUARE, np.atleast_2d(values(x))))


def _times(factor: Any, entries: np.ndarray) -> np.ndarray:
    return entries * np.array(factor, object)


def _weighted_sections(x: Move) -> np.ndarray:
    return x.history.weights[:, None] * x.sections


def _at_point(x: Move, values: np.ndarray) -> Any:
    return values[x.draw.point]


def _optimal(x: Move | Scene) -> np.ndarray:
    return x.world.optimal_values.sum(axis=0)


CONSTANTS = {
    "m": _constant("m", "the number of kernels", lambda s: s.world.m),
    "nu": _constant("ν", "the regulariser's strength", lambda s: s.world.nu),
    "p": _constant("p", "the norm on the kernel weights", lambda s: quantities.finite_p(s.world)),
    "theta": _constant("θ", "the step is γ_t = θ/(t + t_0)", lambda s: s.world.theta),
    "offset": _constant("t_0", "the steps' offset, which is 0 in the supplement", lambda s: s.world.offset),
    "Cq": _constant("C_q", "no weight is below 1/C_q", lambda s: s.world.Cq),
    "M": _constant("M", "the bound on the loss's slope", lambda s: s.world.M),
    "L": _constant("L", "the Lipschitz constant of that slope", lambda s: s.world.L),
    "kappa": _constant("κ", "the bound on the kernels", lambda s: s.world.kappa),
    "phi": _constant("φ", "the bound on a product of two features", lambda s: s.world.phi),
    "q": _constant("q", "the norm on the blocks", lambda s: s.world.q),
    "s": _constant("s", "the largest sum of the weights", lambda s: s.world.s),
    "rho": _constant("ρ", "the largest sum of their squares", lambda s: s.world.rho),
    "optimum": _constant("‖F_*‖", "the optimum's norm", lambda s: s.world.norm),
    "mixed": _constant("‖F_*‖_{2,q}", "the optimum's mixed norm", lambda s: sqrt(s.world.mixed_sq)),
    "peak": _constant("‖F_*‖_∞", "the largest |F_*(x)|", lambda s: largest(abs(_optimal(s)))),
    "Jstar": _constant("J_*", "the least objective", lambda s: s.world.least_objective),
    "risk_star": _constant("ℓ_*", "the risk of F_*", lambda s: s.world.risk(_optimal(s))),
    "risk_zero": _constant("ℓ_1", "the risk of 0", lambda s: s.world.risk(s.start.H)),
    "gap_first": _constant("Γ_1", "the first gap", lambda s: s.start.gap),
    "e_first": _constant("e_1", "the first error", lambda s: s.e(1)),
}

DERIVED = {
    **{"tau": "τ", "mu": "μ", "Lambda": "Λ", "alpha": "α", "nu_prime": "ν′", "Q0": "Q_0", "B_mended": "B′", "B": "B"},
    **{"V": "V", "b": "b", "beta1": "β_1", "beta2": "β_2", "first": "R_1", "R0": "R_0", "R": "R", "error": "λ"},
    **{"e_bound": "C", "V_tight": "V′", "beta1_tight": "β′_1", "beta2_tight": "β′_2", "R0_tight": "R′_0"},
    **{"R_tight": "R′", "e_bound_tight": "C′", "V_dual": "V", "beta2_dual": "β_2", "first_dual": "R_1"},
    **{"R_dual": "R", "error_dual": "λ", "e_bound_dual": "C", "scatter": "ε_t", "bias": "δ̄_t"},
    **{"xi": "ξ_t", "g": "g_t", "ghat": "ĝ_t", "calM": "𝓜_t", "calN": "𝓝_t", "calR": "𝓡_t", "A_next": "A_{t+1}"},
}

OF_A_STEP = {
    "t": _constant("t", "the step", lambda s: s.t),
    "gamma": _constant("γ_t", "the step size", lambda s: s.world.gamma(s.t)),
    "e": _constant("e_t", "the error E‖H_t − F_*‖²", lambda s: s.e(s.t)),
    "e_next": _constant("e_{t+1}", "", lambda s: s.e(s.t + 1)),
    "H": _plain("H_t", "the twin of F_t that has exact kernels for features", lambda x: x.history.coefficients),
    "H_next": _plain("H_{t+1}", "", lambda x: x.after.history.coefficients),
    "Fstar": _plain("F_*", "the optimum", lambda x: x.world.optimum),
    "A": _varying("A_t", "‖H_t − F_*‖²", lambda x: x.state.A),
    "h": _plain("h_t", "the drawn block of H_t", lambda x: x.block(x.history.coefficients)),
    "h_next": _plain("h_{t+1}", "", lambda x: x.block(x.after.history.coefficients)),
    "k": _plain("k_t", "the drawn kernel at the drawn point, k_r(x_t, ·)", lambda x: x.block(x.sections)),
    "gF": _varying("l′_F", "the loss's slope at F_t(x_t)", lambda x: x.slope),
    "gH": _varying("l′_H", "the loss's slope at H_t(x_t)", lambda x: _at_point(x, x.state.slopes)),
    "z": _varying("z_t", "F_t(x_t) − H_t(x_t)", lambda x: _at_point(x, x.history.F - x.state.H)),
    "psi": _varying("ψ̂_t", "the inverse of the drawn kernel's weight in H", lambda x: 1 / x.d),
    "psiF": _varying(
        "ψ_t", "the inverse of the drawn kernel's weight in F", lambda x: 1 / (x.world.feature_weight or x.d)
    ),
    "d": _varying("d_t", "the drawn kernel's weight, 1/ψ̂_t", lambda x: x.d),
    "eta": _varying("η_t", "the weighted step, γ_t/ψ̂_t", lambda x: x.gamma * x.d),
    "gradient": _varying("∇J", "the whole gradient of the objective at H_t", quantities.plain_gradient),
    "gbar": _plain("ḡ_t", "", lambda x: _times(1 / x.d, x.block(x.state.gradient))),
    "a": _varying("a_t^t", "a new term's coefficient, −γ_t", lambda x: -x.gamma),
    "zeta": _varying("ζ", "the drawn feature's product between x_t and a point x", lambda x: x.products[-1]),
    "kernel": _varying("k(x)", "the drawn kernel between them", lambda x: x.kernel_row[-1]),
}

OF_THE_COEFFICIENTS = {
    "c": _varying("c_t", "Σ|a_{t−1}^i|/ψ̂_i, over the earlier steps i that drew the same kernel", lambda x: x.c),
    "pairs": _varying("Σ|v̂^i||v̂^j|", "the sum over pairs of those steps, with v̂ = a/ψ̂", quantities.pairs),
    "weights": _varying("Ψ_t", "Σ1/ψ̂_i over those steps", lambda x: ZERO + x.history.d[x.is_own].sum()),
    "heaviest": _varying("d_{max}", "the largest 1/ψ̂_i among them", lambda x: largest(x.history.d[x.is_own])),
    "count": _varying("C_t", "their number", lambda x: int(x.is_own.sum())),
    "slopes": _varying("l′_{max}", "the largest |l′| at them", lambda x: largest(abs(x.history.g[x.is_own]))),
    "diagonal": _varying(
        "k_{max}",
        "the largest k_r(x_i, x_i) at them",
        lambda x: largest(x.world.gram[x.draw.kernel].diagonal()[x.history.point[x.is_own]]),
    ),
    "mass": _varying("c̄_t", "the largest c_t of any kernel", lambda x: largest(map(x.history.c, range(x.world.m)))),
    "mass_next": _varying("c̄_{t+1}", "", lambda x: largest(map(x.after.history.c, range(x.world.m)))),
    "top": _varying("max|a_{t−1}^i|", "", lambda x: largest(abs(x.history.a))),
    "top_next": _varying("max|a_t^i|", "", lambda x: largest(abs(x.after.history.a))),
    "S": _varying("Θ_t", "the sum of (a_{t−1}^i)² over i < t", lambda x: ZERO + (x.history.a**2).sum()),
    "S_next": _varying("Θ_{t+1}", "", lambda x: (x.after.history.a**2).sum()),
    "S_late": _varying("Θ′_t", "the sum of (a_t^i)² over i < t", lambda x: ZERO + (x.after.history.a[:-1] ** 2).sum()),
    "Sr": _varying("Θ_{t,r}", "the drawn block's part of Θ_t", lambda x: ZERO + (x.history.a[x.is_own] ** 2).sum()),
}

OF_THE_NOISE = {
    "Z": _of_x("Z_t", "F_t − H_t, as a function of x under the root mean square", lambda x: x.history.F - x.state.H),
    "Z_next": _of_x("Z_{t+1}", "", lambda x: x.after.history.F - x.after.H),
    "Zr": _of_x("Z_{t,r}", "its drawn block", lambda x: x.state.noise.entries[x.draw.kernel]),
    "P": _varying("Φ_t", "the sum of its blocks' squared norms", lambda x: x.state.noise.dot(x.state.noise)),
    "P_next": _varying("Φ_{t+1}", "", lambda x: x.after.noise.dot(x.after.noise)),
    "product": _varying("ω_t", "the drawn product's mean square over x", lambda x: (x.products**2).sum() / x.world.n),
    "u": _of_x("u_t", "d_t·l′_F times the drawn product", lambda x: _times(x.d * x.slope, x.products)),
    "ubar": _of_x("ū_t", "the same with the kernel for the product", lambda x: _times(x.d * x.slope, x.kernel_row)),
    "U": _varying(
        "U_t", "the blocks of W_t in features, less W_t, under the root mean square", lambda x: x.state.noise
    ),
    "U_next": _varying("U_{t+1}", "", lambda x: x.after.noise),
    "v": _of_x("v_t", "l′_F times the drawn product, in its block", lambda x: x.block(_times(x.slope, x.products))),
    "vbar": _of_x("v̄_t", "the same with the kernel", lambda x: x.block(_times(x.slope, x.kernel_row))),
}

OF_THEOREM_A = {
    "size": _varying("σ_t", "the largest squared norm of a block", lambda x: largest(x.history.norms_sq)),
    "size_next": _varying("σ_{t+1}", "", lambda x: largest(x.after.history.norms_sq)),
    "gap": _varying("Γ_t", "the gap J_C(H_t) − J_*", lambda x: x.state.gap),
    "gap_next": _varying("Γ_{t+1}", "", lambda x: x.after.gap),
    "risk": _varying("ℓ_t", "the risk of H_t, which is its mean loss", lambda x: x.world.risk(x.state.H)),
    "risk_next": _varying("ℓ_{t+1}", "", lambda x: x.world.risk(x.after.H)),
    "Hd": _weighted("𝐇", "H_t", lambda x: x.history.coefficients),
    "Fd": _weighted("𝐅", "F_*", lambda x: x.world.optimum),
    "Hr": _weighted("𝐡", "the drawn block", lambda x: x.block(x.history.coefficients)),
    "Kx": _weighted("𝐊", "d_r·k_r(x_t, ·) in every block r", _weighted_sections),
    "K": _weighted("𝐤", "its drawn block", lambda x: x.block(_weighted_sections(x))),
    "Delta": _weighted("Δ", "H_{t+1} − H_t", lambda x: x.after.history.coefficients - x.history.coefficients),
    "gradJ": _weighted("𝐆", "the gradient of J_C at H_t", lambda x: x.state.gradient),
    "stray": _weighted(
        "δ_t",
        "the features' error in the gradient",
        lambda x: _times(x.slope - _at_point(x, x.state.slopes), _weighted_sections(x)),
    ),
    "Y": _varying("𝐘", "the end of a whole gradient step (weighted norm)", quantities.probe),
    "risk_probe": _varying("ℓ_Y", "its risk", lambda x: x.world.risk(quantities.probe(x).values.sum(axis=0))),
    "spread": _varying("χ_t", "the mean of Δ(x)² over x", lambda x: ((x.after.H - x.state.H) ** 2).sum() / x.world.n),
    "tilt": _varying("T_t", "⟨∇J_C(F_*), H_t − F_*⟩", quantities.tilt),
}

OF_THEOREM_B = {
    "W": _plain("W_t", "the dual state", lambda x: x.history.stored),
    "W_next": _plain("W_{t+1}", "", lambda x: x.after.history.stored),
    "Wstar": _plain("W_*", "∇Ω(F_*)", lambda x: x.world.optimum / x.world.optimal_weights[:, None]),
    "kx": _plain("K_t", "k_r(x_t, ·) in every block r", lambda x: x.sections),
    "gstar": _varying("l′_*", "the loss's slope at F_*(x_t)", lambda x: _at_point(x, x.world.slopes(_optimal(x)))),
    "y": _varying("y", "H_t(x_t) − F_*(x_t)", lambda x: _at_point(x, x.state.H - _optimal(x))),
    "Omega": _varying("Ω_t", "Ω(H_t), where Ω = ½‖·‖²_{2,q}", quantities.regulariser),
    "conj": _varying("Ω*_t", "its conjugate at W_t", lambda x: x.state.conjugate),
    "conj_next": _varying("Ω*_{t+1}", "", lambda x: x.after.conjugate),
    "D": _varying("D_t", "the Bregman distance from H_t to F_*", lambda x: x.state.bregman),
    "D_next": _varying("D_{t+1}", "", lambda x: x.after.bregman),
}

NAMES: dict[str, Name] = {name: Name(text) for name, text in DERIVED.items()} | (
    CONSTANTS | OF_A_STEP | OF_THE_COEFFICIENTS | OF_THE_NOISE | OF_THEOREM_A | OF_THEOREM_B
)
