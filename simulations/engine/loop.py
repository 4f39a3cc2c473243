"""The Monte Carlo engine: many trajectories at once, a block of steps at a time, at O(n) a step."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from triply.common.arrays import Array, Index

from .draws import Draws, draw_pages
from .fixed_point import MAX_SWEPT_KERNELS, sweep
from .march import march
from .measure import measure, predictions
from .spread import Adder, spread
from .state import State, Tables, Variant
from .window import Block, Solution, lay_out, settle

PER_DECADE = 10
BLOCK = 64  # steps at most; it divides the length of a page of draws
GENTLE = 0.04  # the γ(L + ν) below which a few sweeps solve a block
Solver = Callable[[Tables, Block, State, Variant, Array, Array], Solution]


class Batch(NamedTuple):
    """What one variant's trajectories recorded."""

    trajectories: Index
    paths: dict[str, Array]  # [trajectories, checkpoints], and a last axis of m for the weights
    fitted: Array  # the first trajectory's last F_t at every point


def checkpoints(steps: int) -> Index:
    """Return the reported t: a fixed logarithmic grid, and `steps`."""
    grid = np.rint(10 ** (np.arange(13 * PER_DECADE) / PER_DECADE)).astype(np.intp)
    return np.unique(np.append(grid[grid < steps], steps))


class _Lane(NamedTuple):
    variant: Variant
    state: State


def _sees_everywhere(tables: Tables) -> bool:
    """Whether a block's window is all the points. That pays while they are few, the more so with many kernels."""
    return len(tables.x) <= 96 + 8 * tables.m


def _solver(tables: Tables, variant: Variant, gamma: Array, shrink: Array) -> Solver | None:
    """Choose how to take a block, or None to halve it. That changes the rounding, so it ignores who else runs."""
    B, objective = len(gamma), variant.objective
    stiffness = max(gamma.tolist()) * (objective.loss.L + objective.nu)  # how much one step can change the next
    sweeps = B > 4 and tables.m <= MAX_SWEPT_KERNELS and variant.algorithm.rule != "dual"
    # A long block costs B² within it. That pays if one sweep will do, or if it saves passes over many values.
    large = tables.m * tables.n > 8192 and not _sees_everywhere(tables)
    if B > BLOCK // 2 and not (large or (sweeps and stiffness <= GENTLE / 4)):
        return None
    if sweeps and stiffness <= GENTLE:
        return sweep
    # A block divides by products of its shrink factors, so those must not be extreme.
    return None if B > 1 and np.abs(np.log(np.abs(shrink))).sum() > 20 else march


def _advance(tables: Tables, draws: Draws, lanes: Sequence[_Lane], t: int, add: Adder) -> None:
    """Take the variants through the block that starts at step t."""
    B, whole, halved = draws.point.shape[1], [], []
    for lane in lanes:
        gamma = lane.variant.algorithm.steps(np.arange(t, t + B, dtype=float))
        shrink = 1 - gamma * lane.variant.objective.nu
        shrink[shrink == 0] = 1e-200  # which can be divided by, and whose square is 0 again
        if solve := _solver(tables, lane.variant, gamma, shrink):
            whole.append((lane, solve, gamma, shrink))
        else:
            halved.append(lane)
    if whole:
        # A lone step may have γν = 1, and then its stored coefficient is in range only once it has been settled.
        block = lay_out(tables, draws, everywhere=B > 1 and _sees_everywhere(tables))
        coefficients = [
            settle(block, state, gamma, solve(tables, block, state, variant, gamma, shrink))
            for (variant, state), solve, gamma, shrink in whole
        ]
        if not block.everywhere:
            spread(tables, block, [lane.state for lane, *_ in whole], coefficients, add)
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
    np.setbufsize(1024)  # until `errstate` ends: the buffers of a broadcast then stay in the first-level cache
    # NumPy sums a lone column in another order than several, so a lone trajectory runs twice.
    numbers = list(trajectories) * (2 if len(trajectories) == 1 else 1)
    add = Adder()
    lanes = [_Lane(variant, State.zero(tables, len(numbers))) for variant in variants]
    records: list[list[dict[str, Array]]] = [[] for _ in variants]
    pages, stops = draw_pages(tables, seed, numbers), iter(checkpoints(steps).tolist())
    t, stop, page, at = 1, next(stops), next(pages), 0
    while True:
        if at == page.point.shape[1]:
            page, at = next(pages), 0
            report(t)
            for lane in lanes:
                lane.state.total = None  # summed afresh, against drift
        if t == stop:
            for (variant, state), record in zip(lanes, records, strict=True):
                gamma = float(variant.algorithm.steps(np.array([float(t)]))[0])
                record.append(measure(tables, state, variant, gamma, page.point[:, at], page.kernel[:, at]))
            if t == steps:
                break
            stop = next(stops)
        count = min(BLOCK - at % BLOCK, stop - t)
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
