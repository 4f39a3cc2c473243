"""Each operation of `rows.py` against its compiled loop, which takes one lane."""

import numba
import numpy as np
import pytest

from triply.simulations.engine import fused, rows
from triply.simulations.model import losses
from triply.simulations.model.weights import find_level

LANES = np.arange(5)
REALS = [(np.float32, 3e-6), (np.float64, 1e-14)]


def compiled(operation):
    return numba.njit(lambda *arguments: operation(*arguments), error_model="numpy")


def normal(*shape, real=np.float64):
    return np.random.default_rng(shape).normal(size=shape).astype(real)


@pytest.mark.parametrize(("real", "tolerance"), REALS)
def test_changing_rows(real, tolerance):
    table, values, factors, chosen = normal(9, 83, real=real), normal(5, 83, real=real), normal(5), 8 - 2 * LANES
    expected, add, multiply = table.copy(), compiled(rows.add_row), compiled(rows.multiply_row)
    rows.add_row(expected, chosen, factors, values)
    rows.multiply_row(expected, chosen, factors)
    for lane in LANES:
        add(table, chosen[lane], factors[lane], values[lane])
        multiply(table, chosen[lane], factors[lane])
    np.testing.assert_allclose(table, expected, atol=tolerance)
    assert np.array_equal(table[1::2], normal(9, 83, real=real)[1::2])


def test_sums():
    dot, total = compiled(rows.dot_rows), compiled(rows.sum_kernels)
    left, padded = normal(5, 70), normal(5, 80, real=np.float32)
    np.testing.assert_allclose(list(map(dot, left, padded)), rows.dot_rows(left, padded), rtol=1e-12)
    for m in (1, 3, 4, 7, 64):
        table, scale, points = normal(5 * m, 16, real=np.float32), normal(5 * m), 3 * LANES
        found = [total(table, scale, lane, m, points[lane]) for lane in LANES]
        np.testing.assert_allclose(found, rows.sum_kernels(table, scale, LANES, m, points), rtol=1e-12)


@pytest.mark.parametrize(("real", "tolerance"), REALS)
def test_cosines(real, tolerance):
    fill = compiled(rows.fill_cosines)
    for dimensions, points in ((2, 16), (2, 4000), (10, 48), (26, 2100)):
        columns, phases = normal(dimensions, points, real=real), normal(5, 3, real=real) / 4
        frequencies = normal(5, 3, dimensions, real=real) / (2 * dimensions)
        expected, table = np.zeros((20, points)), np.zeros((20, points), real)
        rows.fill_cosines(expected, 4 * LANES, *(a.astype(float) for a in (frequencies, phases, columns)))
        for lane in LANES:
            fill(table, 4 * lane, frequencies[lane], phases[lane], columns)
        np.testing.assert_allclose(table, expected, rtol=0, atol=tolerance)


def test_the_level_is_the_same_from_any_start():
    find = compiled(find_level)
    for m, share in ((2, 0.2), (9, 0.1), (70, 0.01), (70, 0.0)):
        powers = normal(5, m) ** 4
        level = find_level(powers, share, np.zeros(5))
        np.testing.assert_allclose(np.maximum(powers, share * level[:, None]).sum(axis=1), level, rtol=1e-13)
        for start in (0.0, 1.0, 1e30):
            np.testing.assert_allclose([find(row, share, start) for row in powers], level, rtol=1e-13)


def test_functions_of_numbers():
    z = np.append(np.outer([1, -1], np.geomspace(1e-300, 1e300, 2001)), [0, np.inf, -np.inf, np.nan, 0.00999, 0.01])
    np.testing.assert_allclose(list(map(compiled(losses.tanh), z)), np.tanh(z), rtol=3e-14)
    power, choose = compiled(rows.power), compiled(rows.choose)
    for exponent in (0.5, 0.3, 0.0):
        np.testing.assert_allclose([power(abs(x), exponent) for x in z], rows.power(abs(z), exponent), rtol=1e-14)
    assert [choose(x > 0, 1.0, 2.0) for x in z] == rows.choose(z > 0, 1, 2).tolist()


def test_random_numbers_are_identical():
    filled = []
    for fill in (rows.fill_random, numba.njit(fused.fill_random)):
        filled.append(np.empty((2, 3, 10**5)))
        with pytest.warns() if fill is not rows.fill_random else np.errstate():  # of lists, which Numba may drop
            fill([np.random.Generator(np.random.SFC64(k)) for k in range(3)], *filled[-1])
    assert np.array_equal(*filled)
