"""Data from Python, separate test data, and views."""

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_matrix

from triply.simulations import InputError, Planner, load_data, load_experiment, simulate

RNG = np.random.default_rng(2)
X, Y = RNG.normal(size=(20, 12)), RNG.normal(size=20)
FRAME = pd.DataFrame(
    {"id": range(20), "a": X[:, 0], "big": X[:, 1] > 0, "hue": ["Red", "red ", "blue", "n/a"] * 5, "y": Y}
)


def data(source, **changes):
    return load_data(load_experiment(source, changes).data)


def are_same(one, other):
    return np.array_equal(one.x, other.x) and np.array_equal(one.y, other.y)


@pytest.mark.parametrize(
    "pair",
    [
        (X.tolist(), list(Y)),
        [X, Y[:, None]],
        (csr_matrix(X), Y),
        (pd.DataFrame(X, index=range(20, 0, -1)), pd.Series(Y)),
    ],
    ids=["lists", "column", "sparse", "pandas"],
)
def test_a_pair_in_any_usual_form_gives_what_its_file_does(pair, tmp_path):
    np.savetxt(tmp_path / "table.csv", np.column_stack([X, Y]), delimiter=",")
    assert are_same(data(pair), data(tmp_path / "table.csv"))


def test_a_frame_gives_what_its_file_does(tmp_path):
    FRAME.astype({"big": int}).to_csv(tmp_path / "table.csv", index=False)
    from_file = data(tmp_path / "table.csv", missing="drop")
    for source in (FRAME, FRAME.convert_dtypes(), FRAME.astype({"hue": "category"}), {"data": {"file": FRAME}}):
        found = data(source, missing="drop")
        assert are_same(found, from_file) and found.description == from_file.description


def test_the_data_is_copied_and_the_settings_stay_plain():
    mine = X.copy()
    experiment = load_experiment((mine, Y))
    mine[:] = 0
    assert are_same(load_data(experiment.updated({"nu": 1}).data), data((X, Y)))
    assert "20 rows in memory" in experiment.to_toml() and experiment.files == []


def test_the_pairs_target_is_never_taken_for_another_column():
    found = data((pd.DataFrame({"y": X[:, 0], "label": X[:, 1]}), Y))
    assert list(found.encoding.columns) == ["y", "label"] and np.array_equal(found.y, Y)


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (X, r"a pair \(X, y\) or a DataFrame"),
        (7, "a pair"),
        ((X, Y[1:]), "each of the 20 rows"),
        ((X, X), "one value for each"),
        ((X.reshape(20, 3, 4), Y), "a row for each point"),
        ((X[:0], Y[:0]), "no data"),
        ((np.where(X > 2, np.nan, X), Y), "row .*is missing"),
        ((np.ma.masked_greater(X, 2), Y), "is missing"),
        ((X * 1j, Y), "complex"),
        ((FRAME, FRAME.a), "a column of X too"),
        (FRAME.assign(a=pd.Timestamp(2020, 1, 1)), "datetime"),
        (FRAME.rename(columns={"big": "a"}), "two columns are called 'a'"),
        ({"data": {"builtin": "ripple"}, "sweep": {"data.test": [(X, Y)]}}, "only over files"),
        ({"data": {"file": (X, Y), "test": (X, Y), "holdout": 0.1}}, "not both"),
        ({"data": {"file": (X, Y), "test": (X[:, 1:], Y)}}, "data.test: there is no column 'x12'"),
        ({"data": {"file": (X, Y > 0), "test": (X, np.sign(Y))}}, "it has the label '-1"),
    ],
)
def test_refused(source, cause):
    with pytest.raises(InputError, match=cause):
        data(source)


