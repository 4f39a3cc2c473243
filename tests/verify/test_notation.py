"""Input as people write it."""

import contextlib

import pytest
from hypothesis import given, reject, settings
from hypothesis import strategies as st

from triply.simulations import InputError
from triply.verify import check_recursion
from triply.verify.recursion.reading.reader import read_recursion

PLAIN = {"assume": ["a > 0", "b > 0"], "step": "e[t+1] <= (1 - a/t)*e[t] + b/t^2", "claim": "e[t] <= e[1]"}


def read(**changes):
    return read_recursion(PLAIN | changes).system


def gaps(system):
    parts = system.statements
    return [([one.gap.expand() for one in part.conditions], part.first, part.last) for part in parts], system.sequences


@pytest.mark.parametrize(
    ("key", "written", "plain"),
    [
        ("step", r"e_{t+1} \le \left(1-\frac{a}{t}\right) e_t + \frac{b}{t^2}", PLAIN["step"]),
        ("step", r"$e_{t+1} \leq \Big(1-\frac at\Big)\,e_{t} + bt^{-2}.$", PLAIN["step"]),
        ("step", "e_{t+1} \\le \\left(1-\frac{a}{t}\right) e_t + \frac{b}{t^2}", PLAIN["step"]),  # in double quotes
        ("step", "eₜ₊₁ ≤ (1 − a/t) eₜ + b/t²", PLAIN["step"]),
        ("step", "e_(t+1) <= (1 - a/t)e_t + b/t^2 for all t >= 1", PLAIN["step"]),
        ("step", r"e_{t+1} \le 2ae_t + \sqrt[3]{b}\,e^{-at}", "e[t+1] <= 2*a*e[t] + b^(1/3)*exp(-a*t)"),
        ("step", r"e_{t+1} \le a^2e^2_t + \log^2 t", "e[t+1] <= a^2*e[t]^2 + log(t)^2"),
        ("step", "e[t+1] <= a(1 - b) e[t] + 2a^2 b + log t/t", "e[t+1] <= a*(1 - b)*e[t] + 2*a^2*b + log(t)/t"),
        ("step", r"e_{t+1} \le \frac{e_t}{a(t+1)}", "e[t+1] <= e[t]/(a*(t + 1))"),
        ("assume", "a, b > 0", ["a > 0", "b > 0"]),
        ("assume", r"a, b \in (0, 1]", ["0 < a", "0 < b", "a <= 1", "b <= 1"]),
        ("claim", "e_t <= e₁", "e[t] <= e[1]"),
        ("claim", r"e_t \le \max\{e_1, \lceil b \rceil\} \quad \forall t \ge 1", "e[t] <= max(e[1], ceil(b))"),
        ("claim", r"\frac1T \sum_{t=1}^T t e_t + a \le b", "sum(t*e[t], t = 1..T)/T + a <= b"),
        ("claim", r"\min_{1 \le t < T} e_t \le b", "min(e[i], i = 1..T - 1) <= b"),
        ("claim", r"\max_{t \in [T]} e_t \le e_T", "max(e[t], t = 1..T) <= e[T]"),
        ("claim", r"\min_{t=1,\dots,T} e_t \le b", "min(e[t], t = 1..T) <= b"),
        ("claim", r"e_t = \mathcal{O}(1/t)", "e[t] <= O(1/t)"),
        ("claim", r"\exists C > 0: e_t \le C/t", "e[t] <= C/t for some C"),
        ("claim", r"e_t \le C/t \text{ for some } C", "e[t] <= C/t for some constant C > 0, for all t"),
        ("claim", "sum(e[i], i = t..t + 2) <= b", "e[t] + e[t+1] + e[t+2] <= b"),
    ],
)
def test_spellings_of_one_thing(key, written, plain):
    assert gaps(read(**{key: written})) == gaps(read(**{key: plain}))


@pytest.mark.parametrize("changes", [{"define": {"eta[t]": "a/t"}}, {"define": {r"\eta_t": r"\frac{a}{t}"}}])
def test_a_formula_for_a_step_size_can_be_shifted(changes):
    shifted = read(step="e[t+1] <= eta[t+1]*e[t] + eta_t + eta[1]", **changes)
    assert gaps(shifted) == gaps(read(step="e[t+1] <= a/(t + 1)*e[t] + a/t + a"))


def test_names_and_the_start_are_inferred():
    system = read(step=r"\Delta_{k+1} \le a \Delta_k + b g_k", claim=r"\Delta_k \le \Delta_0")
    assert (system.sequences, system.t.name, system.earliest) == (("Delta", "g"), "k", 0)
    raised = read(sequences=["r"], step="r^{k+1} <= a r^k", claim="r^k <= a^k r^0")
    assert gaps(raised) == gaps(read(step="r[k+1] <= a*r[k]", claim="r[k] <= a^k*r[0]"))


