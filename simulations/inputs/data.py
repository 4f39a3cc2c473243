"""From a file or a built-in name to inputs and targets."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from triply.common.arrays import Array
from triply.common.errors import InputError, located, suggestion

from .columns import category, find_column, find_columns, is_row_number
from .encoding import Encoding, Scaling, Table
from .in_memory import InMemory
from .settings import DataSettings

if TYPE_CHECKING:
    import pandas as pd

MAX_CODES = 10  # whole values in a target that may be class codes; more, if they count up from 0 or 1
TARGET_NAMES = ("label", "labels", "class", "target", "outcome", "y")
_PICK = "set positive under [data] to pick one class against the rest"


@dataclass(frozen=True, eq=False)
class Dataset:
    """Encoded points: the n training points first, then the held-out ones."""

    x: Array
    y: Array
    n: int
    encoding: Encoding
    scaling: Scaling | None  # of the encoded inputs
    source_columns: list[str]  # with the target, and those that are left out
    target: str
    labels: tuple[str, str] | None  # the two values of the target, lower first, if it has just two
    description: str

    @property
    def class_count(self) -> int | None:
        """How many classes the target seems to code, if it is a few whole numbers that are often repeated."""
        codes = np.unique(self.y)
        counts_up = codes[0] in (0, 1) and codes[-1] - codes[0] == len(codes) - 1
        is_few = len(codes) <= (10 * MAX_CODES if counts_up else MAX_CODES) and 3 * len(codes) <= len(self.y)
        return len(codes) if is_few and (codes == codes.round()).all() else None

    def targets(self, *, binary: bool | None, standardize: bool) -> Array:
        """Return y as ±1 for a `binary` loss, else as it is or standardised. None is a loss that does not say."""
        if binary is None and self.labels and (np.abs(self.y) != 1).any():
            raise InputError(
                f"the target '{self.target}' has the labels {' and '.join(self.labels)}; give your Loss binary=True "
                "to receive them as −1 and +1, or binary=False to receive them as they are"
            )
        if binary:
            if self.labels is None:
                count = len(np.unique(self.y))
                raise InputError(
                    f"logistic loss needs two labels, but the target '{self.target}' has {count} values; {_PICK}"
                )
            return np.where(self.y > self.y.min(), 1.0, -1.0)
        return Scaling.of(self.y[: self.n]).applied(self.y) if standardize else self.y

    def in_targets_units(self, standardized: Array) -> Array:
        mean, spread = Scaling.of(self.y[: self.n])
        return mean + spread * standardized

    def scaled(self, encoded: Array) -> Array:
        return self.scaling.applied(encoded) if self.scaling else encoded

    def without_held_out(self) -> "Dataset":
        return replace(self, x=self.x[: self.n], y=self.y[: self.n])


def ripple_target(x: Array) -> Array:
    """Return the noise-free target of `ripple` at the rows of x."""
    radius = np.linalg.norm(x, axis=1)
    return np.cos(np.pi * radius / 2) * np.exp(-np.pi * radius / 10)


def _builtin(settings: DataSettings) -> dict[str, Any]:
    """Return the columns by name, with the target last."""
    if settings.builtin == "ripple":
        rng = np.random.default_rng(settings.seed)
        x = rng.uniform(-5, 5, (settings.points or 512, 2))
        return {"x1": x[:, 0], "x2": x[:, 1], "y": ripple_target(x) + 0.1 * rng.standard_normal(len(x))}
    from sklearn.datasets import load_breast_cancer, load_diabetes

    if settings.builtin == "diabetes":
        bunch, target = load_diabetes(scaled=False), "progression"
        y = Scaling.of(bunch.target).applied(bunch.target)
    else:
        bunch, target = load_breast_cancer(), "diagnosis"
        y = bunch.target_names[bunch.target]
    return dict(zip(map(str, bunch.feature_names), bunch.data.T, strict=True)) | {target: y}


def _against_the_rest(name: str, values: np.ndarray, positive: str | float) -> tuple[Array, tuple[str, str]]:
    wanted = f"{positive:g}" if isinstance(positive, float) else category(positive)
    distinct, codes = np.unique(values, return_inverse=True)
    classes = [f"{value:g}" for value in distinct] if values.dtype.kind == "f" else list(distinct)
    if classes.count(wanted) != 1:
        raise InputError(f"data.positive: the target '{name}' has no class '{wanted}'; {suggestion(wanted, classes)}")
    return np.where(codes == classes.index(wanted), 1.0, -1.0), ("the rest", wanted)


def _target(name: str, values: np.ndarray, positive: str | float | None) -> tuple[Array, tuple[str, str] | None]:
    distinct = np.unique(values)
    if len(distinct) == 1:
        raise InputError(f"the target '{name}' is constant, so there is nothing to learn")
    if positive is not None:
        return _against_the_rest(name, values, positive)
    if values.dtype.kind == "f":
        return values, (f"{distinct[0]:g}", f"{distinct[1]:g}") if len(distinct) == 2 else None
    if len(distinct) != 2:
        examples = ", ".join(f"'{text:.20}'" for text in distinct[:4])
        raise InputError(
            f"the target '{name}' should be numbers or two labels, but has {len(distinct)}: {examples}; {_PICK}"
        )
    return np.where(values == distinct[1], 1.0, -1.0), (str(distinct[0]), str(distinct[1]))


def _default_target(names: list[str]) -> str:
    """Return the last column, unless the names point to another."""
    suspects = [name for name in names if name.lower() in TARGET_NAMES]
    if suspects and suspects[-1] != names[-1]:
        raise InputError(
            f"the target could be '{suspects[0]}' or the last column, '{names[-1]}'; set target under [data]"
        )
    return names[-1]


class _Source(NamedTuple):
    """The columns to use by name, with the `target` among them, in the data and in any separate `test` data."""

    table: Table
    test: Table | None
    target: str
    all_columns: list[str]
    remarks: list[str]


def _target_name(names: list[str], settings: DataSettings) -> str:
    if not names:
        raise InputError("every column is ignored")
    known = settings.file.target if isinstance(settings.file, InMemory) else None
    wanted = known if settings.target is None else settings.target
    return _default_target(names) if wanted is None else find_column(names, wanted)


def _without_row_numbers(frame: "pd.DataFrame", kept: set[str], remarks: list[str]) -> dict[str, np.ndarray]:
    table, lines = {name: frame[name].to_numpy() for name in frame}, frame.index.to_numpy()
    for place, name in enumerate(frame):
        if name not in kept and len(table) > 2 and is_row_number(name, table[name], lines, is_first=place == 0):
            del table[name]
            remarks.append(f"left out '{name}', which numbers the rows (keep = [\"{name}\"] makes it an input)")
    return table


def _test_table(
    settings: DataSettings, names: list[str], all_columns: list[str], target: str, remarks: list[str]
) -> Table:
    """In LIBSVM, an index that the test data lacks is 0. One that only it has would be standardised to 0."""
    from .reading import ALL_COLUMNS, IS_SPARSE, read_table

    own_target = (settings.test.target if isinstance(settings.test, InMemory) else None) or target
    with located("data.test"):
        frame, own_remarks = read_table(settings.test, settings, wanted=[*names, own_target])
        if own_target not in frame:
            raise InputError(f"there is no column '{target}', which is the target")
        if frame.attrs.get(IS_SPARSE):
            if not settings.standardize and (last := frame.attrs[ALL_COLUMNS][-2]) not in all_columns:
                raise InputError(f"it has the index {last[1:]}, which the data lacks; set width = {last[1:]}")
            frame = frame.reindex(columns=names, fill_value=0.0)
    frame.attrs = {}
    remarks += [f"test data: {remark}" for remark in own_remarks]
    return {name: frame[name].to_numpy() for name in frame} | {target: frame[own_target].to_numpy()}


def _source(settings: DataSettings) -> _Source:
    remarks: list[str] = []
    if settings.builtin:
        table = _builtin(settings)
        all_columns = list(table)
        target = find_column(all_columns, len(table) if settings.target is None else settings.target)
        ignored = set(find_columns(all_columns, settings.ignore)) - {target}
        table = {name: values for name, values in table.items() if name not in ignored}
    else:
        from .reading import ALL_COLUMNS, read_table

        frame, remarks = read_table(settings.file, settings)
        all_columns, target = frame.attrs[ALL_COLUMNS], _target_name(list(frame), settings)
        frame.attrs = {}  # pandas copies them with every column
        table = _without_row_numbers(frame, {target, *find_columns(list(frame), settings.keep)}, remarks)
    test = None if settings.test is None else _test_table(settings, list(table), all_columns, target, remarks)
    return _Source(table, test, target, all_columns, remarks)


def _all_targets(source: _Source, positive: str | float | None) -> tuple[Array, tuple[str, str] | None]:
    """Return the data's targets, followed by those of any test data."""
    name, values = source.target, source.table[source.target]
    y, labels = _target(name, values, positive)
    if source.test is None:
        return y, labels
    more = source.test[name]
    if (more.dtype.kind == "f") != (values.dtype.kind == "f"):
        raise InputError(f"data.test: the target '{name}' is numbers in one table and text in the other")
    if labels and positive is None and (others := sorted(set(more) - set(values))):
        raise InputError(f"data.test: it has the label '{others[0]}', where the data has {' and '.join(labels)}")
    return _target(name, np.concatenate([values, more]), positive)


