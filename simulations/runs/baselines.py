"""What the held-out error is to be compared with."""

import numpy as np

from ..theory.solved import SolvedProblem

GROUP_ELEMENTS = 2**22


def held_out_baselines(problem: SolvedProblem) -> dict[str, float] | None:
    """Return the held-out errors of F_* and of the constant that is best on the training points."""
    design, loss, optimum = problem.design, problem.objective.loss, problem.optimum
    (x, held_x), (y, held_y) = np.split(design.x, [design.n]), np.split(design.y, [design.n])
    if not len(held_y):
        return None
    kernels = list(zip(optimum.weights, design.kernels, strict=True))
    groups = np.array_split(held_x, min(len(held_x), 1 + len(held_x) * design.n // GROUP_ELEMENTS))
    best = [sum(d * kernel.gram(group, x) @ optimum.coefficients for d, kernel in kernels) for group in groups]
    constant = np.full(len(held_y), y.mean())  # with two labels, its sign is the commoner one
    return {"optimum": float(loss.error(np.hstack(best), held_y)), "constant": float(loss.error(constant, held_y))}
