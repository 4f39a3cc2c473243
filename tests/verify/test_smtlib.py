import subprocess
import sys

import pytest
from support import ROOT

FOLDER = ROOT / "examples" / "recursions"
# cvc5's own time limit is not always honoured, so it runs in a process that can be ended.
CVC5 = """
import sys, cvc5
for path in sys.argv[1:]:
    solver = cvc5.Solver(cvc5.TermManager())
    parser = cvc5.InputParser(solver)
    parser.setFileInput(cvc5.InputLanguage.SMT_LIB_2_6, path)
    while not (command := parser.nextCommand()).isNull():
        if command.getCommandName() != "set-info":
            print(command.invoke(solver, parser.getSymbolManager()), end="")
"""


def second_opinions(scripts):
    done = subprocess.run([sys.executable, "-c", CVC5, *scripts], capture_output=True, text=True, timeout=120)
    assert not done.stderr
    return done.stdout.split()


@pytest.mark.parametrize("name", ["chung", "frank_wolfe", "gradient_descent", "noise_floor", "pegasos", "sgd_shifted"])
def test_a_second_solver_closes_every_obligation(name, triply, tmp_path):
    assert triply("recursion", FOLDER / f"{name}.toml", "--smtlib", "smt").code == 0
    scripts = sorted((tmp_path / "smt").iterdir())
    assert len(scripts) >= 2 and second_opinions(scripts) == ["unsat"] * len(scripts)


def test_the_second_solver_can_disagree(triply, tmp_path):
    triply("recursion", FOLDER / "pegasos.toml", "--smtlib", ".")
    script = tmp_path / "obligation-01.smt2"
    *before, _, last = script.read_text().splitlines()  # without the negated goal
    script.write_text("\n".join([*before, last]))
    assert second_opinions([script]) == ["sat"]


def test_no_obligation_of_an_earlier_run_is_left(triply, tmp_path):
    def written(file):
        triply("recursion", file, "--smtlib", "smt")
        return {path.name: path.read_text() for path in (tmp_path / "smt").iterdir()}

    few = written(FOLDER / "newton.toml")
    assert len(written(FOLDER / "lemma_s.toml")) > len(few)
    assert written(FOLDER / "newton.toml") == few
    (tmp_path / "smt" / "obligation-99.smt2").write_text("mine")
    (tmp_path / "empty.toml").write_text('step = "e[t+1] <= -1"')
    assert written("empty.toml") == {"obligation-99.smt2": "mine"}


def test_a_users_own_script_is_not_replaced(triply, tmp_path):
    (tmp_path / "obligation-01.smt2").write_text("mine")
    assert triply("recursion", FOLDER / "newton.toml", "--smtlib", ".").refused("not written by triply")
    assert (tmp_path / "obligation-01.smt2").read_text() == "mine"
