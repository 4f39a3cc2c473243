"""Files as people save them give the clean file's result, or a message that names the cause."""

import numpy as np
import pytest
from support import RIPPLE64

from triply.simulations import InputError, Planner, load_data, load_experiment
from triply.simulations.runs import memory

CLEAN = "a,b,y\n1.5,-2,0.25\n3.25,4,-1\n5,6.5,2\n"
X, Y = [[1.5, -2], [3.25, 4], [5, 6.5]], [0.25, -1, 2]


@pytest.fixture
def read(tmp_path):
    def read(text, **settings):
        (tmp_path / "data").write_bytes(text if isinstance(text, bytes) else text.encode())
        return load_data(load_experiment({"data": {"file": tmp_path / "data", "standardize": False} | settings}).data)

    return read


SAME = {
    "clean": CLEAN,
    "no header": CLEAN.partition("\n")[2],
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": CLEAN.replace(",", "   "),
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "quoted decimal commas": 'a,b,y\n"1,5",-2,"0,25"\n"3,25",4,-1\n5,"6,5",2\n',
    "byte-order mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "titles": "Measurements, 2024\nsecond run,,\n,,\n" + CLEAN,
    "comments": "# made by a script\n" + CLEAN,
    "a comment and a blank line": "# a,b,y\n  \n" + CLEAN,
    "separator hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "empty rows and columns": "\n" + CLEAN.replace("\n", ",\n,,,\n\n"),
    "padding": CLEAN.replace(",", " , "),
    "typographic minus": CLEAN.replace("-", "−"),
    "row labels": ",a,b,y\n0,1.5,-2,0.25\n1,3.25,4,-1\n2,5,6.5,2\n",
    "R's row names": 'a,b,y\n"1",1.5,-2,0.25\n"2",3.25,4,-1\n"3",5,6.5,2\n',
    "an identifier": "a,Sample ID,b,y\n1.5,17,-2,0.25\n3.25,9,4,-1\n5,40,6.5,2\n",
    "savetxt's header": "# " + CLEAN,
    "libsvm": "0.25 1:1.5 2:-2\n-1 1:3.25 2:4\n2 1:5 2:6.5\n",
    "libsvm, untidy": "\ufeff# note\r\n0.25\t1:1.5  2:-2 \r\n\r\n-1 1:3.25 2:4 # x\r\n+2 1:5 2:6.5",
}


