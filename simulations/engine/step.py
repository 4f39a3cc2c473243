"""The update. NumPy runs this file as it stands, on all the trajectories of a tile at once.

Numba compiles the same functions for one lane at a time, where each array of the tile's lanes is a plain number.
"""

import numpy as np

from ..model.weights import find_level
from .rows import add_row, choose, dot_rows, multiply_row, power, sum_kernels
from .state import Draw, Function, PerLane, Tile

SAFE_SCALE = 1e4  # a scale above this, or below its inverse, is multiplied into what is stored
TINY = 1e-300  # added to the dual norms, so that the weights are equal at W = 0


def step(tile: Tile, draw: Draw, gamma: PerLane) -> None:
    """Take step t. The numbers are those of the lines under "The step" in docs/algorithm.md."""
    iterate = tile.iterate
    for b in range(tile.batch):
        draw.coefficients[b] = slope(tile, iterate, draw, draw.points[b])  # 1
    d = tile.m if tile.dual else weight(tile, iterate, draw)  # 2
    for b in range(tile.batch):
        draw.coefficients[b] *= -gamma * d / tile.batch  # 3
    keep = 1 - gamma * tile.nu  # 4
    update(tile, iterate, draw, keep)  # 5 and 6

    tile.mass[draw.row] = np.abs(keep) * tile.mass[draw.row] + gamma * d  # only measured: the lemmas bound these
    tile.squares[draw.row] = keep**2 * tile.squares[draw.row] + gamma**2


def weight(tile: Tile, function: Function, draw: Draw) -> PerLane:
    """Return the drawn kernel's weight d_r = max(1/C_q, λ‖h_r‖^(2/(p+1))), with ‖d‖_p = 1."""
    if tile.weights_are_fixed:
        return tile.m ** (-1 / tile.p)
    level = find_level(function.powers[draw.lane], tile.floor_share, function.level[draw.lane])
    function.level[draw.lane] = level
    share = choose(level == 0, 1 / tile.m, function.powers[draw.lane, draw.kernel] / level)
    return np.maximum(power(share, 1 / tile.p), tile.floor)


def slope(tile: Tile, function: Function, draw: Draw, i: PerLane) -> PerLane:
    """Return l′(F(x_i), y_i)."""
    prediction = sum_kernels(function.f, function.factors, draw.lane, tile.m, i)
    return tile.loss_slope(prediction, tile.y[i], tile.delta)


def update(tile: Tile, function: Function, draw: Draw, keep: PerLane) -> None:
    """Multiply the drawn block, or all, by `keep`, and add a term for each drawn point with `draw.coefficients`."""
    if tile.shrinks_all:
        _shrink_others(tile, function, draw, keep)
    row = draw.row
    stored = 1 / _rescale(function, row, keep)
    for b in range(tile.batch):  # h_r += c·k_r(x_i, ·)
        c, i = stored * draw.coefficients[b], draw.points[b]
        function.norms_sq[row] += c * (2 * function.h[row, i] + c)
        function.alpha[row, i] += c
        add_row(function.h, row, c, tile.gram[draw.kernel * tile.n + i])
    for j in range(tile.features):  # f_r += c·φ(x_i)·φ(·), in the mean over the features φ = √2·cosine
        total = 0.0
        for b in range(tile.batch):
            total = total + draw.coefficients[b] * tile.cosines[draw.feature + j, draw.points[b]]
        add_row(function.f, row, 2 / tile.features * stored * total, tile.cosines[draw.feature + j])
    _refresh_power(tile, function, draw.lane, draw.kernel, row)
    _refresh_dual_weights(tile, function, draw.lane)


def blend(tile: Tile, function: Function, draw: Draw, keep: PerLane, share: PerLane, other: Function) -> None:
    """Replace a function by keep·function + share·other. It costs as much as a step for each kernel."""
    for r in range(tile.m):
        row = draw.lane * tile.m + r
        stored = share * other.scale[row] / _rescale(function, row, keep)
        add_row(function.f, row, stored, other.f[row])
        add_row(function.h, row, stored, other.h[row])
        add_row(function.alpha, row, stored, other.alpha[row])
        function.norms_sq[row] = dot_rows(function.alpha[row], function.h[row])
        _refresh_power(tile, function, draw.lane, r, row)
    _refresh_dual_weights(tile, function, draw.lane)


def _shrink_others(tile: Tile, function: Function, draw: Draw, keep: PerLane) -> None:
    keep_power = np.abs(keep) ** (2 / (1 + 1 / tile.p))
    for r in range(tile.m):
        function.scale[draw.lane * tile.m + r] *= choose(draw.kernel == r, 1.0, keep)
        function.powers[draw.lane, r] *= choose(draw.kernel == r, 1.0, keep_power)


def _rescale(function: Function, row: PerLane, keep: PerLane) -> PerLane:
    """Multiply a block by `keep`, and return its scale. That is safe to divide by, even after a step with γν = 1."""
    scale = keep * function.scale[row]
    unsafe = (np.abs(scale) < 1 / SAFE_SCALE) | (np.abs(scale) > SAFE_SCALE)
    if np.any(unsafe):
        factor = choose(unsafe, scale, 1.0)
        multiply_row(function.f, row, factor)
        multiply_row(function.h, row, factor)
        multiply_row(function.alpha, row, factor)
        function.norms_sq[row] *= factor**2
        scale = choose(unsafe, 1.0, scale)
    function.scale[row] = scale
    return scale


def _norm_sq(function: Function, row: PerLane) -> PerLane:
    return function.scale[row] ** 2 * np.abs(function.norms_sq[row])


def _refresh_power(tile: Tile, function: Function, lane: PerLane, r: PerLane, row: PerLane) -> None:
    if not (tile.weights_are_fixed or tile.dual):
        function.powers[lane, r] = _norm_sq(function, row) ** (tile.p / (tile.p + 1))


def _refresh_dual_weights(tile: Tile, function: Function, lane: PerLane) -> None:
    """Under a dual rule the blocks of F are d_r·w_r, with d_r ∝ ‖w_r‖^(2/(p−1)) and ‖d‖_p = 1."""
    if tile.dual:
        first, largest, level = lane * tile.m, TINY, 0.0
        for r in range(tile.m):
            largest = np.maximum(largest, _norm_sq(function, first + r))
        for r in range(tile.m):
            ratio = (_norm_sq(function, first + r) + TINY) / largest  # only ratios are safe to raise as p nears 1
            d = power(ratio, 1 / (tile.p - 1))
            function.factors[first + r] = d * function.scale[first + r]
            level = level + d * ratio
        size = power(level, 1 / tile.p)
        for r in range(tile.m):
            function.factors[first + r] /= size
