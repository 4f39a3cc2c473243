"""The operations of `rows.py`, and the weights' level, as loops over one lane. The compiler vectorises them."""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, overload
from numpy.polynomial import Chebyshev, Polynomial

from triply.common.arrays import Array

from ..model import losses, weights
from . import rows
from .state import FIRST_DIMENSIONS, LINE, MORE_DIMENSIONS

# Nothing here allocates, so nothing counts references (`_nrt`). No flag lets an overflow go unnoticed.
PLAIN = {"error_model": "numpy", "_nrt": False, "forceinline": True, "no_cfunc_wrapper": True}
FUSED = PLAIN | {"fastmath": {"contract"}}
REORDERED = PLAIN | {"fastmath": {"contract", "reassoc"}}
STRETCH = 1024  # points whose inputs stay in the first-level cache, a group of dimensions at a time
PREFETCHED_BYTES = 2048  # of a row; the processor foresees the rest
unsigned = np.uintp  # an index that cannot be negative needs no check, which would keep a loop from being vectorised


def _loop_for(operation: Callable, options: dict[str, Any] = FUSED) -> Callable[[Callable], Any]:
    """Return a decorator that makes a function the compiled form of an operation."""
    return lambda loop: overload(operation, jit_options=options, strict=False)(lambda *types: loop)


_loop_for(rows.each)(lambda count: range(count))
_loop_for(rows.choose)(lambda condition, chosen, otherwise: chosen if condition else otherwise)
_loop_for(rows.power)(lambda x, exponent: np.sqrt(x) if exponent == 0.5 else x if exponent == 1 else x**exponent)


@intrinsic
def _prefetch_address(typing_context: Any, address: types.Integer) -> tuple[Any, Callable]:
    def generate(context: Any, builder: ir.IRBuilder, signature: Any, arguments: list[ir.Value]) -> None:
        for_reading, into_every_cache, as_data = (ir.IntType(32)(option) for option in (0, 3, 1))
        operands = [builder.inttoptr(arguments[0], cgutils.voidptr_t), for_reading, into_every_cache, as_data]
        kind = ir.FunctionType(ir.VoidType(), [operand.type for operand in operands])
        builder.call(cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0"), operands)

    return types.void(address), generate


@_loop_for(rows.prefetch)
def prefetch(table: Array, row: int, column: int, count: int) -> None:
    start = table[row].ctypes.data + unsigned(column * table.itemsize)
    for offset in range(0, min(count * table.itemsize, PREFETCHED_BYTES), LINE):
        _prefetch_address(start + unsigned(offset))


@_loop_for(rows.add_row)
def add_row(table: Array, row: int, factor: float, values: Array) -> None:
    target, rounded = table[row], table.dtype.type(factor)
    for j in range(len(target)):
        target[j] += rounded * values[j]


@_loop_for(rows.multiply_row)
def multiply_row(table: Array, row: int, factor: float) -> None:
    for j in range(table.shape[1]):
        table[row, j] *= factor


@_loop_for(rows.dot_rows, REORDERED)
def dot_rows(left: Array, right: Array) -> float:
    total = 0.0
    for j in range(len(left)):
        total += left[j] * right[j]
    return total


@_loop_for(rows.sum_kernels)
def sum_kernels(table: Array, scale: Array, lane: int, m: int, point: int) -> float:
    first, total = lane * m, 0.0
    for row in range(first, first + m % 4):
        total += scale[unsigned(row)] * table[unsigned(row), point]
    for start in range(first + m % 4, first + m, 4):  # the parts need not wait for each other
        part = 0.0
        for k in range(4):
            part += scale[unsigned(start + k)] * table[unsigned(start + k), point]
        total += part
    return total


@_loop_for(weights.find_level, REORDERED)
def find_level(powers: Array, share: float, level: float) -> float:
    for _ in range(len(powers) + 2):
        edge, free, floored = share * level, 0.0, 0
        for r in range(len(powers)):
            free += 0.0 if powers[r] <= edge else powers[r]
            floored += powers[r] <= edge
        better = free / (1 - share * floored)
        if better == level or np.isnan(better):
            break
        level = better
    return level


@_loop_for(losses.tanh)
def tanh(z: float) -> float:
    """Within 10⁻¹⁴ of it, in half the time that the C library takes."""
    if abs(z) < 0.01:
        return z * (1 - z**2 * (1 / 3 - z**2 * (2 / 15 - z**2 * (17 / 315))))
    return 1 - 2 / (np.exp(2 * z) + 1)


def _cosine_of_turns(turns: float) -> float:
    return np.cos(2 * np.pi * turns)


@overload(_cosine_of_turns, jit_options=FUSED, strict=False)
def _polynomial_cosine(turns: types.Float) -> Callable:
    """It is sin 2πs for an s within ±1/4: by a polynomial, within 2·10⁻⁶ in single precision and 10⁻¹⁴ in double."""
    real, degree = (np.float32, 3) if turns == types.float32 else (np.float64, 7)
    fit = Chebyshev.interpolate(lambda square: 2 * np.pi * np.sinc(2 * np.sqrt(square)), degree, [0, 1 / 16])
    coefficients = tuple(map(real, fit.convert(kind=Polynomial).coef[::-1]))

    def polynomial(turns: float) -> float:
        s, value = real(0.25) - abs(turns - np.rint(turns)), coefficients[0]
        for coefficient in coefficients[1:]:
            value = value * (s * s) + coefficient
        return value * s

    return polynomial


@_loop_for(rows.fill_cosines, FUSED | {"forceinline": False})
def fill_cosines(table: Array, first: int, frequencies: Array, phases: Array, columns: Array) -> None:
    (dimensions, points), out = columns.shape, table[first:]
    is_wide = dimensions > FIRST_DIMENSIONS
    for start in range(0, points if is_wide else 0, STRETCH):
        stretch = range(unsigned(start), unsigned(min(start + STRETCH, points)))
        for group in range(FIRST_DIMENSIONS, dimensions, MORE_DIMENSIONS):
            for k in range(len(phases)):
                for j in stretch:
                    turns = phases[k] if group == FIRST_DIMENSIONS else out[k, j]
                    for c in range(MORE_DIMENSIONS):
                        turns += frequencies[k, unsigned(group + c)] * columns[unsigned(group + c), j]
                    out[k, j] = turns
    for k in range(len(phases)):
        phase, first_frequency, second_frequency = phases[k], frequencies[k, 0], frequencies[k, 1]
        for j in range(points):
            turns = out[k, j] if is_wide else phase
            out[k, j] = _cosine_of_turns(turns + first_frequency * columns[0, j] + second_frequency * columns[1, j])


def fill_random(generators: list[np.random.Generator], uniform: Array, normal: Array) -> None:
    """Numba's generators give NumPy's numbers, in a third of the time."""
    for k, rng in enumerate(generators):
        for j in range(uniform.shape[1]):
            uniform[k, j] = rng.random()
        for j in range(normal.shape[1]):
            normal[k, j] = rng.standard_normal()
