"""Drawing and saving the figures. Numbers are kept beside each figure, so restyling never simulates again."""

import hashlib
import inspect
import json
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from triply import simulations, verify
from triply.simulations import (
    InputError,
    Run,
    Sweep,
    load_run,
    replacing,
    require_writable,
    suggestion,
    write_csv,
    write_text,
)

from . import coefficients, constants_map, convergence, feature_gap, lemma_a1, rate, rules, single_kernel, weights
from .presets import preset_runs
from .recipe import Recipe, series, title
from .style import STYLES, Sheet

_MODULES = (convergence, rate, lemma_a1, coefficients, feature_gap, rules, weights, single_kernel, constants_map)
RECIPES = {module.RECIPE.name: module.RECIPE for module in _MODULES}
FIGURES = tuple(RECIPES)
FORMATS = ("png", "pdf", "svg")
MAX_PANELS = 12

Source = Run | Sweep | str | Path | None


class Numbers(NamedTuple):
    """A figure's table, and what made it."""

    table: pd.DataFrame
    origin: dict[str, Any]


def choose(kind: str, name: str, known: Iterable[str]) -> str:
    if name not in known:
        raise InputError(f"there is no {kind} '{name}'; {suggestion(name, known)}")
    return name


def _recipe(name: str) -> Recipe:
    return rules.SWEEP if name == "sweep" else RECIPES[choose("figure", name, RECIPES)]


@cache
def _code_hash(recipe: Recipe) -> str:
    """Identify all that computes a preset figure's numbers, and nothing that only draws them."""
    folders = (Path(package.__path__[0]) for package in (simulations, verify))
    files = sorted(path for folder in folders for path in folder.rglob("*") if path.suffix in (".py", ".toml"))
    sources = [path.read_bytes() for path in (*files, Path(__file__).with_name("presets.toml"))]
    return hashlib.sha256(b"".join(sources) + inspect.getsource(recipe.tabulate).encode()).hexdigest()


def _computed(recipe: Recipe, runs: Sequence[Run], **origin: Any) -> Numbers:
    versions = simulations.library_versions() | {name: version(name) for name in ("sympy", "matplotlib")}
    settings = [{"settings": run.as_dict()["settings"], "data_hash": run.identity["data"]} for run in runs]
    about = {"figure": recipe.name, "caption": recipe.caption, "runs": settings, "versions": versions}
    return Numbers(pd.concat(recipe.tabulate(runs), ignore_index=True), about | origin)


@cache
def preset_numbers(recipe: Recipe, quick: bool) -> Numbers:
    runs = [run for name in recipe.presets for run in preset_runs(name, quick)]
    return _computed(recipe, runs, quick=quick, code_hash=_code_hash(recipe))


def saved_numbers(name: str, folder: Path) -> Numbers:
    """Read the numbers that were saved beside a figure."""
    try:
        table = pd.read_csv(folder / f"{name}.csv", dtype={"panel": str}).fillna({"panel": ""})
        origin = dict(json.loads((folder / f"{name}.json").read_bytes()))
        return Numbers(table.astype(dict.fromkeys(("x", "value", "stderr"), float)), origin)
    except (OSError, ValueError, KeyError, TypeError):
        raise InputError(f"{folder} has no readable {name}.csv and {name}.json") from None


def _numbers(recipe: Recipe, source: Source, quick: bool) -> Numbers:
    if source is None:
        if recipe is rules.SWEEP:
            raise InputError("the figure sweep is drawn from a saved run or sweep")
        return preset_numbers(recipe, quick)
    if isinstance(source, str | Path):
        if Path(source).is_dir():
            return saved_numbers(recipe.name, Path(source))
        source = load_run(source)
    runs = list(source) if isinstance(source, Sweep) else [source]
    if not recipe.takes_any_run:
        possible = ", ".join(name for name in (*RECIPES, "sweep") if _recipe(name).takes_any_run)
        raise InputError(f"{recipe.name} has its own runs; a saved run can give {possible}")
    if len(runs) > (1 if recipe.name == "lemma-a1" else MAX_PANELS) and recipe is not rules.SWEEP:
        raise InputError(f"{recipe.name} cannot show {len(runs)} runs; draw sweep, or pass one run")
    return _computed(recipe, runs, caption=f"{recipe.name}, from a run on {title(runs[0])}.")


