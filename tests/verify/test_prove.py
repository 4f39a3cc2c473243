"""Proof files: their verdicts, their mistakes and their output."""

import shutil
import subprocess
import tomllib

import pytest
from support import ROOT, strict_json

from triply.simulations import InputError
from triply.verify import assert_proved, prove

FOLDER = ROOT / "examples" / "proofs"
LINES = tomllib.loads((ROOT / "tests" / "data" / "lines.toml").read_text("utf-8"))


def example(name, old="", new=""):
    text = (FOLDER / f"{name}.toml").read_text("utf-8")
    assert old in text
    return tomllib.loads(text.replace(old, new, 1))


def one_line(name):
    file = {key: value for key, value in LINES[name].items() if key not in ("expect", "claim")}
    return prove(file | {"steps": [{"id": "line", "claim": LINES[name]["claim"]}]})


@pytest.mark.parametrize("path", sorted(FOLDER.glob("*.toml")), ids=lambda path: path.stem)
def test_each_example_is_a_whole_theorem(path):
    result = assert_proved(path)
    assert result["theorem"].verdict == "proved" and result.unused == ()


@pytest.mark.parametrize("path", sorted((ROOT / "tests" / "data" / "theorems").iterdir()), ids=lambda path: path.stem)
def test_further_theorems(path):
    assert assert_proved(path)["theorem"].follows


@pytest.mark.parametrize("name", LINES)
def test_lines(name):
    result = one_line(name)
    (step,) = result.as_dict()["steps"]
    assert step["verdict"] == LINES[name]["expect"] and step["follows"] == (step["verdict"] == "proved")
    assert step["certificate" if step["follows"] else "witness"] and "line" in result._repr_html_()


@pytest.mark.parametrize(
    ("name", "old", "new", "first_error"),
    [
        ("gradient_descent", "gamma <= 1/L", "gamma <= 2/L", "progress"),
        ("gradient_descent", 'convex = "0", ', "", "progress"),
        ("gradient_descent_tight", "max(", "min(", "contract"),
        ("gradient_descent_tight", ", (1 - gamma*L)^2", "", "contract"),
        ("nesterov", "(t + 1)/(2*L)", "(t + 2)/L", "potential"),
        ("nesterov", "2/(t + 2)", "1/(t + 2)", "potential"),
        ("proximal_gradient", "gamma <= 1/L", "gamma <= 2/L", "progress"),
        ("proximal_gradient", "grad(h, x1)", "grad(h, x)", "descent"),
        ("sgd_strongly_convex", "t0 >= 2*L/mu", "t0 >= 0", "contract"),
        ("sgd_strongly_convex", "E(g) = grad(f, x)", "mu > 0", "expand"),
        ("sgd_averaged", "E(norm(g)^2) <= G^2", "E(norm(g)) <= G", "progress"),
        ("sgd_averaged", "(t*xbar + x)/(t + 1)", "(xbar + x)/2", "jensen"),
        ("sgd_nonconvex", "T >= c^2*L^2", "T >= c*L", "descent"),
        ("sgd_nonconvex", "sigma^2/2", "sigma^2/4", "descent"),
        ("sgd_polyak_lojasiewicz", "gamma <= 1/L", "gamma <= 2/L", "descent"),
        ("sgd_polyak_lojasiewicz", ">= 2*mu", ">= mu", "contract"),
        ("error_feedback", "2/alpha*L", "1/(2*alpha)*L", "error"),
        ("error_feedback", "(1 - alpha/2)", "(1 - alpha)", "error"),
        ("sgd_regularised", "norm(g) <= M", "E(norm(g)^2) <= M^2", "direction"),
        ("sgd_regularised", "1 - 2*gamma*nu", "1 - 3*gamma*nu", "contract"),
    ],
)
def test_near_misses_are_refuted(name, old, new, first_error):
    result = prove(example(name, old, new))
    assert (result.verdict, result.first_error, result["theorem"].verdict) == ("refuted", first_error, "undecided")
    assert result[first_error].witness and "so it fails" in str(result)


@pytest.mark.parametrize(
    ("name", "dimension", "outcomes"),
    [
        ("only_on_a_line", 2, 1),
        ("only_in_the_plane", 3, 1),
        ("jensen_reversed", 1, 2),
        ("random_step_pulled_out", 1, 2),
    ],
)
def test_a_counterexample_is_as_small_as_can_be(name, dimension, outcomes):
    witness = one_line(name).as_dict()["steps"][0]["witness"]
    assert (witness["dimension"], len(witness["outcomes"])) == (dimension, outcomes)
    tables = [witness["values"], *(one["values"] for one in witness["outcomes"])]
    entries = [
        entry
        for table in tables
        for value in table.values()
        for entry in ([value] if isinstance(value, str) else value)
    ]
    assert max(map(len, entries)) <= 4


