"""Every proved line holds on concrete models, every witness replays, and a corrupted certificate is rejected."""

import random
from dataclasses import replace

import concrete
import numpy as np
import pytest
import sympy as sp
from support import ROOT

from triply.verify import prove
from triply.verify.algebra.formulas import at_most, symbol
from triply.verify.algebra.kernel import Kernel, Proof
from triply.verify.algebra.vectors import Gradient
from triply.verify.convergence.certificate import Elimination, Leaf, Split, Stage
from triply.verify.convergence.facts import Cited, Curvature, Square, Squared
from triply.verify.convergence.worlds import replay

FOLDER = ROOT / "examples" / "proofs"
ASSUME = {
    "constants": "0 < mu <= L",
    "optimum": "grad(f, xs) = 0",
    "unbiased": "E(g) = grad(f, x)",
    "variance": "E(norm(g - grad(f, x))^2) <= sigma^2",
    "drawn": "0 <= eta <= gamma",
}
CLASSES = [{"convex": "mu", "smooth": "L"}] * 3 + [{"convex": "0", "smooth": "L"}, {"smooth": "L"}, {"convex": "mu"}]
STEPS = ["gamma <= 1/L", "gamma <= 1/L", "gamma <= 1/(2*L)", "gamma <= 2/L"]
UPDATES = ["x - gamma*g", "x - gamma*g", "x - gamma*grad(f, x)", "x - eta*grad(f, x)", "x - eta*g"]
CLAIMS = [
    "E(norm(x1 - xs)^2) <= (1 - {a}*gamma*mu)*norm(x - xs)^2 + {b}*gamma^2*sigma^2",
    "E(norm(x1 - xs)^2) <= norm(x - xs)^2 - {a}*gamma*(f(x) - f(xs)) + {b}*gamma^2*sigma^2",
    "E(f(x1)) <= f(x) - {a}*gamma/2*norm(grad(f, x))^2 + {b}*L*gamma^2*sigma^2/2",
    "E(f(x1)) <= f(x) - {a}*E(eta)/2*norm(grad(f, x))^2 + {b}*L*gamma^2*sigma^2/2",
    "f(x1) <= f(x) + dot(grad(f, x), x1 - x) + {b}*L/2*norm(x1 - x)^2",
    "f(E(x1)) <= E(f(x1)) - {a}*mu/2*E(norm(x1 - E(x1))^2)",
    "E(norm(x1 - x)) <= {b}*gamma*(norm(grad(f, x)) + sqrt(sigma^2))",
    "norm(E(x1) - xs) <= (1 - {a}*gamma*mu)*norm(x - xs)",
    "E(dot(x1 - x, x - xs)) <= -{a}*gamma*mu*norm(x - xs)^2",
    "E(norm(grad(f, x1))^2) <= {b}*2*L*(E(f(x1)) - f(xs))",
]


def draw_file(rng):
    claim = rng.choice(CLAIMS).format(a=rng.choice([0.125, 0.5, 1, 1, 2]), b=rng.choice([0.5, 1, 1, 2]))
    return {
        "vectors": ["x", "xs", "g"],
        "random": ["g", "eta"],
        "functions": {"f": rng.choice(CLASSES)},
        "assume": ASSUME | {"step": rng.choice(STEPS)},
        "define": {"x1": rng.choice(UPDATES)},
        "steps": [{"id": "drawn line", "claim": claim}],
    }


def draw_model(rng, file):
    """Return names that meet the assumptions, most of them with equality."""
    dimension, outcomes, L = rng.integers(1, 4), rng.integers(1, 4), rng.choice([0.5, 1, 4])
    mu, chances, kind = L * rng.choice([0.1, 0.5, 1]), rng.dirichlet(np.ones(outcomes)), file["functions"]["f"]
    lowest = {"mu": mu, "0": 0, None: -L}[kind.get("convex")]
    names = concrete.names_for(
        chances, {"f": concrete.quadratic(rng, dimension, lowest, L if "smooth" in kind else 9 * L)}
    )
    x, noise = rng.normal(size=(1, dimension)), rng.choice([0, 0.3, 3]) * rng.normal(size=(outcomes, dimension))
    noise -= chances @ noise
    gamma = rng.choice([0.3, 1]) * concrete.value(file["assume"]["step"].partition("<=")[2], {"L": L})
    names |= {"L": L, "mu": mu, "gamma": gamma, "x": x, "xs": 0 * x, "g": names["grad"](names["f"], x) + noise}
    names |= {"eta": gamma * rng.choice([0, 0.5, 1], (outcomes, 1)), "sigma": np.sqrt(chances @ (noise**2).sum(axis=1))}
    return names | {"x1": concrete.value(file["define"]["x1"], names)}


def worst_excess(file, seed):
    rng = np.random.default_rng(seed)
    return max(concrete.excess(file["steps"][0]["claim"], draw_model(rng, file)) for _ in range(150))


def hold(seed):
    file = draw_file(random.Random(seed))
    (step,) = prove(file, seconds=4).as_dict()["steps"]
    if step["verdict"] == "proved":
        assert worst_excess(file, seed) < 1e-9, file
    elif step["verdict"] == "refuted":
        names = concrete.from_witness(step["witness"], ["f"])
        names.setdefault("x1", concrete.value(file["define"]["x1"], names))
        assert concrete.excess(file["steps"][0]["claim"], names) > 0, (file, step)
        assert all(concrete.excess(ASSUME[key], names) < 1e-12 for key in ("optimum", "unbiased", "variance"))
    return step["verdict"]


