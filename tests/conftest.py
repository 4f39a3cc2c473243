import gc
import sys
from typing import NamedTuple

import pytest
from hypothesis import HealthCheck, settings
from support import small

from triply.cli import main
from triply.simulations import simulate

EXAMPLES = 40
settings.register_profile(
    "default", max_examples=EXAMPLES, deadline=None, derandomize=True, suppress_health_check=list(HealthCheck)
)
settings.register_profile("ci", settings.get_profile("default"))  # Hypothesis picks this name when CI is set
settings.register_profile("thorough", settings.get_profile("default"), max_examples=100 * EXAMPLES, derandomize=False)
settings.load_profile("default")
gc.set_threshold(200_000)  # as the command does


def pytest_addoption(parser):
    parser.addoption("--cases", type=int, default=60, help="files, lines or planted errors that a test draws")


@pytest.fixture(scope="session", autouse=True)
def _compiled_engine():
    """Compile first, so that no test meets the line that announces it."""
    simulate(small(steps=1))


class Result(NamedTuple):
    code: int
    out: str
    err: str

    def refused(self, cause):
        return self.code == 2 and cause in self.err and self.err.count("\n") == 1 and not self.out


@pytest.fixture
def triply(capsys, monkeypatch, tmp_path):
    """Run the command in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["triply", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        return Result(int(stop.value.code or 0), *capsys.readouterr())

    return run