@pytest.mark.parametrize("form", SAME)
def test_gives_the_clean_result(read, form):
    data = read(SAME[form])
    assert (data.x.tolist(), data.y.tolist()) == (X, Y)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (CLEAN.replace("4", ""), "line 3, column 'b'.*missing"),
        (CLEAN.replace("4", "NA"), "line 3, column 'b'.*missing"),
        (CLEAN.replace("3.25", "#DIV/0!"), "line 3, column 'a'.*missing"),
        (CLEAN.replace("3.25", "#3"), "line 3, column 'a'"),
        ("a;y\n1.234;1\n2.500;2\n", "decimals or thousands"),
        (CLEAN.replace("4", "four"), "line 3, column 'b'"),
        (CLEAN.replace("4", "inf"), "line 3, column 'b'.*infinite"),
        (CLEAN.replace("4", "4,4"), "line 3 has more cells"),
        ("a,y\n5%,1\n6%,2\n5%,3\n", "'5%' is not a plain number"),
        ("a,y\n5 kg,1\n6 kg,2\n5 kg,3\n", "'5 kg' is not a plain number"),
        ("a;y\n1,234;1\n2,500;2\n", "decimals or thousands"),
        ("a;y\n1,5;1\n2.500;2\n", "line 3, column 'a'"),
        ("0,1,2\n" + CLEAN.partition("\n")[2], "header = true or false"),
        (CLEAN + CLEAN, "line 5 repeats the header"),
        (CLEAN.replace("b", "a"), "two columns are named 'a'"),
        ("id,y\nann,1\nbob,2\ncy,3\n", 'ignore = \\["id"\\]'),
        ("a,y\n1,cat\n2,dog\n3,eel\n", "two labels.*set positive"),
        ("1 1:2\n-1 1:x\n1 1:3\n", "line 2 is not LIBSVM"),
        ("1 1:2\n-1 2000000000:1\n", "limit"),
        ("1 1:1 40000000:1\n0 1:2\n", "columns pass the limit"),
        ("1 0:1 1:1 2:.5 3:.2\n-1 0:2 1:.5 2:1 3:.1\n1 0:3 1:.2 2:.1 3:1\n", "precomputed kernel"),
        ("% note\n@relation toy\n@attribute a numeric\n@data\n1,2\n", "ARFF"),
        (CLEAN.replace("4", "<NA>"), "line 3, column 'b'.*missing"),
        ("a,y\n1,1\n2,1\n3,1\n", "target 'y' is constant"),
        ("Class,a,b\n1,2,3\n0,4,5\n", "could be 'Class' or the last column"),
        ("a,b\n1.5,2,0\n2.5,3,1\n3.5,1,1\n", "column 3 has no name"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
        ("", "no data"),
        ("a,y\n", "no data"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_names_the_cause(read, text, cause):
    with pytest.raises(InputError, match=cause):
        read(text)


def test_the_options_that_messages_name(read):
    assert read(CLEAN.replace("4", ""), missing="drop").y.tolist() == [0.25, 2]
    assert read("a;y\n1,234;1\n2,500;2\n", decimal=",").x.tolist() == [[1.234], [2.5]]
    assert read("0,1,2\n" + CLEAN.partition("\n")[2], header=True).x.tolist() == X
    assert read("id,a,y\nann,7,1\nbob,8,2\ncy,9,3\n", ignore=["ID"]).x.tolist() == [[7], [8], [9]]
    assert read(CLEAN, target="A").y.tolist() == read(CLEAN, target=1).y.tolist() == [1.5, 3.25, 5]


@pytest.mark.parametrize("labels", ["0 1 0", "-1 +1 -1", "no yes NO", "False TRUE false", "2 4 2", "<=50K >50K <=50K."])
def test_any_two_labels(read, labels):
    data = read("x,y\n" + "".join(f"{k},{label}\n" for k, label in enumerate(labels.split())))
    assert data.targets(binary=True, standardize=False).tolist() == [-1, 1, -1]


def test_text_constant_and_duplicate_rows_with_a_kernel_for_each_group(tmp_path):
    (tmp_path / "d.csv").write_text(
        "colour,k,x,y\nred,0.1,1,1\nBlue,0.1,2,0\nRed ,0.1,1,1\nblue,0.1,5,0\nred,0.1,4,0\n"
    )
    kernels = [{"columns": ["colour"]}, {"columns": ["x", "k"]}, {"columns": ["k"]}]
    plan = Planner().plan(load_experiment({"data": {"file": tmp_path / "d.csv"}, "kernels": kernels}))
    gram = plan.problem.design.gram
    assert gram[0, 0, 4] == 1 > gram[0, 0, 1] and gram[1, 0, 2] == 1 > gram[1, 0, 4] and (gram[2] == 1).all()
    assert "5 rows; 3 input columns; target 'y' with labels 0 and 1" in plan.problem.description


def test_held_out_points_do_not_shape_the_scaling():
    data = load_data(load_experiment("diabetes", {"holdout": 0.25, "points": 200}).data)
    assert (data.n, len(data.x)) == (150, 200)
    assert np.abs(data.x[:150].mean(axis=0)).max() < 1e-12 < np.abs(data.x.mean(axis=0)).min()


def test_an_experiment_file_as_windows_saves_it(tmp_path):
    text = RIPPLE64.read_text(encoding="utf-8").replace("ripple64.csv", (RIPPLE64.parent / "ripple64.csv").as_posix())
    (tmp_path / "e.toml").write_bytes(("\ufeff" + text.replace("logcosh", " LogCosh").replace("\n", "\r\n")).encode())
    assert load_experiment(tmp_path / "e.toml") == load_experiment(RIPPLE64)


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ("p=1", "model.p: should be greater than 1"),
        ("p=nan", "model.p"),
        ("nu=0", "model.nu: should be greater than 0"),
        ("Cq=1.9", "m^(1/p) = 2"),
        ("algorithm.thetta=1", "did you mean 'theta'"),
        ("runs.seeds=1", "did you mean 'run'"),
        ("seeds=true", "seeds cannot be true"),
        ("data.file=nowhere.csv", "nowhere.csv"),
        ("loss=logistic", "logistic loss needs two labels"),
        ("kernels.2.bandwidth=0", "kernels[2].bandwidth"),
        ("kernels.columns=[]", "columns: the list is empty"),
        ("target=z", "no column 'z'"),
        ("holdout=0.999", "holdout"),
        ("steps", "should look like"),
    ],
)
def test_a_bad_setting_exits_2_with_one_line(triply, setting, cause):
    assert triply("simulate", RIPPLE64, "--set", setting).refused(cause)


def test_other_bad_input_exits_2_with_one_line(triply, tmp_path):
    (tmp_path / "deep.toml").write_text("a = " + "[" * 5000 + "]" * 5000)
    assert triply("simulate", "deep.toml").refused("nested")
    assert triply("simulate", "missing.toml").refused("missing.toml")
    assert triply("simulate", "riple").refused("did you mean 'ripple'")
    assert triply("simulate", "ripple", "--plot", "x.doc").refused("format")
    assert triply("constants", "--p", 1).refused("p should be greater than 1")
    assert triply("constants", "--nu", -1).refused("nu should be greater than 0")
    assert triply("constants", "--Cq", 1, "--m", 4, "--p", 2).refused("m^(1/p)")


def test_a_problem_that_cannot_fit_is_refused_before_it_is_allocated(triply, monkeypatch):
    monkeypatch.setattr(memory, "available", lambda: 2**30)
    assert triply("simulate", "ripple", "--set", "points=200000").refused("set points =")
    assert triply("simulate", "ripple", "--set", "seeds=10000000").refused("lower seeds")


def test_a_data_file_stands_in_for_an_experiment(triply):
    assert "64 rows" in triply("simulate", RIPPLE64.with_suffix(".csv"), "--set", "steps=10").out


def test_init_writes_a_file_that_runs_and_never_replaces_one(triply):
    assert triply("init").code == 0
    shown = triply("simulate", "experiment.toml", "--set", "run.steps=100", "--set", "points=30").out
    assert "Defaults: theta = 300" in shown and "Theorem A does not apply" in shown
    assert triply("init").refused("already exists")