def test_a_certificate_names_its_facts():
    assert prove(FOLDER / "gradient_descent.toml").as_dict()["steps"][1]["certificate"] == [
        "= 2*gamma × convexity of f, from x to xs",
        "+ 2*gamma × smoothness of f, from x to x1",
        "+ gamma^2*(1 - L*gamma) × the square norm(grad(f, x))^2",
    ]


def test_the_first_error_is_told_from_those_that_inherit_it():
    steps = [
        {"id": "fine", "claim": "0 <= norm(x)^2"},
        {"id": "slip", "claim": "norm(x + y)^2 <= norm(x)^2 + norm(y)^2"},
        {"id": "heir", "claim": "norm(x + y)^2 <= 2", "by": ["slip", "small"]},
        {"id": "lucky", "claim": "norm(x + y)^2 <= 4", "by": ["heir"]},
        {"id": "miscited", "claim": "norm(x)^2 <= 1", "by": ["fine"]},
        {"id": "another", "claim": "norm(x)^2 <= 1/2", "by": ["heir"]},
    ]
    result = prove({"vectors": ["x", "y"], "assume": {"small": "norm(x) <= 1, norm(y) <= 1"}, "steps": steps})
    assert [(step.verdict, step.follows) for step in result.steps] == [
        ("proved", True),
        ("refuted", False),
        ("refuted", True),
        ("proved", True),
        ("proved", False),
        ("refuted", False),
    ]
    assert result.first_error == "slip" and "only inherit a failure: heir." in str(result)


def test_assumptions_that_no_step_needed_are_listed():
    file = example("sgd_strongly_convex")
    file["assume"] |= {"bounded": "norm(x) <= D", "small": "mu <= 100", "quiet": "E(norm(g)) <= G"}
    assert prove(file).unused == ("bounded", "small", "quiet")


NOISY = {
    "vectors": ["x", "n"],
    "random": ["n"],
    "assume": {"noise": "E(n) = 0, E(norm(n)^2) <= s^2", "sizes": "s >= 0, b >= 0"},
    "sequences": {"r": {"now": "norm(x)^2", "next": "norm(x1)^2"}},
}


def theorem_from(update, step, claim, **changes):
    file = NOISY | {"define": {"x1": update}, "steps": [{"id": "step", "claim": f"E(norm(x1)^2) <= {step}"}]}
    result = prove(file | {"theorem": {"from": ["step"], "claim": claim, "assume": "r[1] <= 1"}} | changes, seconds=6)
    assert result["step"].verdict == "proved"
    return result["theorem"]


def test_a_concave_step_passes_to_the_total_mean():
    theorem = theorem_from("x/2 + n", "norm(x)^2/4 + norm(x)/4 + s^2", "r[t] <= 1 + 2*s^2")
    assert theorem.verdict == "proved" and "sqrt(r[t])" in str(theorem.recursion)


@pytest.mark.parametrize(
    ("update", "step", "changes", "reason"),
    [
        ("norm(x)*x + n", "norm(x)^4 + s^2", {}, "concave"),
        ("x/(1 + norm(x)) + n", "norm(x)^2/(1 + norm(x))^2 + s^2", {}, "step step"),
        ("a*x + n", "a^2*norm(x)^2 + s^2", {"assume": NOISY["assume"] | {"tied": "a = norm(x)"}}, "step step"),
        (
            "x + n",
            "norm(x)^2 + s^2",
            {"sequences": {"r": {"now": "norm(x)^2 - 1", "next": "norm(x1)^2 - 1"}}},
            "negative",
        ),
    ],
)
def test_what_does_not_pass_to_the_total_mean_is_not_proved(update, step, changes, reason):
    theorem = theorem_from(update, step, "r[2] <= 9 + 9*s^2 + b", **changes)
    assert theorem.verdict == "undecided" and reason in theorem.reason


def test_a_theorem_that_its_steps_do_not_give():
    result = prove(example("gradient_descent", "r[0]/(2*gamma*t)", "r[0]/(3*gamma*t)"))
    assert (result.verdict, result["theorem"].follows, result.first_error) == ("undecided", False, "theorem")


def test_an_invariant_must_be_kept():
    result = prove(example("sgd_regularised", "size[t] <= M/nu", "size[t] <= M/(2*nu)"))
    assert result["contract"].verdict == "proved" and result.verdict == "undecided"
    assert "the invariant at t + 1, refuted" in str(result)


