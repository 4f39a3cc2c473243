"""The main job."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from triply.common.writing import write_text
from triply.verify import Audit, constants

from ..gallery import save_figures
from ..ownership import require_ours
from ..plots.convergence import RECIPE
from ..presets import preset_runs
from .document import write_report


@dataclass(frozen=True)
class Reproduction:
    """The files that were written, and the verdicts."""

    files: tuple[Path, ...]
    audit: Audit


def reproduce(
    out: str | Path = "results", *, quick: bool = False, progress: Callable[[float], None] = lambda share: None
) -> Reproduction:
    """Derive the constants, run the simulations, draw every figure and write paper_checks.md, all into `out`."""
    out = Path(out)
    require_ours(out / name for name in ("presets-constants.json", "constants.tex", "paper_checks.md"))
    files = save_figures(
        out=out, formats=("png", "pdf"), quick=quick, reuse=False, progress=lambda s: progress(0.9 * s)
    )
    values = {name: constants(preset_runs(name, quick)[0]).as_dict() for name in RECIPE.presets}
    texts = {
        "presets-constants.json": json.dumps(values, indent=1, ensure_ascii=False),
        "constants.tex": constants().latex(),
    }
    for name, text in texts.items():
        write_text(text + "\n", out / name)
    progress(0.9)
    audit = write_report(out / "paper_checks.md", out)
    return Reproduction((*files, *(out / name for name in (*texts, "paper_checks.md"))), audit)
