"""A derivation's constants as LaTeX."""

from collections.abc import Mapping

from triply.common.symbols import SYMBOLS

from ..algebra.formulas import positive
from ..algebra.printing import latex, latex_number, latex_prose
from .derivation import Derivation
from .evaluation import Bound


def _notation(derivation: Derivation) -> dict[str, str]:
    """Return the customary LaTeX of each name, unless another name in the file would look like it."""
    customary = {name: symbol.latex for name, symbol in SYMBOLS.items() if symbol.latex}
    own = {name.replace("_", "") for name in derivation.premises.meanings.keys() - customary.keys()}
    return {name: shown for name, shown in customary.items() if shown.replace("_", "") not in own}


def aligned_formulas(derivation: Derivation, endings: Mapping[str, str] | None = None) -> str:
    """Return the formulas, each followed by its ending, and then any conditions of the bound."""
    notation, certificate = _notation(derivation), derivation.certificate
    rows = [
        f"{latex(positive(name), notation)} &= {latex(formula, notation)}{(endings or {}).get(name, '')}"
        for name, formula in derivation.formulas().items()
    ]
    if certificate and certificate.proof:
        rows += [rf"&\text{{if }} {condition.latex(notation)}" for condition in certificate.conditions]
    elif certificate:
        rows.append(rf"&\text{{no bound: {latex_prose(certificate.reason)}}}")
    return "\\begin{aligned}\n" + " \\\\[4pt]\n".join(rows) + "\n\\end{aligned}"


def aligned(bound: Bound) -> str:
    """Return a theorem's formulas, each with its value where it has one."""
    values = {name: getattr(bound, name) for name in bound.derivation.formulas()}
    endings = {name: f" = {latex_number(value)}" for name, value in values.items() if value is not None}
    return aligned_formulas(bound.derivation, endings | dict.fromkeys(bound.withheld, r" \quad \text{(no value)}"))
