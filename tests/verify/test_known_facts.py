"""Every fact that the solver may be told is true of the real values."""

import itertools
from fractions import Fraction

import sympy as sp
from hypothesis import given, reject
from hypothesis import strategies as st

from triply.verify.algebra import exact, known_facts
from triply.verify.algebra.formulas import at_most, evaluate, symbol
from triply.verify.algebra.kernel import Kernel
from triply.verify.algebra.known_facts import Fact, Point, Power, Unknowns
from triply.verify.algebra.parser import parse_conditions, parse_formula

BASES = ["x", "y", "x*y", "x/y", "1 - x", "x^2", "2", "(x + 1)/x"]
EXPONENTS = ["s", "n", "n + 1", "-n - 1", "s - 1", "2*s + 1/2", "s*n", "-s/3", "n/2 + s", "1/20", "1/s", "-1/s"]
GRID = [Fraction(value) for value in ("-2", "-1", "-1/2", "0", "1/3", "1", "3/2", "4")]


def parsed(choices):
    return st.sampled_from(choices).map(lambda source: parse_formula(source).expression)


def is_false(fact, values):
    return all(one.holds(values) for one in fact.premises) and fact.conclusion.negated().holds(values)


def true_value(base, exponent, values):
    """Where a power is undefined, an unknown of the solver's own may be 0."""
    try:
        return exact.power(evaluate(base, values), evaluate(exponent, values))
    except exact.Undefined:
        return None


@given(
    st.lists(st.tuples(parsed(BASES), parsed(EXPONENTS)), min_size=1, max_size=3),
    st.lists(parsed(EXPONENTS), max_size=2),
    st.lists(parsed(BASES), max_size=2),
    st.lists(st.sampled_from(GRID), min_size=3, max_size=3),
    st.integers(-2, 3),
)
def test_the_facts_hold(powers, exponents, arguments, numbers, n):
    values = dict(zip(map(symbol, "xysn"), [*numbers, Fraction(n)], strict=True))
    names = itertools.count()
    unknowns = Unknowns(lambda: symbol(f"u{next(names)}"))
    if any(true_value(*power, values) is None for power in (*powers, *((sp.E, one) for one in exponents))):
        reject()
    facts = []
    for base, exponent in dict.fromkeys(powers):
        earlier = list(unknowns.powers)
        facts += known_facts.shifts(Power(base, exponent, unknowns.power(base, exponent)), earlier)
    for exponent in exponents:
        unknowns.power(sp.E, exponent)
    for argument in arguments:
        if true_value(argument, -sp.S.Half, values) is not None:
            unknowns.logarithms.append(point := Point(unknowns.fresh(), argument))
            values[point.x] = exact.log(evaluate(argument, values))
            facts += known_facts.of_logarithm(point)
    facts += [fact for stage in unknowns.stages() for fact in stage]
    values |= {y: exact.exp(evaluate(x, values)) for x, y in unknowns.exponentials}
    values |= {value: true_value(base, exponent, values) or Fraction(0) for base, exponent, value in unknowns.powers}
    assert facts and not [fact for fact in facts if is_false(fact, values)]


def test_a_false_fact_would_be_seen():
    x = symbol("x")
    assert is_false(Fact("", (at_most(0, x),), at_most(x, x**2)), {x: Fraction(1, 2)})


@given(
    st.sampled_from(["({0})^({1})", "exp({1})", "log({0})", "ceil({0})", "floor({1})", "if({0} < 1, {1}, 1/({0}))"]),
    st.sampled_from(["({0})^({1})", "exp({1})", "log({0})", "{0}", "1 + ({1})*({0} - 1)"]),
    st.lists(st.tuples(st.sampled_from(BASES), st.sampled_from(EXPONENTS)), min_size=2, max_size=2),
)
def test_what_the_kernel_proves_of_them_holds_on_a_grid(left, right, parts):
    hypotheses = tuple(parse_conditions("0 < x < 1, y >= 1, s >= 0, n >= 0"))
    (goal,) = parse_conditions(f"{left.format(*parts[0])} <= {right.format(*parts[1])}")
    if Kernel(patience=0.2).implies(hypotheses, goal, {symbol("n"): 0}):
        for numbers in itertools.product(("1/9", "2/3"), (1, 7), (0, "1/2", 3), (0, 1, 4)):
            values = dict(zip(map(symbol, "xysn"), map(Fraction, numbers), strict=True))
            assert all(need.holds(values) for need in goal.domain) and not goal.negated().holds(values)
