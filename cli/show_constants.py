"""Printing the derived constants."""

from collections.abc import Collection

from triply.common.symbols import SYMBOLS, shown
from triply.verify import STATUS, Bound, Constants, matches_print, text

from .terminal import number, say, table

MAX_EXACT = 100  # characters of an exact value, beyond which its formula says more


def _derivation(bound: Bound, comparison: dict[str, bool]) -> None:
    proof = bound.derivation
    say(f"{proof.title}\n  from  {proof.step}")
    if proof.substitutions:
        say("  with  " + "\n        ".join(proof.substitutions))
    for name, formula in proof.formulas().items():
        verdict = {True: "   (equals the printed formula)", False: "   (differs from the printed formula)", None: ""}
        say(f"  {shown(name):>7} = {text(formula)}{verdict[comparison.get(name)]}")
        if name in bound.withheld:
            say(f"{'':12}no value: {bound.reason}")
        elif bound.exact[name] != formula and len(exact := text(bound.exact[name])) <= MAX_EXACT:
            say(f"{'':10}= {exact}")
    say()


def _values(bounds: Collection[Bound]) -> bool:
    """Print the constants that are numbers, and return whether there were any."""
    names = [name for name in SYMBOLS if any(name in bound.derivation.formulas() for bound in bounds)]
    has_numbers = any(getattr(bound, name) for bound in bounds for name in names)
    if has_numbers:
        rows = [[shown(name), *(number(getattr(bound, name), 6) for bound in bounds)] for name in names]
        table(["", *(bound.derivation.title for bound in bounds)], rows)
    return has_numbers


def _users(result: Constants) -> None:
    bound = result.printed
    if _values([bound]):
        say()
    if not bound.is_proved:
        say(f"No bound: {bound.reason}.")
    else:
        open_conditions = " and ".join(h.name for h in result.hypotheses if not h.holds)
        say(f"Proved: {bound.derivation.claim}" + (f", if {open_conditions}." if open_conditions else "."))
        say(f"Taken on trust: the step, its substitutions, {', '.join(bound.derivation.trusted)}.")
    if result.hypotheses:
        say()
        table(["condition", "status"], [[h.name, STATUS[h.holds]] for h in result.hypotheses])


def show(result: Constants) -> None:
    _derivation(result.printed, matches_print(result.printed.derivation))
    if result.is_users:
        _users(result)
        return
    say("The algebra is right, but (41) and (47) are false as printed: see triply check.\n")
    _derivation(result.repaired, {})
    if _values(result.bounds().values()):
        say("e_t ≤ e_bound/(t + offset). Theorem A′ tightens A. Theorem B is for rule dual, whose offset is 1.\n")
    table(
        ["hypothesis", "status", "nearest θ", "role"],
        [[h.name, STATUS[h.holds], number(h.nearest_theta, 6), h.role] for h in result.hypotheses],
    )