@pytest.mark.parametrize(
    ("changes", "one", "other"),
    [
        ({"step": "e[t+1] <= e[t]/2a"}, "/(2*a)", "/(2)*a"),
        ({"step": "e[t+1] <= a/t e[t]"}, "/(t*e[t])", "/(t)*e[t]"),
        ({"step": "e[t+1] <= e[t]/a(t + 1)"}, "/(a*(t + 1))", "/(a)*(t + 1)"),
        ({"step": "e[t+1] <= a^2t*e[t]"}, "^(2*t)", "^(2)*t"),
        ({"step": "e[t+1] <= √a e[t]"}, "√(a*e[t])", "√(a)*e[t]"),
        ({"step": "e[t+1] <= log a e[t]"}, "log(a*e[t])", "log(a)*e[t]"),
        ({"step": "e_t+1 <= a e_t"}, "e[t+1]", "e[t] + 1"),
        ({"step": "e[t+1] <= eta(t)*e[t]"}, "eta[t]", "eta*(t)"),
        ({"step": "e[t+1] <= a*e[t]", "assume": "0 < a, b, c < 1"}, "share a range", "two relations"),
        ({"claim": "e[t] <= C/t"}, "for every C", "for some C"),
        ({"claim": "sum(g*e[i], i = 1..t) <= b", "define": {"g": "1/t"}}, "g[i]", "g[t]"),
        ({"step": "e[t] <= (t - 1)*e[t-1]/t", "claim": "e[t] <= 0"}, "for t >= 1", "for t >= 2"),
    ],
)
def test_what_has_two_readings_is_refused_with_both(changes, one, other):
    with pytest.raises(InputError) as refusal:
        check_recursion(PLAIN | changes, seconds=4)
    assert one in str(refusal.value) and other in str(refusal.value)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"step": r"e_{t+1} \le \int e_t"}, "int is not known"),
        ({"step": r"e_{t+1} \le \frac{e_t"}, "expected }"),
        ({"step": r"e_{t+1} \le " + r"\sqrt{" * 200}, "nesting"),
        ({"step": r"e_{t+1} \le " + r"\frac" * 300}, "nesting"),
        ({"step": r"e_{t+1} \le e_t" + r"\,+1" * 999}, "longer"),
        ({"step": "e[t+1] <= sin(a)*e[t]"}, "no function"),
        ({"step": "e[t+1] <= ae[t]"}, r"a\*e"),
        ({"step": "e[t+1] <= __import__('os')"}, "neither a name"),
        ({"step": "e[t+99] <= e[t]"}, "up to 16"),
        ({"sequence": "e", "step": "e[t+1] <= g[t]"}, "list it under sequences"),
        ({"claim": "x[t] <= 1"}, "no step or assumption"),
        ({"claim": "e[t] <= e[0]", "start": 1}, "before the first"),
        ({"claim": "sum(e[t], t = 1..inf) <= b"}, "no infinity"),
        ({"claim": "sum(e[t], t = T/2..T) <= b"}, "ceil or floor"),
        ({"claim": "sum(e[i]/(t - i + 1), i = 1..t) <= b"}, "name a horizon"),
        ({"claim": "sum(e[i], i = 1..t) <= i"}, "outside it"),
        ({"claim": r"\sum_t e_t \le b"}, "both limits"),
        ({"claim": "e[t] <= 1/(t + C) for some C"}, "should multiply"),
        ({"claim": "e[t] <= b/t for some b"}, "only the claim"),
        ({"horizon": "t"}, "two roles"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_mistake_gets_one_line(changes, cause):
    with pytest.raises(InputError, match=cause) as refusal:
        read(**changes)
    assert "\n" not in str(refusal.value)


def test_latex_in_double_quotes_gets_a_hint(triply, tmp_path):
    (tmp_path / "pasted.toml").write_text(r'step = "e_{t+1} \le e_t"')
    assert triply("recursion", "pasted.toml").refused("single quotes")


FORMS = ["({} + {})", "({} - {})", "({} {})", "({}/({}))", "({})^2", "sqrt({})", "exp({})", "ceil({})", "max({}, {})"]
FORMS += ["if(t <= {0}, {1}, a)", "sum({}, t = 1..T)", "min({}, t = 1..T + 1)", "prod({}, t = 2..T)"]
formulas = st.recursive(
    st.sampled_from(["e_t", "e[t+1]", "e_1", "a", "(b)", "(t)", "(2)", "(1/3)"]),
    lambda parts: st.builds(str.format, st.sampled_from(FORMS), parts, parts),
    max_leaves=5,
)


@settings(max_examples=3 * settings().max_examples)
@given(formulas)
def test_what_is_shown_as_read_is_read_again_as_the_same(source):
    try:
        (claim,) = read(horizon="T", claim=f"{source} <= b").claim.conditions
    except InputError:
        reject()
    (again,) = read(horizon="T", claim=str(claim)).claim.conditions
    assert str(again) == str(claim) or str(again.gap.expand()) == str(claim.gap.expand())


PIECES = [*"etaT1+-/^_()[]{},=\\ ", "<=", "..", "e_t", "sum(", r"\sum_", r"\frac", r"\left(", "for some ", "O(", "ₜ"]


@settings(max_examples=5 * settings().max_examples)
@given(st.sampled_from(["step", "claim", "assume"]), st.lists(st.sampled_from(PIECES), max_size=14).map("".join))
def test_any_text_is_read_or_refused(key, source):
    with contextlib.suppress(InputError):
        assert read(**{key: f"e_t <= {source}"}).sequences
