"""The Monte Carlo engine: many trajectories at once, a block of steps at a time, at O(n) a step."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from .block import Adder, couple, lay_out, settle, spread
from .draws import Draws, Index, draw_pages
from .losses import Array
from .measure import measure, predictions
from .recurrence import solve
from .state import State, Tables, Variant

PER_DECADE = 10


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
    return 32 if m * n <= 8192 else 64


class _Lane(NamedTuple):
    variant: Variant
    state: State


def _advance(tables: Tables, draws: Draws, lanes: Sequence[_Lane], t: int, add: Adder) -> None:
    """Take the variants through the block that starts at step t."""
    B = draws.point.shape[1]
    whole, halved = [], []
    for lane in lanes:
        gamma = lane.variant.algorithm.steps(np.arange(t, t + B, dtype=float))
        shrink = 1 - gamma * lane.variant.objective.nu
        if min(shrink.tolist()) < 0.75:
            shrink[shrink == 0] = 1e-200  # which can be divided by, and whose square is 0 again
            # A block divides by products of its shrink factors, so it is halved while those are extreme.
            if B > 1 and np.abs(np.log(np.abs(shrink))).sum() > 20:
                halved.append(lane)
                continue
        whole.append((lane, gamma, shrink))
    if whole:
        block, coefficients = lay_out(tables, draws), []
        for (variant, state), gamma, shrink in whole:
            system = couple(block, state, gamma, shrink, every=variant.algorithm.rule != "block")
            coefficients.append(settle(block, system, state, *solve(block, system, state, variant)))
        spread(tables, block, [lane.state for lane, _, _ in whole], coefficients, add)
    if halved:
        _advance(tables, draws.steps(0, B // 2), halved, t, add)
        _advance(tables, draws.steps(B // 2, B), halved, t + B // 2, add)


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
    # Once glibc has freed a buffer this large it keeps smaller ones for reuse, and blocks stop faulting in new pages.
    np.empty(30 * 2**20, np.uint8)
    # NumPy sums a lone column in another order than several, so a lone trajectory runs twice.
    numbers = list(trajectories) * (2 if len(trajectories) == 1 else 1)
    length, add = block_length(tables.m, tables.n), Adder()
    lanes = [_Lane(variant, State.zero(tables, len(numbers))) for variant in variants]
    records: list[list[dict[str, Array]]] = [[] for _ in variants]
    pages, stops = draw_pages(tables, seed, numbers), iter(checkpoints(steps).tolist())
    t, stop, page, at = 1, next(stops), next(pages), 0
    while True:
        if at == page.point.shape[1]:
            page, at = next(pages), 0
            report(t)
        if t == stop:
            for (variant, state), record in zip(lanes, records, strict=True):
                gamma = float(variant.algorithm.steps(np.array([float(t)]))[0])
                record.append(measure(tables, state, variant, gamma, page.point[:, at], page.kernel[:, at]))
            if t == steps:
                break
            stop = next(stops)
        count = min(length - at % length, stop - t)
        _advance(tables, page.steps(at, at + count), lanes, t, add)
        t, at = t + count, at + count
    return [
        Batch(
            np.array(trajectories),
            {name: np.stack([row[name][: len(trajectories)] for row in record], axis=1) for name in record[0]},
            predictions(state, variant)[0],
        )
        for (variant, state), record in zip(lanes, records, strict=True)
    ]
