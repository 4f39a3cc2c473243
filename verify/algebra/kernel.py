"""The one place where a `Proof` is made. Nothing is called proved without one.

An `Argument` is a rule of inference applied to a parsed statement, with whatever a search proposed for it. It lists
what remains to be shown. Here each such obligation is closed: an identity in exact algebra, and an inequality by z3,
after every side condition of its goal. A wrong proposal can therefore only fail.
"""

from collections.abc import Iterable, Iterator
from dataclasses import InitVar, dataclass, field, replace
from functools import lru_cache
from typing import Generic, NamedTuple, Protocol, TypeVar

import sympy as sp

from .exact import Undefined
from .formulas import Condition, Wholes, defined, flattened
from .functions import Choice, log
from .solver import Answer, Budget, solve


@dataclass(frozen=True)
class Obligation:
    """The `hypotheses` imply that the `goal` is defined and holds."""

    name: str
    hypotheses: tuple[Condition, ...]
    goal: Condition
    wholes: Wholes = field(default_factory=dict, compare=False)

    @property
    def conclusions(self) -> tuple[Condition, ...]:
        """What a reader is told that it shows."""
        return self.goal.domain if self.goal.left == self.goal.right == 0 else (self.goal,)

    def queries(self) -> Iterator[tuple[Condition, tuple[Condition, ...]]]:
        """Yield each thing to show, side conditions first, with conditions that no values may meet."""
        sides = defined(self.goal, self.wholes).domain
        known = {need for hypothesis in self.hypotheses for need in hypothesis.domain}
        for goal in (*(need for need in sides if need not in known), self.goal):
            if goal.symbols or not goal.holds({}):
                yield goal, (*self.hypotheses, goal.negated())


@dataclass(frozen=True)
class Equation:
    """The two sides are equal wherever both are defined and their symbols have the signs that they carry."""

    name: str
    left: sp.Expr
    right: sp.Expr

    def is_identity(self) -> bool:
        """Return whether rational arithmetic around the square roots shows it."""
        roots: dict[sp.Expr, sp.Expr] = {}

        def is_root_of_sum(part: sp.Expr) -> bool:
            return bool(part.is_Pow and part.base.is_Add and part.exp in (sp.S.Half, -sp.S.Half))

        def opaque(root: sp.Expr) -> sp.Expr:
            content, primitive = sp.cancel(root.base).as_content_primitive()
            return content**root.exp * roots.setdefault(sp.cancel(primitive), sp.Dummy()) ** (2 * root.exp)

        factored = (self.left - self.right).replace(is_root_of_sum, lambda root: sp.factor(root.base) ** root.exp)
        difference = factored.replace(is_root_of_sum, opaque)
        return bool(sp.expand(sp.numer(sp.together(difference))) == 0)


class Inapplicable(Exception):
    """A rule of inference does not fit the statement or the proposal."""


class Argument(Protocol):
    @property
    def lemmas(self) -> tuple[str, ...]:
        """The named results that it uses. Their hypotheses are among its obligations."""

    def obligations(self) -> Iterable[Obligation | Equation]: ...


@dataclass(frozen=True)
class Direct:
    """The argument that consists of its obligations."""

    parts: tuple[Obligation | Equation, ...]
    lemmas: tuple[str, ...] = ()

    def obligations(self) -> Iterable[Obligation | Equation]:
        return self.parts


class Script(NamedTuple):
    """A text that the solver found unsatisfiable, with the obligation's name and the goal that it shows."""

    name: str
    goal: Condition
    text: str


A = TypeVar("A", bound=Argument)
_SEAL = object()


@dataclass(frozen=True)
class Proof(Generic[A]):
    """An argument whose obligations are all closed. `facts` names the known results that it rests on."""

    argument: A
    obligations: tuple[Obligation, ...]
    facts: tuple[str, ...]
    scripts: tuple[Script, ...] = field(repr=False)
    seal: InitVar[object]

    def __post_init__(self, seal: object) -> None:
        if seal is not _SEAL:
            raise TypeError("only Kernel.prove makes a Proof")


@dataclass(frozen=True)
class Failure:
    """Why there is no proof. It never means that the statement is false."""

    name: str  # of the obligation that stayed open
    answer: Answer
    side_condition: Condition | None = None  # if that is what could not be shown
    goal: Condition | None = None  # that, or else the obligation's own

    @property
    def reason(self) -> str:
        return self.explain("it is defined")

    def explain(self, statement: str) -> str:
        """Give the reason. A side condition that stayed open is said to be what `statement` needs."""
        if self.side_condition is not None and self.answer.status == "sat":
            return f"{statement} only if {self.side_condition}, which the assumptions do not give"
        if self.answer.status == "sat":
            return " and ".join(filter(None, [f"the solver did not close '{self.name}'", self.answer.reason]))
        return self.answer.reason


@lru_cache(maxsize=2**12)
def is_algebraic(condition: Condition) -> bool:
    sides = sp.Tuple(condition.left, condition.right)
    return not sides.has(log, sp.exp, Choice) and all(power.exp.is_Rational for power in sides.atoms(sp.Pow))


@dataclass
class Kernel:
    """Checks arguments within a `budget`, of which one question to the solver may take `patience`."""

    budget: Budget = field(default_factory=Budget)
    patience: float = 20
    _settled: dict[tuple[tuple[Condition, ...], frozenset[sp.Symbol]], Answer] = field(default_factory=dict, repr=False)

    def ask(self, query: tuple[Condition, ...], wholes: Iterable[sp.Symbol] = ()) -> Answer:
        key = (query, frozenset(wholes))
        answer = self._settled.get(key) or solve(query, self.budget.part(self.patience), key[1])
        if answer.status != "unknown":
            self._settled[key] = answer
        return answer

    def _ask_plainly(self, query: tuple[Condition, ...], wholes: Wholes) -> Answer:
        """Where the goal is algebraic, first leave out the hypotheses that are not. They seldom bear on it."""
        *hypotheses, goal = query
        parts = flattened(hypotheses)
        plain = tuple(filter(is_algebraic, parts))
        if len(plain) < len(parts) and is_algebraic(goal):
            answer = replace(self, patience=self.patience / 3).ask((*plain, goal), wholes)
            if answer.status == "unsat":
                return answer
        return self.ask(query, wholes)

    def prove(self, argument: A) -> Proof[A] | Failure:
        closed = []
        scripts: list[Script] = []
        facts = list(argument.lemmas)
        try:
            for obligation in argument.obligations():
                if isinstance(obligation, Equation):
                    if not obligation.is_identity():
                        raise Inapplicable(f"sympy does not confirm the {obligation.name}")
                    continue
                for goal, query in obligation.queries():
                    answer = self._ask_plainly(query, obligation.wholes)
                    if answer.status != "unsat":
                        return Failure(obligation.name, answer, None if goal is obligation.goal else goal, goal)
                    facts += answer.facts
                    scripts += [Script(obligation.name, goal, script) for script in answer.scripts]
                closed.append(obligation)
        except (Inapplicable, Undefined) as error:
            return Failure("", Answer("unknown", reason=str(error)))
        return Proof(argument, tuple(closed), tuple(dict.fromkeys(facts)), tuple(scripts), _SEAL)

    def check(self, *obligations: Obligation | Equation) -> Proof[Direct] | Failure:
        return self.prove(Direct(obligations))

    def implies(self, hypotheses: tuple[Condition, ...], goal: Condition, wholes: Wholes | None = None) -> bool:
        """Return whether the goal is proved. False means only that it is not."""
        return isinstance(self.check(Obligation("", hypotheses, goal, wholes or {})), Proof)
