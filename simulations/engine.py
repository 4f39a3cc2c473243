"""The Monte Carlo engine: many trajectories at once, a block of steps at a time, at O(n) a step."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from .block import Block, lay_out, load, settle, spread
from .draws import Draws, Index, draw_pages
from .losses import Array
from .measure import measure, predictions
from .recurrence import recur
from .state import State, Tables, Variant

PER_DECADE = 20


class Batch(NamedTuple):
    """What one variant's trajectories recorded."""

    trajectories: Index
    paths: dict[str, Array]  # [trajectories, checkpoints], and a last axis of m for the weights
    fitted: Array  # the first trajectory's last F_t at every point


def checkpoints(steps: int) -> Index:
    """Return the reported t: a fixed logarithmic grid, and `steps`."""
    grid = np.rint(10 ** (np.arange(13 * PER_DECADE) / PER_DECADE)).astype(np.intp)
    return np.unique(np.append(grid[grid < steps], steps))


def block_length(m: int, n: int) -> int:
    """Balance the B² work within a block against the pass over all m·n values that ends it."""
    return 32 if m * n <= 4096 else 64


def _solve(block: Block, state: State, variant: Variant, t: int) -> Array:
    """Take a variant through the block that starts at step t, and return its new terms' coefficients."""
    (B, S), every = block.y.shape, variant.algorithm.rule != "block"
    gamma = variant.algorithm.steps(np.arange(t, t + B, dtype=float))
    decay = gamma * variant.objective.nu
    factors = (block.born if every else block.drawn) * (-decay).astype(block.values.dtype)[:, None, None]
    factors += 1
    load(block, state)
    d, c = recur(block, state, variant, gamma, factors)
    terms = np.stack([np.broadcast_to(gamma, (S, B)), d.T, c.T])
    return settle(block, state, 1 - decay, factors.prod(axis=0), every, terms)


def _advance(tables: Tables, draws: Draws, states: list[State], variants: Sequence[Variant], t: int) -> None:
    block = lay_out(tables, draws)
    coefficients = [_solve(block, state, variant, t) for state, variant in zip(states, variants, strict=True)]
    spread(tables, block, states, coefficients)


@np.errstate(over="ignore", invalid="ignore", divide="ignore")  # an overflow stays in its trajectory, and is reported
def run_trajectories(
    tables: Tables,
    variants: Sequence[Variant],
    trajectories: Sequence[int],
    *,
    steps: int,
    seed: int,
    report: Callable[[int], None] = lambda t: None,
) -> list[Batch]:
    """Run the numbered trajectories of every variant up to t = `steps`, on common draws and features."""
    # NumPy sums a lone column in another order than several, so a lone trajectory runs twice.
    lanes = list(trajectories) * (2 if len(trajectories) == 1 else 1)
    length = block_length(tables.m, tables.n)
    states = [State.zero(tables, len(lanes)) for _ in variants]
    records: list[list[dict[str, Array]]] = [[] for _ in variants]
    pages, stops = draw_pages(tables, seed, lanes), iter(checkpoints(steps).tolist())
    t, stop, page, at = 1, next(stops), next(pages), 0
    while True:
        if at == page.point.shape[1]:
            page, at = next(pages), 0
            report(t)
        if t == stop:
            for state, variant, record in zip(states, variants, records, strict=True):
                gamma = float(variant.algorithm.steps(np.array([float(t)]))[0])
                record.append(measure(tables, state, variant, gamma, page.point[:, at], page.kernel[:, at]))
            if t == steps:
                break
            stop = next(stops)
        count = min(length - at % length, stop - t)
        _advance(tables, page.steps(at, at + count), states, variants, t)
        t, at = t + count, at + count
    return [
        Batch(
            np.array(trajectories),
            {name: np.stack([row[name][: len(trajectories)] for row in record], axis=1) for name in record[0]},
            predictions(state, variant)[0],
        )
        for state, variant, record in zip(states, variants, records, strict=True)
    ]
