"""The Monte Carlo engine: it takes a tile through its steps, at O(n) each, and measures it at the checkpoints."""

from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError
from typing import Any, NamedTuple

import numpy as np

from triply.common.arrays import Array, Index

from ..theory.solved import Variant
from .draws import Page, draw_pages
from .measure import Snapshots, measure, survey
from .rows import each, fill_cosines, prefetch
from .state import Draw, PerLane, Tables, Tile


class Job(NamedTuple):
    tables: Tables
    variants: Sequence[Variant]  # they differ in their steps γ alone, and so share their draws and features
    checkpoints: Index  # the t at which they are measured
    seed: int


class Core(NamedTuple):
    """A rule's step with a loss's slope, compiled or as they stand."""

    advance: Callable
    fill_random: Callable
    slope: Any
    delta: float


class Records(NamedTuple):
    """What one variant's trajectories recorded."""

    trajectories: Index
    paths: dict[str, Array]  # [trajectories, checkpoints], and a last axis of m for the weights
    fitted: Array  # the first trajectory's last F_t at every point


def look_ahead(tile: Tile, page: Page, trajectory: PerLane, lane: PerLane, k: int) -> None:
    """Have what a later step needs from memory fetched in the meantime."""
    if k < page.kernel.shape[1]:
        r, i = page.kernel[trajectory, k], page.points[0, trajectory, k]
        prefetch(tile.gram, r * tile.n + i, 0, tile.n * (lane == trajectory))  # the later variants find it loaded
        prefetch(tile.iterate.alpha, lane * tile.m + r, i, 1)


def advancing(step: Callable[[Tile, Draw, PerLane], None]) -> Callable:
    def advance(tile: Tile, page: Page, t: int, gamma: Array, marks: Index, kept: Snapshots, stop: Array) -> None:
        """Take a page's steps from t. `gamma` has a row for each variant, and `marks` numbers the checkpoints."""
        (variants, steps), trajectories = gamma.shape, len(page.kernel)
        slots, checkpoints = len(tile.cosines) // trajectories, len(kept.F) // (variants * trajectories)
        for trajectory in each(trajectories):
            coefficients = tile.coefficients[:, trajectory]
            for start in range(0, steps, slots // tile.features):
                if stop[0]:
                    return
                drawn = slice(start * tile.features, start * tile.features + slots)
                frequencies, phases = page.frequencies[trajectory, drawn], page.phases[trajectory, drawn]
                fill_cosines(tile.cosines, trajectory * slots, frequencies, phases, tile.columns)
                for variant in range(variants):
                    lane = np.uint32(variant * trajectories + trajectory)
                    for k in range(start, min(start + slots // tile.features, steps)):
                        look_ahead(tile, page, trajectory, lane, k + 2)
                        r, points = page.kernel[trajectory, k], page.points[:, trajectory, k]
                        feature = np.uint32(trajectory * slots + (k - start) * tile.features)
                        draw = Draw(t + k, lane, r, np.uint32(lane * tile.m + r), points, coefficients, feature)
                        if marks[k] >= 0:
                            survey(tile, draw, gamma[variant, k], kept, lane * checkpoints + marks[k])
                        step(tile, draw, gamma[variant, k])

    return advance


@np.errstate(over="ignore", invalid="ignore", divide="ignore")  # an overflow stays in its trajectory, and is reported
def run_tile(core: Core, job: Job, trajectories: Sequence[int], stop: Array, report: Callable) -> list[Records]:
    """Run the numbered trajectories of each variant, and `report` the steps taken. Setting `stop[0]` cancels it."""
    tile = Tile.start(job.tables, job.variants, len(trajectories), core.slope, core.delta)
    first, t, last = job.variants[0], 1, int(job.checkpoints[-1])
    kept = Snapshots.blank(tile, first, len(job.checkpoints))
    for page in draw_pages(job.tables, first.algorithm, job.seed, trajectories, core.fill_random):
        times = np.arange(t, min(t + page.kernel.shape[1], last + 1))
        gamma = np.array([variant.algorithm.steps(times.astype(float)) for variant in job.variants])
        following = job.checkpoints.searchsorted(times)
        core.advance(tile, page, t, gamma, np.where(job.checkpoints[following] == times, following, -1), kept, stop)
        if stop[0]:
            raise CancelledError
        report(times[-1])
        if (t := t + len(times)) > last:
            break
    shape = (len(job.variants), len(trajectories), len(job.checkpoints))
    paths = {name: rows.reshape(*shape, *rows.shape[1:]) for name, rows in measure(tile, first, kept).items()}
    fitted = kept.F.reshape(*shape, -1)[:, 0, -1, : len(tile.y)].astype(float)
    return [Records(np.array(trajectories), {name: paths[name][v] for name in paths}, F) for v, F in enumerate(fitted)]
