import json
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from triply.simulations import load_experiment
from triply.simulations.engine.draws import draw_pages
from triply.simulations.engine.rows import fill_random
from triply.simulations.engine.state import Tables

ROOT = Path(__file__).parents[1]
RIPPLE64 = ROOT / "examples" / "ripple64.toml"
TABLES = ROOT / "tests" / "data" / "tables"
FORTY = np.geomspace(0.3, 5, 40).tolist()  # bandwidths
COMMAND = [sys.executable, "-m", "triply.cli"]


def small(bandwidths=(0.7, 2.0), kind="gaussian", **changes):
    """A problem that runs in a moment."""
    settings = {
        "data": {"builtin": "breast-cancer" if changes.get("loss") == "logistic" else "ripple", "points": 12},
        "model": {"loss": "logcosh", "nu": 0.5},
        "kernels": [{"kind": kind, "bandwidth": width} for width in bandwidths],
        "algorithm": {"theta": 16, "offset": 32, "Cq": 8},
        "run": {"seeds": 4, "steps": 200},
    }
    return load_experiment(settings, changes)


def pages(plan, trajectories):
    """The draws that the engine makes for a plan."""
    tables = Tables.of(plan.problem.design, np.float64)
    return draw_pages(tables, plan.algorithm, plan.experiment.run.seed, trajectories, fill_random)


def strict_json(text):
    def refuse(name):
        raise AssertionError(f"{name} is not JSON")

    return json.loads(text, parse_constant=refuse)


def same_paths(a, b):
    return a.paths.keys() == b.paths.keys() and all(np.array_equal(a.paths[k], b.paths[k]) for k in a.paths)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_for(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.02)


def listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def serving(folder):
    """Yield the address of an explorer that was started in a folder."""
    port = free_port()
    with subprocess.Popen([*COMMAND, "explore", "--no-browser", "--port", str(port)], cwd=folder) as server:
        try:
            wait_for(lambda: listening(port))
            yield f"http://127.0.0.1:{port}"
        finally:
            server.kill()
