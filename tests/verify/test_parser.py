import contextlib
from fractions import Fraction

import pytest
import sympy as sp
from hypothesis import given, reject, settings
from hypothesis import strategies as st

from triply.simulations import InputError
from triply.verify.algebra.formulas import evaluate, symbol
from triply.verify.algebra.parser import parse_conditions, parse_formula
from triply.verify.algebra.printing import text


@pytest.mark.parametrize(
    ("pasted", "plain"),
    [
        ("θ²·ν ÷ 2 − √t", "theta^2*nu/2 - sqrt(t)"),
        ("t⁻¹ × λ", "lambda/t"),
        ("  a\u00a0**\t{1/2} ", "sqrt(a)"),
        ("-2^2 + 2^-1 + 2^3^2", "508.5"),
        ("|x| + MAX(1, 2)", "abs(x) + 2"),
        ("1e-1 + .2", "3/10"),
        ("√(x + 1)/t", "(x + 1)^(1/2)/t"),
        ("ϕ + φ + µ", "2*phi + mu"),
    ],
)
def test_text_as_people_paste_it(pasted, plain):
    assert parse_formula(pasted).expression == parse_formula(plain).expression


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("a + * b", "column 5"),
        ("2 a", "column 3.*write \\*"),
        ("(a + b", "column 7.*'\\)'"),
        ("__import__('os').system('true')", "column 11"),
        ("9^9^9^9", "exponent"),
        ("((((x + 1)^60)^60)^60)^60", "limit"),
        ("1e999999999", "exponent"),
        ("(" * 500 + "x" + ")" * 500, "nesting"),
        ("-" * 500 + "x", "nesting"),
        ("x + " * 9999, "longer"),
        ("1/(2 - 2)", "undefined"),
        ("sqrt(-1)", "undefined"),
    ],
    ids=lambda value: value[:24],
)
def test_bad_text_is_refused_at_its_column(source, message):
    with pytest.raises(InputError, match=message):
        parse_formula(source)


PIECES = [*"xt0129.+-*/^()[]{},|<=>√²⁻θ− e", "max(", "sqrt(", "log(", "exp(", "abs(", "**", "lambda", "1/2", "64"]
PIECES += ["if(", "ceil(", "sum(", "..", "∈", "⌈", "⌉"]


@settings(max_examples=10 * settings().max_examples)
@given(st.text(max_size=20) | st.lists(st.sampled_from(PIECES), max_size=16).map("".join))
def test_any_text_parses_or_is_refused(source):
    for parse in (parse_formula, parse_conditions):
        with contextlib.suppress(InputError):
            assert parse(source)


OPERATIONS = {
    "({} + {})": Fraction.__add__,
    "({} − {})": Fraction.__sub__,
    "{} × {}": Fraction.__mul__,
    "max({}, {})": max,
}
X = Fraction(-7, 3)
trees = st.recursive(
    st.sampled_from(
        [("x", X), ("0.1", Fraction(1, 10)), ("3", Fraction(3)), ("x²", X * X), ("|x|", -X), ("x⁻¹", 1 / X)]
    ),
    lambda parts: st.builds(
        lambda form, a, b: (form.format(a[0], b[0]), OPERATIONS[form](a[1], b[1])),
        st.sampled_from(list(OPERATIONS)),
        parts,
        parts,
    ),
    max_leaves=8,
)


@given(trees)
def test_an_expression_has_its_exact_value_and_prints_back(tree):
    expression = parse_formula(tree[0]).expression
    for form in (expression, parse_formula(text(expression)).expression):
        assert evaluate(form, {symbol("x"): X}) == tree[1]


FORMS = ["({} + {})", "({} - {})", "({}*{})", "({}/{})", "({})^({})", "(-{})", "sqrt({})", "abs({})", "log({})"]
FORMS += [
    "exp({})",
    "max({}, {})",
    "min({}, {})",
    "ceil({})",
    "floor({})",
    "if(x <= {0}, {1}, C)",
    "if({0} < 1, 2, {1})",
]
formulas = st.recursive(
    st.sampled_from(["x", "C", "alpha", "E", "lambda", "ν′", "1", "2", "(2/3)", "(-1/2)"]),
    lambda parts: st.builds(str.format, st.sampled_from(FORMS), parts, parts),
    max_leaves=6,
)


@settings(max_examples=10 * settings().max_examples)
@given(formulas)
def test_every_printed_formula_parses_back_to_itself(source):
    try:
        expression = parse_formula(source).expression
    except InputError:
        reject()
    again = parse_formula(text(expression)).expression
    assert again == expression or sp.expand(again - expression) == 0  # sympy multiplies 2*(x + 1) out as it reads
