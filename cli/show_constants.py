"""Printing the derived constants."""

from triply.verify import STATUS, Bound, Constants, derive, matches_print, text

from .terminal import number, say, table

SYMBOLS = {"nu_prime": "ν′", "beta1": "β1", "beta2": "β2", "Q0": "Q0", "R0": "R0", "R": "R", "e_bound": "e_bound"}
MAX_EXACT = 100  # characters of an exact value, beyond which its formula says more


def _derivation(bound: Bound, comparison: dict[str, bool]) -> None:
    proof = bound.derivation
    say(f"{proof.title}\n  from  {proof.step}")
    say("  with  " + "\n        ".join(proof.substitutions))
    for name, formula in proof.formulas().items():
        verdict = {True: "   (equals the printed formula)", False: "   (differs from the printed formula)", None: ""}
        say(f"  {SYMBOLS[name]:>7} = {text(formula)}{verdict[comparison.get(name)]}")
        if name in bound.withheld:
            say(f"{'':12}no value: it needs {' and '.join(bound.failed)}")
        elif bound.exact[name] != formula and len(exact := text(bound.exact[name])) <= MAX_EXACT:
            say(f"{'':10}= {exact}")
    say()


def show(result: Constants) -> None:
    _derivation(result.printed, matches_print(result.printed.derivation))
    if result.printed.derivation is derive():
        say("The algebra is right, but (41) and (47) are false as printed: see triply check.\n")
    _derivation(result.repaired, {})
    bounds = result.bounds().values()
    rows = [[symbol, *(number(getattr(bound, name), 6) for bound in bounds)] for name, symbol in SYMBOLS.items()]
    if any(cell != "-" for row in rows for cell in row[1:4]):
        table(["", *(bound.derivation.title for bound in bounds)], rows)
        say("e_t ≤ e_bound/(t + offset). Theorem A′ tightens A. Theorem B is for rule dual, whose offset is 1.\n")
    table(
        ["hypothesis", "status", "nearest θ", "role"],
        [[h.name, STATUS[h.holds], number(h.nearest_theta, 6), h.role] for h in result.hypotheses],
    )