def test_a_test_file_is_read_like_the_data_and_scaled_by_it(tmp_path):
    (tmp_path / "train.csv").write_text("a,kind,income\n1,x,<=50K\n3,y,>50K\n5,x,>50K\n7,y,<=50K\n")
    (tmp_path / "test.csv").write_text("income,a,kind\n>50K.,4,z\n>50K.,9,y\n")
    (tmp_path / "mine.toml").write_text('[data]\nfile = "train.csv"\ntest = "test.csv"\n')
    found = data(tmp_path / "mine.toml")
    np.testing.assert_allclose(found.x[4:], [[0, -1, -1], [5**0.5, -1, 1]])
    assert (found.n, found.y[4:].tolist()) == (4, [1, 1]) and "'z' in column 'kind'" in found.description
    assert tmp_path / "test.csv" in load_experiment(tmp_path / "mine.toml").files


@pytest.mark.parametrize("as_file", [False, True])
def test_the_columns_of_new_points_are_matched_in_any_letter_case(as_file, tmp_path):
    def given(frame):
        frame.to_csv(tmp_path / "new.csv", index=False)
        return tmp_path / "new.csv" if as_file else frame

    plain = FRAME[["a", "big", "y"]].astype(float)
    shouted, foreign = plain.rename(columns=str.upper), plain.add_prefix("other_")
    assert are_same(data(plain, test=given(shouted)), data(plain, test=plain))
    run = simulate(load_experiment(plain, {"steps": 9, "seeds": 2}))
    np.testing.assert_allclose(run.predict(given(shouted)), run.predict(plain))
    with pytest.raises(InputError, match="no column 'y'"):
        data(plain, test=given(foreign))
    for unclear in (foreign, shouted.assign(Big=0)):
        with pytest.raises(InputError, match="no column '(a|big)'"):
            run.predict(given(unclear))


def test_the_width_of_libsvm_files(tmp_path):
    (tmp_path / "train").write_text("1 1:1 3:2\n-1 2:1\n1 1:2\n")
    (tmp_path / "narrow").write_text("1 1:5\n")
    (tmp_path / "wide").write_text("-1 2:1 5:4\n")
    train, raw = tmp_path / "train", {"standardize": False}
    assert data(train, test=tmp_path / "narrow", **raw).x[3].tolist() == [5, 0, 0]
    assert data(train, test=tmp_path / "wide", width=6, **raw).x[3].tolist() == [0, 1, 0, 0, 4, 0]
    np.testing.assert_array_equal(
        data(train, test=tmp_path / "wide").x, data(train, test=tmp_path / "wide", width=5).x[:, :3]
    )
    for changes, cause in (({"test": tmp_path / "wide"}, "set width = 5"), ({"width": 2}, "above width = 2")):
        with pytest.raises(InputError, match=cause):
            data(train, **raw, **changes)


def view(columns, source=(X, Y)):
    experiment = load_experiment(source, {"kernels": [{"columns": columns}], "steps": 1})
    return [k + 1 for k in Planner().plan(experiment).problem.design.kernels[0].columns]


@pytest.mark.parametrize(
    "columns", ["x2..x4", "2..4", ["2-4"], "X2 : X4", range(2, 5), np.arange(2, 5), "x[2-4]", ["x2", "3..4"]]
)
def test_ranges_and_patterns(columns):
    assert view(columns) == [2, 3, 4]


def test_a_name_comes_before_a_pattern_or_a_range():
    frame = pd.DataFrame(X[:, :5], columns=["a", "b", "a-b", "a*", "c-d"]).assign(y=Y)
    assert [view(one, frame) for one in ("a-b", "a*", "?-?", "b..c-d")] == [[3], [4], [3, 5], [2, 3, 4, 5]]
    assert list(data((X, Y), ignore=["x1?", "2..9"]).encoding.columns) == ["x1"]


@pytest.mark.parametrize(
    ("columns", "cause"), [("z*", "no column matches"), ("0..3", "count from 1"), ("x4..x2", "backwards")]
)
def test_a_bad_view_is_refused(columns, cause):
    with pytest.raises(InputError, match=cause):
        view(columns)
