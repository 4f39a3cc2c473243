"""Data as other tools write it is read as its owner means it."""

import bz2
import gzip
import io
import lzma
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from support import TABLES

from triply.simulations import Family, InputError, Kernel, Planner, load_experiment, named_loss, simulate
from triply.simulations.inputs import reading

REFERENCE = 0.34540748
CSV, SPARSE = (TABLES / "ref.csv").read_text(), (TABLES / "ref.libsvm").read_text()
FRAME = pd.read_csv(TABLES / "ref.csv")
ROWS = CSV.partition("\n")[2]


@pytest.fixture
def plan(tmp_path):
    def plan(name, content, kernels=None, **settings):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return Planner().plan(load_experiment(tmp_path / name, {"kernels": kernels} | settings))

    return plan


def objective(plan):
    return pytest.approx(plan.problem.optimum.objective, abs=1e-8)


def savetxt(**options):
    text = io.StringIO()
    np.savetxt(text, FRAME[["y", "a", "b", "c"]], **options)
    return text.getvalue()


AS_REFERENCE = {
    "pandas' numbered header": ("d.csv", "0,1,2,0\n" + ROWS, {}),
    "the same, said so": ("d.csv", "0,1,2,0\n" + ROWS, {"header": True}),
    "the same, with its index": ("d.csv", FRAME.set_axis([0, 1, 2, 0], axis=1).to_csv(), {}),
    "the same, with a named target": ("d.csv", "0,1,2,target\n" + ROWS, {}),
    "the same, with labels ±1": ("d.csv", "0,1,2,0\n" + ROWS.replace(",0\n", ",-1\n"), {}),
    "R's row names": ("d.csv", FRAME.to_csv().removeprefix(","), {}),
    "R's row names, with spaces": ("d.txt", FRAME.to_csv(sep=" ").removeprefix(" "), {}),
    "an index saved twice": ("d.csv", FRAME.reset_index(names="Unnamed: 0").to_csv(), {}),
    "row numbers with no header": ("d.csv", FRAME.to_csv(header=False), {}),
    "savetxt": ("d.csv", savetxt(header="y,a,b,c", delimiter=","), {"target": "y"}),
    "savetxt, with spaces": ("d.txt", savetxt(header="made today\ny a b c"), {"target": "y"}),
    "no suffix": ("a9a", SPARSE, {}),
    "another suffix": ("d.data", ROWS, {}),
    "gzip": ("d.csv.gz", gzip.compress(CSV.encode()), {}),
    "bzip2": ("d.bz2", bz2.compress(SPARSE.encode()), {}),
    "xz": ("d.csv.xz", lzma.compress(CSV.encode()), {}),
}


@pytest.mark.parametrize("form", AS_REFERENCE)
def test_gives_the_reference_problem(plan, form):
    name, content, settings = AS_REFERENCE[form]
    assert objective(plan(name, content, **settings)) == REFERENCE


def test_what_is_unpacked_has_a_limit_and_damage_is_named(plan, monkeypatch):
    with pytest.raises(InputError, match="cannot read"):
        plan("cut.csv.gz", gzip.compress(CSV.encode())[:99])
    monkeypatch.setattr(reading, "MAX_BYTES", 2**20)
    with pytest.raises(InputError, match="limit of 1 MiB"):
        plan("bomb.csv.gz", gzip.compress(b"1,2\n" * 2**19))


@pytest.mark.parametrize("name", ["Id", "Unnamed: 0", "PassengerId", "n"])
def test_row_numbers_are_left_out_unless_kept(plan, name):
    text = (TABLES / "id_column.csv").read_text().replace("Id", name)
    left_out = plan("d.csv", text)
    assert objective(left_out) == 0.63817495 and f"left out '{name}'" in left_out.problem.description
    assert plan("d.csv", text, keep=[name]).problem.optimum.objective < 0.5


def test_an_only_input_is_never_left_out(plan):
    assert "1 input" in plan("d.csv", "t,y\n" + "".join(f"{k},{k**0.5}\n" for k in range(20))).problem.description


def test_several_classes_need_a_choice(plan):
    codes = (TABLES / "three_classes.csv").read_text()
    with pytest.raises(InputError, match="3 classes; set positive.*name a loss"):
        plan("d.csv", codes)
    assert plan("d.csv", codes, loss="huber").experiment["loss"] == "huber"
    frame = pd.read_csv(TABLES / "three_classes.csv")
    by_hand = plan("d.csv", frame.assign(**{"class": frame["class"] == 1}).to_csv(index=False))
    words = frame.assign(**{"class": frame["class"].map({0: "red", 1: "green", 2: "blue"})}).to_csv(index=False)
    for chosen in (plan("d.csv", codes, positive=1), plan("d.csv", words, positive="Green")):
        assert np.array_equal(chosen.problem.design.y, by_hand.problem.design.y)
    with pytest.raises(InputError, match="did you mean 'green'"):
        plan("d.csv", words, positive="grean")


def test_a_mark_for_missing_can_be_a_category(plan):
    text = (TABLES / "question_category.csv").read_text()
    with pytest.raises(InputError, match='missing = "category"'):
        plan("d.csv", text)
    named = plan("d.csv", text.replace("?", "other"))
    for mark in ("?", "NA"):
        assert objective(plan("d.csv", text.replace("?", mark), missing="category")) == named.problem.optimum.objective
    with pytest.raises(InputError, match="column 'a'.*missing"):
        plan("d.csv", text.replace("0.346", "?"), missing="category")


def test_libsvm_columns_are_named_by_their_indices(plan):
    assert objective(plan("d.libsvm", SPARSE, ignore=["x3"])) == 0.31221858
    with pytest.raises(InputError, match="no column 'x9'"):
        plan("d.libsvm", SPARSE, ignore=["x9"])
    third = [{"columns": ["x3"]}]
    with_zero = plan("d.libsvm", SPARSE.replace("+1 1:", "+1 0:1 1:", 1), third)
    assert objective(with_zero) == plan("d.libsvm", SPARSE, third).problem.optimum.objective


def test_a_users_loss_says_how_it_takes_two_labels():
    experiment, logistic = load_experiment(TABLES / "ref.csv"), named_loss("logistic")
    with pytest.raises(InputError, match="binary=True"):
        Planner(replace(logistic, binary=None)).plan(experiment)
    assert objective(Planner(logistic).plan(experiment)) == REFERENCE
    assert set(Planner(replace(logistic, binary=False)).plan(experiment).problem.design.y) == {0, 1}


@pytest.mark.parametrize("scale", [1, 1.3, 2**0.5, 1.55])
def test_a_sampler_must_match_its_kernel(scale):
    family = Family(
        "rbf",
        gram=lambda a, b: np.exp(-((a[:, None] - b) ** 2).sum(axis=2)),
        frequencies=lambda rng, shape: scale * rng.standard_normal(shape),
    )
    experiment = load_experiment(TABLES / "ref.csv", {"seeds": 2, "steps": 10})
    if scale == 2**0.5:
        assert simulate(experiment, kernels=[Kernel(family, 2)]).e[0] > 0
    else:
        with pytest.raises(InputError, match="does not match"):
            simulate(experiment, kernels=[Kernel(family, 2)])
