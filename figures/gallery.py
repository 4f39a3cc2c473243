"""Drawing and saving the figures. Numbers are kept beside each figure, so restyling never simulates again."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from importlib import import_module
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from triply import common, simulations, verify
from triply.common.errors import InputError, suggestion
from triply.common.fingerprints import source_digest
from triply.common.writing import replacing, require_separate, require_writable, write_csv, write_text
from triply.simulations import Run, Sweep, compare, load_run

from .catalogue import FIGURES
from .ownership import MARK, origin_of, require_ours
from .plots import convergence, rules
from .plots.recipe import Recipe, series, titles
from .plots.style import STYLES, Sheet
from .presets import preset_runs

RECIPES: dict[str, Recipe] = {
    name: import_module(f".plots.{name.replace('-', '_')}", __package__).RECIPE for name in FIGURES
}
FORMATS = ("png", "pdf", "svg")
MAX_PANELS = 12
_TEXTS = ["panel", "series"]  # the columns of a table that are not numbers

OF_RUNS_ALONE = {recipe.name: recipe for recipe in (rules.SWEEP, rules.COMPARISON)}  # they have no presets

Source = Run | Sweep | str | Path | Mapping[str, Any] | list[Any] | tuple[Any, ...] | None


class Numbers(NamedTuple):
    """A figure's table, and what made it."""

    table: pd.DataFrame
    origin: dict[str, Any]


def choose(kind: str, name: str, known: Iterable[str]) -> str:
    if name not in known:
        raise InputError(f"there is no {kind} '{name}'; {suggestion(name, known)}")
    return name


def _recipe(name: str) -> Recipe:
    return (RECIPES | OF_RUNS_ALONE)[choose("figure", name, RECIPES | OF_RUNS_ALONE)]


@cache
def _code_hash() -> str:
    """Identify all the code and presets that a preset figure's numbers can depend on."""
    files = [path for package in (common, simulations, verify) for path in Path(package.__path__[0]).rglob("*")]
    files += [*Path(__file__).parent.iterdir(), *Path(__file__).with_name("plots").iterdir()]
    return source_digest(path for path in files if path.suffix in (".py", ".toml"))


def _computed(recipe: Recipe, runs: Sequence[Run], **origin: Any) -> Numbers:
    versions = simulations.library_versions() | {name: version(name) for name in ("sympy", "matplotlib")}
    settings = [{"settings": run.as_dict()["settings"], "data_hash": run.identity["data"]} for run in runs]
    about = {"figure": recipe.name, "caption": recipe.caption, "runs": settings, "versions": versions}
    return Numbers(pd.concat(recipe.tabulate(runs), ignore_index=True), about | origin)


@cache
def preset_numbers(recipe: Recipe, quick: bool) -> Numbers:
    runs = [run for name in recipe.presets for run in preset_runs(name, quick)]
    return _computed(recipe, runs, quick=quick, code_hash=_code_hash())


def saved_numbers(name: str, folder: Path) -> Numbers:
    """Read the numbers that were saved beside a figure."""
    try:
        table = pd.read_csv(
            folder / f"{name}.csv", dtype=dict.fromkeys(_TEXTS, str), keep_default_na=False, na_values=""
        )
        table[_TEXTS] = table[_TEXTS].fillna("").replace(r"^'([=+@-])", r"\1", regex=True)  # as write_csv guards them
        origin = dict(json.loads((folder / f"{name}.json").read_bytes()))
        return Numbers(table.astype(dict.fromkeys(("x", "value", "stderr"), float)), origin)
    except (OSError, ValueError, KeyError, TypeError):
        raise InputError(f"{folder} has no readable {name}.csv and {name}.json") from None


def _numbers(recipe: Recipe, source: Source, quick: bool, *, bounds: bool) -> Numbers:
    if source is None:
        if not recipe.presets and recipe.takes_any_run:
            raise InputError(f"the figure {recipe.name} is drawn from runs of yours")
        return preset_numbers(recipe, quick)
    if isinstance(source, str | Path):
        if Path(source).is_dir():
            return saved_numbers(recipe.name, Path(source))
        source = load_run(source)
    runs = list(compare([source] if isinstance(source, Run | Sweep) else source))
    if not recipe.takes_any_run:
        possible = ", ".join(name for name in (*RECIPES, *OF_RUNS_ALONE) if _recipe(name).takes_any_run)
        raise InputError(f"{recipe.name} has its own runs; a saved run can give {possible}")
    if len(runs) > (1 if recipe.name == "lemma-a1" else MAX_PANELS) and recipe.name not in OF_RUNS_ALONE:
        raise InputError(f"{recipe.name} cannot show {len(runs)} runs; draw sweep, or pass one run")
    if recipe.without_bounds and not bounds:
        recipe = replace(recipe, tabulate=recipe.without_bounds)
    return _computed(recipe, runs, caption=f"{recipe.name}, from a run on {titles(runs[:1])[0]}.")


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
    bounds: bool = False,
) -> Figure:
    """Draw a figure and return it.

    Args:
        name: one of `FIGURES`, or `sweep`, or `comparison`.
        source: a run, a sweep or a saved run's path; a list of those, or a mapping from labels to them; or a folder of
            saved numbers. By default the figure's presets, which are simulated once in a process.
        ax: your own axes, one for each panel. With fewer, the first panels are drawn.
        style: `paper` or `talk`.
        quick: use smaller presets.
        bound: for `convergence` of a run, a curve to add, with a value for each of its t.
        bounds: for `convergence` of your runs, whether to add the paper's bounds whose hypotheses hold.
    """
    recipe = _recipe(name)
    table = _numbers(recipe, source, quick, bounds=bounds).table
    if bound is not None:
        if name != "convergence" or not isinstance(source, Run):
            raise InputError("a bound is drawn on the convergence of a single run")
        table = pd.concat([table, series(titles([source])[0], convergence.OWN, source.t, bound)], ignore_index=True)
    return render(recipe, table, ax, style)


