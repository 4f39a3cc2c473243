"""What each entry point loads. `make lint` checks the direction of every import."""

import subprocess
import sys

import pytest


def loaded_by(statement):
    code = f"import sys; {statement}; print(*sys.modules)"
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()


def test_help_loads_nothing_heavy():
    assert not {"numpy", "sympy", "pandas", "matplotlib"} & set(loaded_by("import triply.cli"))


def test_the_recursion_checker_loads_nothing_of_the_simulator_or_the_paper():
    modules = loaded_by("from triply.verify import check_recursion")
    assert "triply.verify.recursion" in modules
    assert not [name for name in modules if name.startswith(("triply.simulations", "triply.verify.supplement"))]


@pytest.mark.parametrize("first", ["import triply.verify.constants.derivation", "from triply.verify import derive"])
def test_constants_is_the_function_whatever_was_imported_first(first):
    assert loaded_by(f"{first}; from triply.verify import constants; assert callable(constants)")