@pytest.mark.parametrize("half", [0, 1])
def test_drawn_lines_against_concrete_models(half, request):
    verdicts = [hold(seed) for seed in range(half, request.config.getoption("cases") // 3, 2)]
    print({verdict: verdicts.count(verdict) for verdict in set(verdicts)})
    assert {"proved", "refuted"} <= set(verdicts)


def test_the_models_catch_what_is_false():
    file = draw_file(random.Random(0)) | {"define": {"x1": "x - gamma*g"}, "functions": {"f": CLASSES[0]}}
    file["assume"]["step"] = STEPS[0]
    for a, b, is_false in ((1, 1, False), (2.5, 1, True), (1, 0.5, True)):
        assert (worst_excess(file | {"steps": [{"claim": CLAIMS[0].format(a=a, b=b)}]}, 0) > 1e-9) == is_false


def is_proved(certificate):
    return isinstance(Kernel().prove(certificate), Proof)


def with_facts(certificate, facts):
    ((goal, leaf),) = certificate.stages
    return replace(certificate, stages=(Stage(goal, leaf._replace(facts=tuple(facts))),))


@pytest.mark.parametrize(("name", "id"), [("nesterov", "potential"), ("sgd_strongly_convex", "contract")])
def test_every_corruption_of_a_certificate_is_rejected(name, id):
    certificate = prove(FOLDER / f"{name}.toml")[id].proof.argument
    facts = certificate.stages[0].tree.facts
    assert is_proved(with_facts(certificate, facts)) and len(facts) >= 4
    for k, (fact, weight) in enumerate(facts):
        for wrong in ([], [(fact, -weight)], [(fact, weight * sp.Rational(1001, 1000))]):
            assert not is_proved(with_facts(certificate, [*facts[:k], *wrong, *facts[k + 1 :]]))
    assert not is_proved(replace(certificate, citable=()))
    assert not is_proved(replace(certificate, claim=(certificate.claim[0].negated(),)))
    assert not is_proved(replace(certificate, stages=()))


def test_a_certificate_cannot_bring_facts_of_its_own():
    file = {"vectors": ["x", "y"], "functions": {"f": {"smooth": "L"}}, "assume": {"a": "a <= b"}}
    certificate = prove(file | {"steps": [{"id": "s", "claim": "a <= b + norm(x)^2"}]})["s"].proof.argument
    x, y, a, b, f = map(symbol, "xyabf")

    def claiming(goal, tree, **more):
        return replace(certificate, claim=(goal,), stages=(Stage(goal, tree),), **more)

    def solver(*facts):
        return Leaf("moments", tuple((fact, None) for fact in facts))

    false = at_most(b, a)
    assert is_proved(claiming(at_most(a, b), solver()))
    assert not is_proved(claiming(false, solver(Cited("a", false))))
    assert not is_proved(claiming(at_most(a**2, b**2), solver(Squared(Cited("a", at_most(a, b))))))
    assert not is_proved(claiming(false, Split(false, solver(), solver())))
    assert not is_proved(claiming(at_most(0, a**2), solver(Square(1 / a))))
    assert not is_proved(claiming(at_most(a, b), solver(Curvature(f, "convexity", x, y))))
    wishful = Elimination(Cited("a", replace(at_most(Gradient(f, x), 0), relation="=")), Gradient(f, x))
    assert not is_proved(claiming(at_most(a, b), solver(), eliminations=(wishful,)))


def test_a_corrupted_witness_is_rejected():
    file = {"vectors": ["x", "xs"], "functions": {"f": {"convex": "0", "smooth": "L"}}}
    file |= {"assume": {"L": "L > 0", "optimum": "grad(f, xs) = 0"}}
    claim = "f(x - grad(f, x)/L) - f(xs) <= L/7*norm(x - xs)^2"
    witness = prove(file | {"steps": [{"id": "s", "claim": claim}]})["s"].witness

    def replays(changes):
        world = replace(witness.world, numbers={**witness.world.numbers, **changes}, used={}, _known={})
        return replay(world, witness.hypotheses, witness.broken, 0, Kernel()) is not None

    assert replays({}) and not witness.world.quadratics
    changes = ({name: number + shift} for name, number in witness.world.numbers.items() for shift in (-50, 50))
    assert not any(map(replays, changes))


@pytest.mark.parametrize(
    "assume",
    [
        {"one": "a > 1", "other": "a < 0"},
        {"one": "norm(x)^2 <= -1"},
        {"one": "dot(x, g) > norm(x)*norm(g)"},
        {"one": "E(norm(g)^2) < norm(E(g))^2"},
        {"one": "mu > L"},
        {"one": "mu >= 0, grad(f, x) = 0", "other": "f(E(g)) < f(x)"},
        {"one": "eta > 1", "other": "E(eta) = 1"},
    ],
)
def test_contradictory_assumptions_never_give_proved(assume):
    file = {"vectors": ["x", "g"], "random": ["g", "eta"], "functions": {"f": {"convex": "mu", "smooth": "L"}}}
    result = prove(file | {"assume": assume, "steps": [{"id": "s", "claim": "0 <= norm(x)^2"}]}, seconds=3)
    assert result.verdict == "undecided" and "assumptions" in result["s"].reason
