"""The algorithm's states in a world: along given draws, or all of them with their probabilities."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property

import numpy as np

from triply.simulations import Draw, History

from ...algebra.exact import Number
from .vectors import MEAN_SQUARE, Kernels, Vector
from .world import ONE, ZERO, World, lin


@dataclass(frozen=True, eq=False)
class State:
    """F_t and H_t."""

    world: World
    history: History
    past: tuple[Draw, ...] = ()

    @cached_property
    def moves(self) -> dict[Draw, "Move"]:
        return {draw: Move(self, draw, probability) for probability, draw in self.world.outcomes}

    @cached_property
    def weighted(self) -> Kernels:
        """The kernels' spaces under the norm Σ‖u_r‖²/d_r."""
        return Kernels(self.world.gram, self.history.weights)

    @cached_property
    def A(self) -> Number:
        """‖H_t − F_*‖²."""
        world, history = self.world, self.history
        return ((history.coefficients - world.optimum) * (history.h - world.optimal_values)).sum()

    @cached_property
    def H(self) -> np.ndarray:
        """H_t(x_j)."""
        return self.history.h.sum(axis=0)

    @cached_property
    def slopes(self) -> np.ndarray:
        """l′(H_t(x_j), y_j)."""
        return self.world.slopes(self.H)

    @cached_property
    def noise(self) -> Vector:
        """What is stored in features, less what is stored in kernels, block by block."""
        history, total = self.history, np.full((self.world.m, self.world.n), ZERO)
        np.add.at(total, history.kernel, (history.a * history.feature_d * history.g)[:, None] * history.products)
        return Vector(MEAN_SQUARE, total - self.world.kernels.values(history.stored))

    @cached_property
    def gap(self) -> Number:
        """J_C(H_t) − J(F_*), where J_C has the regulariser of the floored weights."""
        penalty = (self.history.norms_sq / self.history.weights).sum()
        return self.world.risk(self.H) + self.world.nu / 2 * penalty - self.world.least_objective

    @cached_property
    def gradient(self) -> np.ndarray:
        """The coefficients of d_r·∇_r J_C(H_t), which is the gradient under the weighted norm."""
        world, history = self.world, self.history
        return np.outer(history.weights, self.slopes / world.n) + history.coefficients * world.nu

    @cached_property
    def conjugate(self) -> Number:
        """Ω*(W_t), under rule `dual`."""
        return self.history.weights @ self.history.norms_sq / 2

    @cached_property
    def bregman(self) -> Number:
        """Ω*(W_t) + Ω(F_*) − ⟨W_t, F_*⟩, under rule `dual`."""
        return self.conjugate + self.world.mixed_sq / 2 - (self.history.stored * self.world.optimal_values).sum()


@dataclass(frozen=True, eq=False)
class Move:
    """Step t: a state, and a draw with its `probability` given that state."""

    state: State
    draw: Draw
    probability: Fraction

    @property
    def world(self) -> World:
        return self.state.world

    @property
    def history(self) -> History:
        return self.state.history

    @cached_property
    def after(self) -> State:
        return State(self.world, self.history.step(self.draw), (*self.state.past, self.draw))

    @property
    def gamma(self) -> Fraction:
        return self.world.gamma(self.history.t)

    @property
    def d(self) -> Number:
        return self.history.weights[self.draw.kernel]

    @property
    def c(self) -> Number:
        return self.history.c(self.draw.kernel)

    @property
    def slope(self) -> Number:
        """l′(F_t(x_t), y_t)."""
        return self.world.slope(self.history.F[self.draw.point], self.draw.point)

    @property
    def products(self) -> np.ndarray:
        """The drawn feature's products between x_t and each point."""
        return self.history.model.products(self.draw)

    @property
    def kernel_row(self) -> np.ndarray:
        """k_r(x_t, x_j)."""
        return self.world.gram[self.draw.kernel, self.draw.point]

    @cached_property
    def sections(self) -> np.ndarray:
        """The coefficients of k_r(x_t, ·), for every r."""
        entries = np.full((self.world.m, self.world.n), ZERO)
        entries[:, self.draw.point] = ONE
        return entries

    @cached_property
    def is_own(self) -> np.ndarray:
        """Whether each earlier step drew the same kernel."""
        return self.history.kernel == self.draw.kernel

    def block(self, entries: np.ndarray) -> np.ndarray:
        """Return the drawn block's entries, with 0 in the other blocks. One row stands for that block."""
        kept = np.full((self.world.m, self.world.n), ZERO)
        kept[self.draw.kernel] = np.broadcast_to(entries, kept.shape)[self.draw.kernel]
        return kept


@dataclass(frozen=True, eq=False)
class Scene:
    """A world at step t. With the `draws` of steps 1 to t, it has one path marked out."""

    world: World
    t: int
    draws: tuple[Draw, ...] = ()
    initial: History | None = None  # a state to start from, for statements about every H
    _states: dict[int, list[tuple[Fraction, State]]] = field(default_factory=dict, init=False, repr=False)

    @classmethod
    def of_kernels(cls, world: World, *kernels: int) -> "Scene":
        """Return the path that draws these kernels (from 1), with the first point and feature."""
        return cls(world, len(kernels), tuple(Draw(0, r - 1, 0) for r in kernels))

    @cached_property
    def start(self) -> State:
        return State(self.world, self.initial or self.world.start)

    @cached_property
    def path(self) -> list[Move]:
        moves: list[Move] = []
        for draw in self.draws:
            moves.append((moves[-1].after if moves else self.start).moves[draw])
        return moves

    @property
    def paths(self) -> int:
        """The number of ways in which steps 1 to t can go."""
        return int(len(self.world.outcomes) ** self.t)

    def states(self, t: int) -> list[tuple[Fraction, State]]:
        """Return every state before step t, with its probability."""
        if t == 1:
            return [(ONE, self.start)]
        if t not in self._states:
            earlier = self.states(t - 1)
            self._states[t] = [(p * move.probability, move.after) for p, one in earlier for move in one.moves.values()]
        return self._states[t]

    def expect(self, quantity: Callable[[State], Number], t: int) -> Number:
        """Return the expectation of a quantity of the state before step t."""
        return sum(probability * quantity(state) for probability, state in self.states(t))

    def e(self, t: int) -> Number:
        world = self.world
        if not world.is_linear:
            return self.expect(lambda state: state.A, t)
        error = world.norm_sq  # a block's error is multiplied by 1 − γν when it is drawn
        for k in range(1, t):
            error *= 1 + ((1 - world.gamma(k) * world.nu) ** 2 - 1) / world.m
        return error

    def values(self, names: Iterable[str]) -> dict[str, Number]:
        """Return the named constants of the world, and t."""
        return {name: self.t if name == "t" else getattr(self.world, name) for name in names}

    def __str__(self) -> str:
        kernels = ", ".join(str(draw.kernel + 1) for draw in self.draws)
        return f"{self.world.name}, t = {self.t}" + (
            f", kernels drawn ({kernels})" if self.world.m > 1 and kernels else ""
        )


def largest_ratios(m: int, c: Fraction, steps: int) -> tuple[float, float]:
    """Return the largest c_t/θ and t·|a_t^i|/θ up to t = `steps`, when θν = c and m kernels of weight 1 take turns."""
    path = Scene.of_kernels(lin(m, math.inf, c), *(t % m + 1 for t in range(steps))).path
    coefficients = (t * max(abs(move.after.history.a)) for t, move in enumerate(path, 1))
    return float(max(move.c for move in path) / c), float(max(coefficients) / c)