def require_style(style: str) -> None:
    choose("style", style, STYLES)


def require_image(path: Path) -> None:
    """Fail now if a figure could not be saved there."""
    choose("format", path.suffix.lower().lstrip("."), FORMATS)
    require_writable(path)


def _save(figure: Figure, path: Path, style: str, mark: str | None = None) -> Path:
    require_image(path)
    metadata: dict[str, Any] = {".pdf": {"CreationDate": None}, ".svg": {"Date": None}}.get(path.suffix.lower(), {})
    with matplotlib.rc_context(STYLES[style]), replacing(path) as draft:
        figure.savefig(draft, metadata=metadata | ({"Creator": mark} if mark else {}))
    return path


def save(figure: Figure, path: str | Path, style: str = "paper") -> Path:
    """Save a figure as PNG, PDF or SVG, with no date in it."""
    return _save(figure, Path(path), style)


def is_of_presets(origin: dict[str, Any]) -> bool:
    """Return whether saved numbers are those of the report's figure, and not of a user's run."""
    return "code_hash" in origin


def _is_current(recipe: Recipe, folder: Path, quick: bool) -> bool:
    """Return whether a folder holds numbers that today's code would give, from runs at least as large as asked."""
    try:
        origin = saved_numbers(recipe.name, folder).origin
    except InputError:
        return False
    return origin.get("code_hash") == _code_hash() and (quick or not origin["quick"])


def _stem(recipe: Recipe, out: Path, source: Source) -> Path:
    """Return where a figure goes. That of a user's run never takes the place of the report's."""
    plain = out / recipe.name
    if isinstance(source, str | Path):
        is_users = not is_of_presets(origin_of(Path(source, recipe.name)))
    else:
        is_users = source is not None
    return out / f"{recipe.name}-of-run" if is_users and is_of_presets(origin_of(plain)) else plain


def save_figures(
    names: Sequence[str] = (),
    out: str | Path = "results",
    *,
    style: str = "paper",
    formats: Sequence[str] = ("png",),
    source: Source = None,
    quick: bool = False,
    reuse: bool = True,
    bounds: bool = False,
    progress: Callable[[float], None] = lambda share: None,
) -> list[Path]:
    """Save figures, each with its numbers as CSV and its caption, settings and versions as JSON.

    Unless `reuse` is off, current numbers in `out` or in results/ are drawn again without simulating. Only files that
    this function made are replaced.
    """
    out = Path(out)
    inputs = []
    if isinstance(source, str | Path) and not Path(source).is_dir():
        inputs.append(Path(source))
        source = load_run(source)
    if isinstance(source, Mapping | list | tuple):
        inputs += [
            Path(one)
            for one in (source.values() if isinstance(source, Mapping) else source)
            if isinstance(one, str | Path)
        ]
        names, source = names or ["comparison"], compare(source)
    default = ["sweep"] if isinstance(source, Sweep) else ["convergence"] if isinstance(source, Run) else RECIPES
    stems = {recipe: _stem(recipe, out, source) for recipe in map(_recipe, names or default)}
    require_style(style)
    suffixes = [f".{choose('format', suffix, FORMATS)}" for suffix in dict.fromkeys(formats)]
    files = [stem.with_suffix(suffix) for stem in stems.values() for suffix in (".csv", ".json", *suffixes)]
    require_separate(files, inputs)
    require_ours(files)
    written = []
    for number, (recipe, stem) in enumerate(stems.items()):
        progress(number / len(stems))
        folders = (out, Path("results")) if reuse and source is None else ()
        kept = next((folder for folder in folders if _is_current(recipe, folder, quick)), None)
        table, origin = _numbers(recipe, kept or source, quick, bounds=bounds)
        figure = render(recipe, table, None, style)
        for suffix in suffixes:
            written.append(_save(figure, stem.with_suffix(suffix), style, MARK))
            figure.set_layout_engine("none")  # keep the layout for the other formats
        if kept != out:
            _save_numbers(Numbers(table, origin), stem)
    return written


def _save_numbers(numbers: Numbers, stem: Path) -> None:
    earlier = origin_of(stem)
    may_have_unmarked_images = earlier and "mark" not in earlier
    origin = {key: value for key, value in numbers.origin.items() if key != "mark"}
    origin |= {} if may_have_unmarked_images else {"mark": MARK}
    write_csv(numbers.table, stem.with_suffix(".csv"))
    write_text(json.dumps(origin, indent=1, ensure_ascii=False) + "\n", stem.with_suffix(".json"))
