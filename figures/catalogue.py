"""The gallery's figures, in the report's order. Each has its recipe in the module of `plots` with its name."""

FIGURES = (
    "convergence",
    "rate",
    "lemma-a1",
    "coefficients",
    "feature-gap",
    "rules",
    "weights",
    "single-kernel",
    "constants",
)
