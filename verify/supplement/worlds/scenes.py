"""The supplement's quantities in a world: along given draws, or in expectation over all of them."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

import numpy as np

from triply.common.symbols import shown
from triply.simulations import Draw, History

from ...algebra.exact import Number, show
from ...constants.values import value_at
from ..printed import shipped
from .world import ONE, World


@dataclass(frozen=True, eq=False)
class State:
    """F_t and H_t."""

    world: World
    history: History
    past: tuple[Draw, ...] = ()

    @cached_property
    def moves(self) -> list[tuple[Fraction, "Move"]]:
        return [(probability, Move(self, draw)) for probability, draw in self.world.outcomes]

    def mean(self, quantity: Callable[["Move"], Number]) -> Number:
        """Return the expectation over the next draw."""
        return sum(probability * quantity(move) for probability, move in self.moves)

    @cached_property
    def errors(self) -> np.ndarray:
        """(H_t − F_*)_r(x_j), [m, n]."""
        return self.history.h - self.world.optimal_values

    @cached_property
    def A(self) -> Number:
        return ((self.history.coefficients - self.world.optimum) * self.errors).sum()

    @cached_property
    def H(self) -> np.ndarray:
        return self.history.h.sum(axis=0)

    @cached_property
    def slopes(self) -> np.ndarray:
        """l′(H_t(x_j), y_j)."""
        return np.array([self.world.slope(u, j) for j, u in enumerate(self.H)])

    @cached_property
    def feature_gap(self) -> Number:
        """The mean over x of (F_t − H_t)(x)²."""
        return ((self.history.F - self.H) ** 2).sum() / self.world.n

    @property
    def squares(self) -> Number:
        """Σ_i (a_{t−1}^i)²."""
        return (self.history.a**2).sum()

    @cached_property
    def gap(self) -> Number:
        """J_C(H_t) − J(F_*), where J_C has the regulariser of the floored weights."""
        world = self.world
        penalty = (self.history.norms_sq / self.history.weights).sum() - world.optimal_weights @ world.sizes
        return world.risk(self.H) - world.risk(world.optimal_values.sum(axis=0)) + world.nu / 2 * penalty

    @cached_property
    def gradient_sq(self) -> Number:
        """D² = Σ d_r‖∇_r J_C(H_t)‖²."""
        world, d = self.world, self.history.weights
        gradients = self.slopes / world.n + world.nu * self.history.coefficients / d[:, None]
        return sum(d[r] * (g @ world.gram[r] @ g) for r, g in enumerate(gradients))

    @cached_property
    def bregman(self) -> Number:
        """Ω*(W_t) + Ω(F_*) − ⟨W_t, F_*⟩, under rule `dual`."""
        world, history = self.world, self.history
        both = history.weights @ history.norms_sq + world.optimal_weights @ world.sizes
        return both / 2 - (history.stored * world.optimal_values).sum()


@dataclass(frozen=True, eq=False)
class Move:
    """Step t: a state and its draw. The three gradients lie in the drawn block, and are held as coefficients."""

    state: State
    draw: Draw

    @cached_property
    def after(self) -> State:
        return State(self.state.world, self.state.history.step(self.draw), (*self.state.past, self.draw))

    @property
    def gamma(self) -> Fraction:
        return self.state.world.gamma(self.state.history.t)

    @property
    def d(self) -> Number:
        return self.state.history.weights[self.draw.kernel]

    @property
    def eta(self) -> Number:
        return self.gamma * self.d

    @property
    def c(self) -> Number:
        return self.state.history.c(self.draw.kernel)

    @property
    def slope(self) -> Number:
        """l′(F_t(x_t), y_t)."""
        return self.state.world.slope(self.state.history.F[self.draw.point], self.draw.point)

    @property
    def slope_gap(self) -> Number:
        """l′(H_t(x_t), y_t) − l′(F_t(x_t), y_t)."""
        return self.state.slopes[self.draw.point] - self.slope

    @property
    def difference(self) -> Number:
        """(F_t − H_t)(x_t)."""
        return (self.state.history.F - self.state.H)[self.draw.point]

    @property
    def k(self) -> Number:
        """k_r(x_t, x_t)."""
        return self.state.world.gram[self.draw.kernel, self.draw.point, self.draw.point]

    @property
    def h_sq(self) -> Number:
        return self.state.history.norms_sq[self.draw.kernel]

    @cached_property
    def section(self) -> np.ndarray:
        """k_r(x_t, ·)."""
        return np.array([ONE * (j == self.draw.point) for j in range(self.state.world.n)])

    def _gradient(self, loss_part: np.ndarray) -> np.ndarray:
        return loss_part + self.state.history.coefficients[self.draw.kernel] * (self.state.world.nu / self.d)

    @cached_property
    def g(self) -> np.ndarray:
        return self._gradient(self.section * self.slope)

    @cached_property
    def g_hat(self) -> np.ndarray:
        return self._gradient(self.section * self.state.slopes)

    @cached_property
    def g_bar(self) -> np.ndarray:
        return self._gradient(self.state.slopes / self.state.world.n)

    def along(self, coefficients: np.ndarray) -> Number:
        """Return the inner product of H_t − F_* with a function in the drawn block."""
        return coefficients @ self.state.errors[self.draw.kernel]

    @property
    def M(self) -> Number:
        return self.g @ self.state.world.gram[self.draw.kernel] @ self.g

    @property
    def N(self) -> Number:
        return self.along(self.g_bar - self.g_hat)

    @property
    def R(self) -> Number:
        return self.along(self.g_hat - self.g)


@dataclass(frozen=True, eq=False)
class Scene:
    """A world at step t. Statements about one path read `now`, which needs the `draws` of steps 1 to t."""

    world: World
    t: int
    draws: tuple[Draw, ...] = ()
    initial: History | None = None  # a state to start from, for statements about every H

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
            moves.append(Move(moves[-1].after if moves else self.start, draw))
        return moves

    @property
    def now(self) -> Move:
        return self.path[-1]

    @property
    def state(self) -> State:
        return self.now.state

    def states(self, t: int) -> list[tuple[Fraction, State]]:
        """Return every state before step t, with its probability."""
        if t == 1:
            return [(ONE, self.start)]
        return [(p * q, move.after) for p, state in self.states(t - 1) for q, move in state.moves]

    def expect(self, quantity: Callable[[State], Number], t: int | None = None) -> Number:
        """Return the expectation of a quantity of the state before step t."""
        return sum(probability * quantity(state) for probability, state in self.states(t or self.t))

    def mean(self, quantity: Callable[[Move], Number]) -> Number:
        """Return the expectation of a quantity of step t."""
        return self.expect(lambda state: state.mean(quantity))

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

    def constant(self, proof: str, name: str) -> Number:
        """Return a constant that is derived from a shipped proof file, or None where it is undefined."""
        formula = getattr(shipped(proof), name)
        return value_at(formula, self.values(used.name for used in formula.free_symbols))

    def __str__(self) -> str:
        kernels = ", ".join(str(draw.kernel + 1) for draw in self.draws)
        return f"{self.world.name}, t = {self.t}" + (
            f", kernels drawn ({kernels})" if self.world.m > 1 and kernels else ""
        )

    def trace(self) -> list[str]:
        """Return the walk from H_1 = 0 to step t, a line at a time."""
        world = self.world
        names = {
            shown(name): getattr(world, name) for name in ("kappa", "phi", "M", "L", "nu", "theta", "Cq", "offset")
        }
        names[f"{shown('norm')}²"] = world.norm_sq
        lines = [f"{world.n} point(s), {world.m} kernel(s), p = {world.p}, " + _listed(names)]
        if self.draws:
            return lines + [f"t = {t}: {_step(move)}" for t, move in enumerate(self.path, 1)]
        if world.is_linear and world.m**self.t > 64:
            lines.append("e_{t+1} = e_t·(1 + ((1 − γ_t ν)² − 1)/m), since one block of m is drawn:")
            return lines + [f"e_{t} = {show(self.e(t))}" for t in range(1, self.t + 2)]
        lines.append(", ".join(f"e_{t} = {show(self.e(t))}" for t in range(1, self.t + 2)))
        for p, state in self.states(self.t):
            past = "".join(f"{_drawn(draw)}, then " for draw in state.past)
            lines += [f"probability {p * q}: {past}{_step(move)}" for q, move in state.moves]
        return lines


def _listed(values: dict[str, Number]) -> str:
    return ", ".join(f"{name} = {show(value)}" for name, value in values.items())


def _drawn(draw: Draw) -> str:
    return f"point {draw.point + 1}, kernel {draw.kernel + 1}, feature {draw.feature + 1}"


def _step(move: Move) -> str:
    i = move.draw.point
    values = {"γ": move.gamma, "d": move.d, "F(x)": move.state.history.F[i], "H(x)": move.state.H[i], "l′": move.slope}
    values |= {"c_t": move.c, "Σa²": move.state.squares, "A_t": move.state.A, "A_{t+1}": move.after.A}
    return f"{_drawn(move.draw)}; {_listed(values)}"
