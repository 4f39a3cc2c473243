"""The Monte Carlo engine: many trajectories at once, a block of steps at a time, at O(n) a step."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from .block import Block, Solution, lay_out, settle
from .draws import Draws, Index, draw_pages
from .losses import Array
from .march import FEW_KERNELS, march
from .measure import measure, predictions
from .spread import Adder, spread
from .state import State, Tables, Variant
from .sweep import sweep

PER_DECADE = 10
BLOCK = 64  # steps at most; it divides the length of a page of draws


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


class _Method(NamedTuple):
    """How a variant takes a block. It changes the rounding, so it must not depend on who else runs."""

    solve: Callable[[Tables, Block, State, Variant, Array, Array], Solution]
    everywhere: bool  # whether the window is all the points


def _method(tables: Tables, variant: Variant, gamma: Array, shrink: Array) -> _Method | None:
    """Choose by what was measured to be fastest. None asks for the block to be halved."""
    B, m, objective = len(gamma), tables.m, variant.objective
    # A block divides by products of its shrink factors, so those must not be extreme.
    if B > 1 and shrink.min() < 0.75 and np.abs(np.log(np.abs(shrink))).sum() > 20:
        return None
    gentle = gamma.max() * (objective.loss.L + objective.nu) <= 0.04
    if gentle and B > 4 and m <= FEW_KERNELS and variant.algorithm.rule != "dual":
        return _Method(sweep, everywhere=False)
    # A lone step may have γν = 1, and then its coefficient is in range only once it has been settled.
    everywhere = B > 1 and len(tables.x) <= 96 + 8 * m
    # Long blocks pay only by spreading less often, which passes over all m·n values.
    return _Method(march, everywhere) if B <= BLOCK // 2 or (m * tables.n > 8192 and not everywhere) else None


def _advance(tables: Tables, draws: Draws, lanes: Sequence[_Lane], t: int, add: Adder) -> None:
    """Take the variants through the block that starts at step t."""
    B, groups, halved = draws.point.shape[1], defaultdict(list), []
    for lane in lanes:
        gamma = lane.variant.algorithm.steps(np.arange(t, t + B, dtype=float))
        shrink = 1 - gamma * lane.variant.objective.nu
        shrink[shrink == 0] = 1e-200  # which can be divided by, and whose square is 0 again
        if method := _method(tables, lane.variant, gamma, shrink):
            groups[method].append((lane, gamma, shrink))
        else:
            halved.append(lane)
    for (solve, everywhere), group in groups.items():
        block = lay_out(tables, draws, everywhere=everywhere)
        coefficients = [
            settle(block, state, gamma, solve(tables, block, state, variant, gamma, shrink))
            for (variant, state), gamma, shrink in group
        ]
        if not everywhere:
            spread(tables, block, [lane.state for lane, _, _ in group], coefficients, add)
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