def test_a_line_that_may_be_undefined_is_undecided():
    result = prove({"vectors": ["x"], "steps": [{"id": "s", "claim": "0 <= norm(x/a)^2"}]}, seconds=3)
    assert result.verdict == "undecided" and "a != 0" in result["s"].reason


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("x - gamma*g", "x - gamma", "define.x1: column 5: a vector cannot be added to a number"),
        ("x - gamma*g", "x*g", "define.x1: .*write dot"),
        ("x - gamma*g", "x/g", "define.x1: .*this is a vector"),
        ("x - gamma*g", "x1 - g", "x1 is defined through itself"),
        ("E(g) = grad(f, x)", "E(g) <= grad(f, x)", "assume.unbiased: .*no order"),
        ("E(g) = grad(f, x)", "E(g) = 1", "assume.unbiased: .*compared with a number"),
        ("grad(f, xs) = 0", "grad(h, xs) = 0", "assume.optimum: .*h is not among the"),
        ("grad(f, xs) = 0", "h(xs) = 0", "assume.optimum: h is not among the"),
        ("grad(f, xs) = 0", "f >= 0", "assume.optimum: f is a function"),
        ("grad(f, xs) = 0", "grad(f, y) = 0", "missing from vectors"),
        ("grad(f, xs) = 0", "dot(x) = 0", "two arguments"),
        ('"unbiased", "variance"', '"contract"', "step expand: it cites contract, which does not come before it"),
        ('"unbiased", "variance"', '"varience"', "did you mean 'variance'"),
        ('id = "expand"', 'id = "offset"', "id is taken"),
        ('from = ["contract"]', 'from = ["contrast"]', "theorem: it cites contrast"),
        ('from = ["contract"]', 'form = ["contract"]', "did you mean 'from'"),
        ('random = ["g"]', 'random = ["x1"]', "random: x1"),
        ('convex = "mu"', 'convex = "norm(x)"', "functions.f: .*constants"),
        ("r[t] <=", "q[t] <=", "theorem: .*q has an index"),
        ('"norm(x - xs)^2", next = "norm', '"t*norm(x - xs)^2", next = "t*norm', r"sequences.r: .*t \+ 1"),
        ('"norm(x - xs)^2", next', '"norm(g)^2", next', "sequences.r: .*known before"),
        ('["x", "xs", "g"]', str([f"x{k}" for k in range(99)]), "vectors: .*at most 24"),
        ("grad(f, xs) = 0", " + ".join(f"f({k}*x)" for k in range(9)) + " = 0", "more than 8 points"),
        ("x - gamma*g", "E(" * 99 + "x" + ")" * 99, "nesting"),
    ],
    ids=lambda value: value[:30],
)
def test_a_mistake_gets_one_line_that_says_where(old, new, message):
    with pytest.raises(InputError, match=message) as refusal:
        prove(example("sgd_strongly_convex", old, new))
    assert "\n" not in str(refusal.value)


def test_the_commands(triply, tmp_path):
    assert "triply prove lemma.toml" in triply("init", "--prove").out
    proved = triply("prove", "lemma.toml", "--json", "--smtlib", "smt")
    shown = strict_json(proved.out)
    assert proved.code == 0 and [step["id"] for step in shown["steps"]] == ["expand", "contract", "theorem"]
    assert len(list((tmp_path / "smt").iterdir())) > 10
    text = (tmp_path / "lemma.toml").read_text()
    (tmp_path / "lemma.toml").write_text(text.replace("t0 >= 2*L/mu", "t0 >= 0"))
    assert triply("prove", "lemma.toml").code == 1
    (tmp_path / "lemma.toml").write_text(text.replace("t0 >= 2*L/mu", "mu < 0"))
    assert triply("prove", "lemma.toml").code == 3
    assert triply("init", "--prove").refused("already exists")


HOSTILE = r"<script>50% of $x_1 & #2 \input{/etc/passwd} ~ μ ∇ Ł 中"


def test_a_title_stays_text():
    result = prove(example("nesterov") | {"title": HOSTILE})
    assert "<script>" not in result._repr_html_() and r"\input" not in result.latex() and result.latex().isascii()


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="no pdflatex on PATH")
def test_the_pages_compile(tmp_path):
    results = [prove(example(name) | {"title": HOSTILE}) for name in ("error_feedback", "gradient_descent_tight")]
    results += [prove(example("sgd_polyak_lojasiewicz", "gamma <= 1/L", "gamma <= 2/L"))]
    for result in (*results, *map(one_line, ("only_in_the_plane", "in_latex", "jensen_for_norms", "triangle"))):
        (tmp_path / "page.tex").write_text(result.latex())
        done = subprocess.run(["pdflatex", "-halt-on-error", "page.tex"], cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout[-999:]
