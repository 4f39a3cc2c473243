"""Computing a statement's verdict."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache

from ..algebra.exact import Number, show, sign
from ..algebra.formulas import as_positive, evaluate
from ..algebra.kernel import Equation, Failure, Kernel, Obligation
from ..algebra.parser import define, parse_conditions
from ..recursion import check_recursion
from ..supplement.hypotheses import HYPOTHESES
from ..supplement.records import Identity, Induction, Inequality, Proof, Statement, Verdict
from ..supplement.worlds.scenes import Scene

SEARCHED_WORLDS = 10  # the tests search many more
_STRENGTH = ("refuted", "undecided", "tested", "proved")


@dataclass(frozen=True)
class Counterexample:
    """Values that were put into the statement. It says left `relation` right, and these break that."""

    where: str
    left: Number
    right: Number
    relation: str = "≤"
    scene: Scene | None = None
    steps: tuple[str, ...] = ()

    def trace(self) -> list[str]:
        return self.scene.trace() if self.scene else list(self.steps)

    def __str__(self) -> str:
        return f"{self.where}: {show(self.left)} {'≠' if self.relation == '=' else '>'} {show(self.right)}"


@dataclass(frozen=True)
class Outcome:
    """A statement's verdict, and `method`: how it was reached."""

    statement: Statement
    verdict: Verdict
    method: str
    assumed_facts: tuple[str, ...] = ()
    witnesses: tuple[Counterexample, ...] = ()


_Attempt = tuple[Verdict, str, Counterexample | None]


def _inequality(proof: Inequality, dropped: frozenset[str]) -> _Attempt:
    scope = define(proof.define)
    kernel = Kernel()
    sources = [proof.setting, *(source for name, source in proof.given.items() if name not in dropped)]
    hypotheses = tuple(condition for source in sources if source for condition in parse_conditions(source, scope))
    for goal in parse_conditions(proof.goal, scope):
        outcome = kernel.check(Obligation(proof.name, hypotheses, goal))
        if not isinstance(outcome, Failure):
            continue
        answer = outcome.answer
        has_model = answer.status == "sat" and outcome.side_condition is None
        if has_model and all(c.holds(answer.model) for c in (*hypotheses, goal.negated())):
            where = ", ".join(f"{name} = {show(value)}" for name, value in answer.model.items())
            left, right = evaluate(goal.left, answer.model), evaluate(goal.right, answer.model)
            steps = (*(f"met: {condition}" for condition in hypotheses), f"broken: {goal}")
            return (
                "refuted",
                "z3",
                Counterexample(where, left, right, "=" if goal.relation == "=" else "≤", None, steps),
            )
        return "undecided", outcome.reason, None
    if kernel.ask(hypotheses).status != "sat":
        return "undecided", f"the hypotheses of the {proof.name} could not be shown to be satisfiable", None
    return "proved", "z3", None


def _induction(proof: Induction, dropped: frozenset[str]) -> _Attempt:
    added = [source for name, source in proof.given.items() if name not in dropped]
    result = check_recursion({**proof.file, "assume": [*proof.file.get("assume", ()), *added]})
    if (witness := result.witness) is None:
        return result.verdict, result.reason or "induction", None
    values = ", ".join(f"{name} = {value}" for name, value in witness.parameters.items())
    term, steps = witness.sequence[witness.index - witness.start], tuple(result.lines()[1:])
    return "refuted", "induction", Counterexample(f"{values}, t = {witness.index}", term, witness.bound, steps=steps)


@cache
def attempt(proof: Proof, dropped: frozenset[str] = frozenset()) -> _Attempt:
    """Return a proof's verdict, the prover or else the reason, and any replayed counterexample."""
    if isinstance(proof, Identity):
        outcome = Kernel().check(Equation(proof.name, *map(as_positive, proof.sides())))
        return ("undecided", outcome.reason, None) if isinstance(outcome, Failure) else ("proved", "sympy", None)
    return _inequality(proof, dropped) if isinstance(proof, Inequality) else _induction(proof, dropped)