def render(recipe: Recipe, table: pd.DataFrame, ax: Axes | Sequence[Axes] | None, style: str) -> Figure:
    """Draw a table's panels, on a new figure or on the given axes."""
    panels = list(table.groupby("panel", sort=False))
    with matplotlib.rc_context(STYLES[choose("style", style, STYLES)]):
        if ax is None:
            columns = 2 if len(panels) == 4 else min(3, len(panels))
            rows, (width, height) = -(-len(panels) // columns), STYLES[style]["figure.figsize"]
            size = (width * max(columns, 1.35), height * (1.2 if columns == 1 else rows))
            sheet = Sheet(size, layout="constrained")
            axes = [sheet.add_subplot(rows, columns, k + 1) for k in range(len(panels))]
        else:
            axes = list(np.ravel(np.array(ax, object)))
        for target, (panel, part) in zip(axes, panels, strict=False):
            target.set_title(panel)
            target.tick_params(labelsize=STYLES[style]["font.size"])
            recipe.draw(target, part)
    return axes[0].get_figure(root=True)  # type: ignore[return-value]


def draw(
    name: str,
    source: Source = None,
    *,
    ax: Axes | Sequence[Axes] | None = None,
    style: str = "paper",
    quick: bool = False,
    bound: np.ndarray | None = None,
) -> Figure:
    """Draw a figure and return it.

    Args:
        name: one of `FIGURES`, or `sweep`.
        source: a run, a sweep, a saved run's path, or a folder of saved numbers. By default the figure's presets,
            which are simulated once in a process.
        ax: your own axes, one for each panel. With fewer, the first panels are drawn.
        style: `paper` or `talk`.
        quick: use smaller presets.
        bound: for `convergence` of a run, a curve to add, with a value for each of its t.
    """
    recipe = _recipe(name)
    table = _numbers(recipe, source, quick).table
    if bound is not None:
        if name != "convergence" or not isinstance(source, Run):
            raise InputError("a bound is drawn on the convergence of a single run")
        table = pd.concat([table, series(title(source), convergence.OWN, source.t, bound)], ignore_index=True)
    return render(recipe, table, ax, style)


def require_image(path: Path) -> None:
    """Fail now if a figure could not be saved there."""
    choose("format", path.suffix.lower().lstrip("."), FORMATS)
    require_writable(path)


def save(figure: Figure, path: str | Path, style: str = "paper") -> Path:
    """Save a figure as PNG, PDF or SVG, with no date in it."""
    path = Path(path)
    require_image(path)
    undated = {".pdf": {"CreationDate": None}, ".svg": {"Date": None}}.get(path.suffix.lower())
    with matplotlib.rc_context(STYLES[style]), replacing(path) as draft:
        figure.savefig(draft, metadata=undated)
    return path


def _is_current(recipe: Recipe, folder: Path) -> bool:
    try:
        return bool(saved_numbers(recipe.name, folder).origin.get("code_hash") == _code_hash(recipe))
    except InputError:
        return False


def save_figures(
    names: Sequence[str] = (),
    out: str | Path = "results",
    *,
    style: str = "paper",
    formats: Sequence[str] = ("png",),
    source: Source = None,
    quick: bool = False,
    reuse: bool = True,
    progress: Callable[[float], None] = lambda share: None,
) -> list[Path]:
    """Save figures, each with its numbers as CSV and its caption, settings and versions as JSON.

    Unless `reuse` is off, current numbers in `out` or in results/ are drawn again without simulating.
    """
    out = Path(out)
    if isinstance(source, str | Path) and not Path(source).is_dir():
        source = load_run(source)
    default = ["sweep"] if isinstance(source, Sweep) else ["convergence"] if isinstance(source, Run) else RECIPES
    recipes, written = [_recipe(name) for name in names or default], []
    choose("style", style, STYLES)
    for suffix in formats:
        require_image(out / f"{recipes[0].name}.{choose('format', suffix, FORMATS)}")
    for number, recipe in enumerate(recipes):
        progress(number / len(recipes))
        folders = (out, Path("results")) if reuse and source is None else ()
        kept = next((folder for folder in folders if _is_current(recipe, folder)), None)
        table, origin = _numbers(recipe, kept or source, quick)
        if kept != out:
            write_csv(table, out / f"{recipe.name}.csv")
            write_text(json.dumps(origin, indent=1, ensure_ascii=False) + "\n", out / f"{recipe.name}.json")
        figure = render(recipe, table, None, style)
        for suffix in formats:
            written.append(save(figure, out / f"{recipe.name}.{suffix}", style))
            figure.set_layout_engine("none")  # keep the layout for the other formats
    return written