def _chosen_rows(count: int, settings: DataSettings) -> tuple[np.ndarray, int]:
    """Return the rows to train on followed by those to hold out, and how many there are of the first."""
    kept = min(settings.points or count, count)
    held = max(1, round(settings.holdout * kept)) if settings.holdout else 0
    if held >= kept:
        raise InputError(f"holdout = {settings.holdout} leaves none of the {kept} points to train on")
    order = np.random.default_rng([settings.seed, 1]).permutation(count)
    n = kept - held
    return np.concatenate([np.sort(order[:n]), np.sort(order[n:kept])]), n


def _description(source: _Source, encoding: Encoding, labels: tuple[str, str] | None, n: int, held: int) -> str:
    rows = len(source.table[source.target])
    parts = [f"{rows} rows", f"{len(encoding.categories)} input columns", f"target '{source.target}'"]
    if labels:
        parts[-1] += f" with labels {labels[0]} and {labels[1]}"
    if texts := [f"{name} ({len(found)})" for name, found in encoding.categories.items() if found]:
        parts.append("text as categories in " + ", ".join(texts))
    if constant := sum((source.table[name] == source.table[name][0]).all() for name in encoding.categories):
        parts.append(f"{constant} constant column(s)")
    if n < rows or held:
        kind = "in the test data" if source.test else "held out"
        parts.append(f"{n} points to train on" + (f" and {held} {kind}" if held else ""))
    return "; ".join([*parts, *source.remarks, *(encoding.remarks_on(source.test) if source.test else ())])


def load_data(settings: DataSettings) -> Dataset:
    """Read, encode, subsample, split and standardise."""
    source = _source(settings)
    y, labels = _all_targets(source, settings.positive)
    encoding = Encoding.of({name: values for name, values in source.table.items() if name != source.target})
    if not encoding.categories:
        raise InputError(f"there is no input column beside the target '{source.target}'")
    x = encoding.encoded(source.table)
    rows, n = _chosen_rows(len(x), settings)
    if not np.ptp(y[rows[:n]]):
        raise InputError(f"the target '{source.target}' is constant on the {n} points to train on; raise points")
    if source.test is not None:
        rows = np.append(rows, np.arange(len(x), len(y)))
        with located("data.test"):
            x = np.vstack([x, encoding.encoded(source.test)])
    x, scaling = x[rows], Scaling.of(x[rows[:n]]) if settings.standardize else None
    description = _description(source, encoding, labels, n, len(rows) - n)
    scaled = scaling.applied(x) if scaling else x
    return Dataset(scaled, y[rows], n, encoding, scaling, source.all_columns, source.target, labels, description)
