"""A block's steps, one after another. Each is a few dozen NumPy calls on all the trajectories."""

import numpy as np

from triply.common.arrays import Array

from ..model.weights import FollowedWeights, Weights, powers_of
from .state import State, Tables, Variant, aligned_zeros, sum_blocks
from .window import Block, Solution, old_values

MANY_KERNELS = 32  # above this, running totals cost less than going through all the kernels at each step


class _Window:
    """f and h in the window. A step takes its kernel's rows out, adds its terms and puts them back.

    A window of drawn points needs only one row of h for all the kernels, with each step's own kernel at its point.
    """

    def __init__(self, tables: Tables, block: Block, state: State, *, running: bool) -> None:
        (_, S, W), m, real = block.cosines.shape, tables.m, tables.x.dtype
        self._drawn, self._terms = aligned_zeros((2, 2, S, W), real)  # each of f, then of h
        if block.everywhere:
            values = state.values
        else:
            f, self._drawn[1] = old_values(block, state)
            values = f[None]
        self._f, self._rows, self._moved = values[0], values.reshape(-1, W), self._drawn[: len(values)]
        row = np.dtype((np.void, W * real.itemsize))  # `put` moves a row at once only if that is one item
        self._whole_rows, self._whole_moved = self._rows.view(row), self._moved.view(row)
        self._slots = block.slot.T.copy()[:, None] + m * S * np.arange(len(values))[:, None]
        self._factors = np.empty((2, S, 1), real)
        (self._factor_f, self._factor_h), (self._term_f, term_h) = self._factors[..., 0], self._terms
        self._drawn_h, self._term_h = self._drawn[1].ravel(), term_h[:, : tables.n] if block.everywhere else term_h
        self._places, self._own, self._cosines = block.place.T.copy(), block.own.T.copy(), block.cosines
        self._sections, self._gram, self._cells = block.sections, tables.gram, block.cell.T
        self.total = state.total if block.everywhere else None  # F, if it is kept running
        if running and self.total is None:
            self.total = sum_blocks(state.scale, self._f, out=aligned_zeros((S, W), real))

    def read(self, t: int, scale: Array) -> tuple[Array, Array]:
        """Return F(x_t), whose blocks have the given scales, and the stored h_r(x_t)."""
        place = self._places[t]
        self._rows.take(self._slots[t], 0, self._moved, "wrap")
        if self.total is not None:
            F = self.total.ravel()[place].astype(float)
        else:
            f = self._f[:, :, t] if self._sections is not None else self._f.reshape(len(scale), -1).take(place, 1)
            F = np.add.reduce(scale * f)
        return F, self._drawn_h[place].astype(float)

    def add(self, t: int, stored: Array, after: Array, shrink: float) -> None:
        """Add step t's terms, with the coefficient `stored`, to a block whose scale has shrunk to `after`."""
        self._factor_h[:] = stored
        np.multiply(self._factor_h, self._own[t], self._factor_f)
        self._terms[:] = self._factors
        self._term_f *= self._cosines[t]
        self._term_h *= self._gram.take(self._cells[t], 0) if self._sections is None else self._sections[t]
        if self.total is not None:  # F gains the new term, and loses what f_r shrinks by
            change = self._drawn[0] * (1 - 1 / shrink)
            change += self._term_f
            change *= after.astype(change.dtype).repeat(change.shape[1]).reshape(change.shape)
            self.total += change
        self._drawn += self._terms
        self._whole_rows.put(self._slots[t], self._whole_moved, "wrap")


def march(tables: Tables, block: Block, state: State, variant: Variant, gamma: Array, shrink: Array) -> Solution:
    """Take the steps in the window, and advance the norms."""
    (S, B), m, rule, Cq = block.slot.shape, tables.m, variant.algorithm.rule, variant.algorithm.Cq
    p, slope, dual = variant.objective.p, variant.objective.loss.slope, rule == "dual"
    powers, running = powers_of(state.norms_sq, p, dual=dual), rule == "block" and m > MANY_KERNELS
    weights = Weights(m, p, Cq)
    if running and not weights.fixed:
        weights = FollowedWeights(powers, p, Cq, tables.x.dtype)
    window, scale = _Window(tables, block, state, running=running), state.scale.copy()
    scales, norms, flat_powers = scale.ravel(), state.norms_sq.ravel(), powers.ravel()
    found = np.empty((3, B, S))
    by_step = (gamma.tolist(), shrink.tolist(), block.slot.T.copy(), block.y.T.copy(), *found)
    for t, (step, kept, slot, y, d, c, after) in enumerate(zip(*by_step, strict=True)):
        power = flat_powers[slot]
        d[:] = m if dual else weights(powers, power)
        F, h = window.read(t, scale * weights(powers) if dual else scale)
        np.multiply(-step * d, slope(F, y), c)
        h *= np.multiply(scales[slot], kept, after)
        window.add(t, c / after, after, kept)
        norm = kept * kept * norms[slot] + c * (h + h + c)
        if rule == "block":
            scales[slot], norms[slot] = after, norm
            flat_powers[slot] = changed = powers_of(norm, p)
            weights.follow(power, changed)
        else:
            scales *= kept
            norms *= kept * kept
            norms[slot] = norm
            powers[:] = powers_of(state.norms_sq, p, dual=dual)
    # The total's rounding errors do not shrink with F, so the next block gets it only while F shrinks slowly.
    state.total = window.total if block.everywhere and 1 - shrink.min() < m / 500 else None
    d, c, after = found.mT.copy()
    return Solution(d, c, after, scale)