def meets(statement: Statement, scene: Scene, dropped: frozenset[str] = frozenset()) -> bool:
    """Return whether a scene meets every hypothesis that the statement makes."""
    return all(HYPOTHESES[name].met(scene) for name in statement.hypotheses if name not in dropped)


def violation(statement: Statement, scene: Scene) -> Counterexample | None:
    """Return both sides if it is certain that they break the statement in this scene."""
    if statement.sides is None:
        return None
    left, right = statement.sides(scene)
    broken = sign(left - right) in ((1, -1) if statement.relation == "=" else (1,))
    return Counterexample(str(scene), left, right, statement.relation, scene) if broken else None


def _candidates(statement: Statement, dropped: frozenset[str]) -> Iterator[Scene]:
    from ..supplement.worlds.strategies import sample

    count = SEARCHED_WORLDS * (5 if dropped else 1)
    for kind in dict.fromkeys([statement.worlds, *(["any"] if dropped else [])]):
        for scene in sample(kind, count, whole_runs=statement.whole_runs):
            yield scene
            for constant in sorted({HYPOTHESES[name].bounds for name in dropped} - {""}):
                world = replace(scene.world, name=f"a drawn world with {constant} understated", understated=constant)
                yield replace(scene, world=world)


def _replay(statement: Statement, scenes: Iterable[Scene], dropped: frozenset[str]) -> tuple[list[Counterexample], int]:
    """Return the counterexamples among the scenes that meet the hypotheses, and how many do."""
    outcomes = []
    for scene in scenes:
        if meets(statement, scene, dropped):
            try:
                outcomes.append(violation(statement, scene))
            except (TypeError, ZeroDivisionError):
                if not dropped:  # only a dropped hypothesis may leave a constant undefined
                    raise
    return [found for found in outcomes if found], len(outcomes)


@cache
def judge(statement: Statement, dropped: frozenset[str] = frozenset()) -> Outcome:
    """Replay the statement's witnesses, then try its proofs, and failing those search for a counterexample."""
    dropped &= set(statement.hypotheses)
    found, _ = _replay(statement, statement.witnesses, dropped)
    if found:
        return Outcome(statement, "refuted", "replayed in an exact world", witnesses=tuple(found))
    attempts = [attempt(proof, dropped & set(getattr(proof, "given", ()))) for proof in statement.proofs]
    scalar = tuple(found for _, _, found in attempts if found)
    if scalar and statement.sides is None:
        return Outcome(statement, "refuted", "replayed in exact arithmetic", witnesses=scalar)
    parts = [judge(part, dropped) for part in statement.parts]
    facts = tuple(dict.fromkeys((*statement.facts, *(fact for part in parts for fact in part.assumed_facts))))
    weakest = min([v for v, _, _ in attempts] + [part.verdict for part in parts], key=_STRENGTH.index, default="tested")
    unproved = dropped - {name for proof in statement.proofs for name in getattr(proof, "given", ())}
    if weakest == "proved" and not (unproved and statement.sides):
        return Outcome(
            statement,
            "proved",
            " and ".join(dict.fromkeys(how for _, how, _ in attempts)) or "through its parts",
            facts,
        )

    found, count = _replay(statement, _candidates(statement, dropped), dropped) if statement.sides else ([], 0)
    if found:
        return Outcome(statement, "refuted", "found by search in an exact world", witnesses=(found[0],))
    if weakest in ("refuted", "undecided"):
        reasons = [how for verdict, how, _ in attempts if verdict == "undecided"]
        broken = [f"its proof needs: {part.statement.text}" for part in parts if part.verdict in _STRENGTH[:2]]
        witnesses = (*scalar, *(witness for part in parts for witness in part.witnesses))
        reason = [*reasons, *broken, "a scalar step of its proof fails"][0]
        return Outcome(statement, "undecided", reason, witnesses=witnesses)
    if not count:
        return Outcome(statement, "undecided", "no world met its hypotheses")
    return Outcome(statement, "tested", "searched in exact worlds", facts)
