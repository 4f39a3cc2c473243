"""No command destroys a file."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from support import COMMAND, ROOT, TABLES, small

from triply.figures import gallery, save_figures
from triply.simulations import InputError, simulate

SHORT = ("--set", "steps=10", "--set", "seeds=2")
RENDERED = ROOT / "figures" / "rendered"


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.fixture
def folder(triply):
    shutil.copy(TABLES / "ref.csv", "d.csv")
    Path("e.toml").write_text('[data]\nfile = "d.csv"')
    Path("link.csv").symlink_to("d.csv")
    Path("kept.csv").write_text("mine")
    Path("kept.csv").chmod(0o444)
    assert triply("simulate", "d.csv", *SHORT, "--out", "r.npz").code == 0
    return contents()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("r.npz", "--csv", "d.csv"), "replace the input"),
        (("r.npz", "--csv", "r.npz"), "replace the input"),
        (("e.toml", "--csv", "e.toml"), "replace the input"),
        (("e.toml", "--csv", "link.csv"), "replace the input"),
        (("ripple", "--bound", "1/t", "--proof", "e.toml", "--csv", "e.toml"), "replace the input"),
        (("ripple", "--out", "x.npz", "--csv", "./x.npz"), "two outputs"),
        (("ripple", "--plot", "x.png", "--csv", "x.png"), "two outputs"),
        (("ripple", "--csv", "kept.csv"), "read-only"),
        (("ripple", "--csv", "pipe"), "not an ordinary file"),
    ],
)
def test_simulate_replaces_no_input_output_or_read_only_file(triply, folder, arguments, cause):
    os.mkfifo("pipe")
    assert triply("simulate", *arguments).refused(cause)
    assert contents() == folder


def test_nor_does_the_library(folder):
    with pytest.raises(InputError, match="replace the input"):
        simulate(small().updated({"data": {"file": "d.csv"}})).to_csv("d.csv")
    assert contents() == folder


def test_a_file_that_is_replaced_keeps_its_link_and_permissions(triply, tmp_path):
    Path("private.csv").touch(0o600)
    Path("link.csv").symlink_to("private.csv")
    triply("simulate", "ripple", *SHORT, "--csv", "link.csv")
    assert Path("link.csv").is_symlink() and Path("private.csv").read_text().startswith("t,e")
    assert Path("private.csv").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    ("command", "name"),
    [(("figures", "weights"), f"weights.{suffix}") for suffix in ("csv", "json", "png")]
    + [(("reproduce",), name) for name in ("rate.csv", "rules.pdf", "constants.tex", "paper_checks.md")]
    + [(("reproduce",), "presets-constants.json")],
)
def test_a_users_file_under_one_of_our_names_is_kept(triply, command, name):
    Path(name).write_text("mine")
    assert triply(*command, "--out", ".").refused("not made by triply")
    assert contents() == {Path(name): b"mine"}


def test_our_own_files_are_replaced_but_not_a_users_plot_beside_them(triply):
    for _ in range(2):
        assert triply("figures", "coefficients", "--format", "pdf", "--format", "svg").code == 0
    triply("simulate", "ripple", *SHORT, "--plot", "results/coefficients.png")
    assert triply("figures", "coefficients").refused("not made by triply")


def test_figures_from_before_images_were_marked_are_replaced(triply):
    triply("figures", "coefficients")
    origin = json.loads(Path("results/coefficients.json").read_bytes())
    del origin["mark"]
    Path("results/coefficients.json").write_text(json.dumps(origin, indent=1))
    triply("simulate", "ripple", *SHORT, "--plot", "results/coefficients.png")
    assert triply("figures", "coefficients").code == 0


def test_a_users_run_never_stands_under_the_reports_caption(triply):
    simulate(small(), out="run.npz")
    shutil.copytree(RENDERED, "results")
    before = contents()
    assert "convergence-of-run.png" in triply("figures", "convergence", "--from", "run.npz").out
    assert before.items() <= contents().items()
    for suffix in ("csv", "json", "png"):
        Path(f"results/weights.{suffix}").unlink()
    triply("figures", "weights", "--from", "run.npz")
    assert triply("report").refused("shows a run of yours")


def test_saved_numbers_serve_only_the_same_code_and_no_larger_request(tmp_path, monkeypatch):
    computed, real = [], gallery.preset_numbers
    monkeypatch.setattr(gallery, "preset_numbers", lambda *asked: computed.append(asked[1]) or real(*asked))
    monkeypatch.chdir(tmp_path)
    for quick in (True, True, False, False, True):
        save_figures(["coefficients"], quick=quick)
    assert computed == [True, False]

    before, read = gallery._code_hash(), Path.read_text

    def with_an_edit(path, *encoding):
        return read(path, *encoding) + "#" * path.match("plots/coefficients.py")

    monkeypatch.setattr(Path, "read_text", with_an_edit)
    assert gallery._code_hash.__wrapped__() != before


def with_closed_pipe(*arguments, cwd):
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "w") as pipe:
        return subprocess.run([*COMMAND, *map(str, arguments)], stdout=pipe, stderr=pipe, cwd=cwd).returncode


def test_a_reader_that_leaves_changes_neither_the_files_nor_the_exit_code(tmp_path):
    assert with_closed_pipe("simulate", "ripple", *SHORT, "--csv", "h.csv", cwd=tmp_path) == 0
    assert (tmp_path / "h.csv").exists()
    assert with_closed_pipe("recursion", ROOT / "examples/recursions/pegasos.toml", cwd=tmp_path) == 0
    assert with_closed_pipe("recursion", "missing.toml", cwd=tmp_path) == 2


def test_check_leaves_nothing_behind(tmp_path):
    subprocess.run([*COMMAND, "check", "thmA.error"], cwd=tmp_path, check=True, capture_output=True)
    assert not list(tmp_path.iterdir())
