"""The one table of symbols: how each name in the code is shown, and what it means."""

from typing import NamedTuple


class Symbol(NamedTuple):
    text: str
    meaning: str
    latex: str | None = None  # where it is not what sympy makes of the name


SYMBOLS = {
    "kappa": Symbol("κ", "κ, the bound on the kernels."),
    "phi": Symbol("φ", "φ, the bound on a feature product."),
    "M": Symbol("M", "The bound on the loss's slope."),
    "L": Symbol("L", "The Lipschitz constant of the slope."),
    "nu": Symbol("ν", "ν, the regulariser's strength."),
    "p": Symbol("p", "The norm on the kernel weights: above 1, or inf."),
    "Cq": Symbol("C_q", "C_q: no weight is below 1/C_q.", "C_q"),
    "theta": Symbol("θ", "θ: the step is θ/(t + offset)."),
    "m": Symbol("m", "The number of kernels."),
    "norm": Symbol("‖F_*‖", "‖F_*‖.", r"\|F_*\|"),
    "offset": Symbol("offset", "The offset of the steps.", "t_0"),
    "max_psi": Symbol("max ψ(F_*)", "The inverse of the smallest optimal weight."),
    "nu_prime": Symbol("ν′", "A step contracts the error by 2ν′θ/(t + offset)."),
    "beta1": Symbol("β1", "The size of the features' noise."),
    "beta2": Symbol("β2", "The size of the sampling noise."),
    "Q0": Symbol("Q0", "Half of β1."),
    "R0": Symbol("R0", "The root of the level at which contraction and noise balance."),
    "R": Symbol("R", "The larger of R0² and the first term's bound."),
    "e_bound": Symbol("e_bound", "C in e_t ≤ C/(t + offset)", "C"),
}


def shown(name: str) -> str:
    """Return θ for theta. A name with no symbol stays as it is."""
    return SYMBOLS[name].text if name in SYMBOLS else name


def named(text: str) -> str:
    """Return theta for θ. Anything else stays as it is."""
    return next((name for name, symbol in SYMBOLS.items() if symbol.text == text), text)
