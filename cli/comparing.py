"""The command `compare`."""

from pathlib import Path

from triply import simulations
from triply.common.errors import InputError
from triply.common.writing import require_separate
from triply.figures import draw, require_style, save

from . import show_run, terminal


def _labels(sources: list[str], given: list[str] | None) -> list[str]:
    stems = [Path(source).stem for source in sources]
    labels = given or (stems if len(set(stems)) == len(stems) else sources)
    if len(labels) != len(sources):
        raise InputError(f"give a --label for each of the {len(sources)} runs, or none")
    if len(set(labels)) < len(labels) or not all(labels):
        raise InputError("each run needs a different label")
    return labels


def compare(
    sources: list[str],
    given: list[str] | None,
    changes: list[str],
    *,
    plot: Path | None,
    csv: Path | None,
    style: str,
    json: bool,
) -> None:
    """Read and check everything before any run starts."""
    labels, are_saved = _labels(sources, given), [source.lower().endswith(".npz") for source in sources]
    if changes and all(are_saved):
        raise InputError("--set changes experiments, and these runs are all saved")
    loaded = [
        simulations.load_run(source) if is_saved else simulations.load_experiment(source, changes)
        for source, is_saved in zip(sources, are_saved, strict=True)
    ]
    plot = plot or show_run.unused(Path("results", "comparison"), ".png")
    require_separate([plot, csv], [*map(Path, sources), *(file for one in loaded for file in one.files)])
    show_run.check_outputs(csv=csv, plot=plot)
    require_style(style)
    runs = {}
    for label, one in zip(labels, loaded, strict=True):
        with terminal.progress("Simulating") as progress:
            runs[label] = (
                simulations.simulate(one, progress=progress) if isinstance(one, simulations.Experiment) else one
            )
    together = simulations.compare(runs)
    show_run.deliver(together, None, csv=csv, plot=None, json=json)
    terminal.remark(f"Wrote {save(draw('comparison', together, style=style), plot, style)}")
