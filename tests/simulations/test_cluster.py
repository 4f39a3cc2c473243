"""A dask cluster on this machine's loopback, in health and in trouble."""

import os
import shutil
import signal
import subprocess
import sys

import pytest
from support import free_port, listening, same_paths, small, wait_for

from triply.simulations import InputError, Rule, load_run, simulate, step
from triply.simulations.runs import cluster as remote

distributed = pytest.importorskip("distributed", reason="the cluster extra is not installed")
pytestmark = pytest.mark.slow
LONG = small(seeds=1024, steps=12_000)


class Cluster:
    def __init__(self, folder):
        self.folder, self.port, self.processes = folder, free_port(), []
        self.address = f"tcp://127.0.0.1:{self.port}"
        self.scheduler = self.start("scheduler", "--port", str(self.port))
        wait_for(lambda: listening(self.port))

    def start(self, *arguments):
        dask = shutil.which("dask", path=os.path.dirname(sys.executable))
        local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        self.processes.append(subprocess.Popen([dask, *arguments, *local], cwd=self.folder, stderr=subprocess.DEVNULL))
        return self.processes[-1]

    def workers(self, count, *options):
        started = [self.start("worker", self.address, "--nthreads", "1", "--no-nanny", *options) for _ in range(count)]
        with distributed.Client(self.address, set_as_default=False) as client:
            client.wait_for_workers(count, timeout=60)
        return started


@pytest.fixture
def cluster(tmp_path):
    running = Cluster(tmp_path)
    yield running
    for process in running.processes:
        process.kill()
        process.wait()


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(remote, "PATIENCE", 3)


def test_losing_a_worker_changes_no_result(cluster):
    doomed, shares = cluster.workers(2)[0], []
    run = simulate(LONG, scheduler=cluster.address, progress=lambda share: (shares.append(share), doomed.kill()))
    assert shares[0] < 1 and doomed.poll() == -signal.SIGKILL
    assert same_paths(run, simulate(LONG))


def test_a_users_rule_travels_with_the_job_and_so_does_its_error(cluster):
    cluster.workers(1)
    halved = Rule("halved", lambda tile, draw, gamma: step(tile, draw, gamma / 2))
    experiment = small(compiled=False)
    assert same_paths(simulate(experiment, rule=halved, scheduler=cluster.address), simulate(experiment, rule=halved))
    with pytest.raises(ZeroDivisionError):
        simulate(experiment, rule=Rule("broken", lambda tile, draw, gamma: 1 // 0), scheduler=cluster.address)


def test_no_workers(cluster, impatient, triply):
    assert triply("simulate", "ripple", "--set", "points=12", "--scheduler", cluster.address).refused("no workers")


@pytest.mark.parametrize(
    ("victim", "how", "cause"),
    [("worker", signal.SIGKILL, "no workers"), ("scheduler", signal.SIGKILL, "stopped answering")]
    + [("scheduler", signal.SIGSTOP, "stopped answering")],
    ids=["last worker dies", "scheduler dies", "scheduler hangs"],
)
def test_a_cluster_that_fails_is_named_and_the_work_is_kept(cluster, impatient, tmp_path, caplog, victim, how, cause):
    process = {"worker": cluster.workers(1)[0], "scheduler": cluster.scheduler}[victim]
    with pytest.raises(InputError, match=cause):
        simulate(LONG, scheduler=cluster.address, out=tmp_path / "run.npz", progress=lambda _: process.send_signal(how))
    assert 0 < len(load_run(tmp_path / "run.npz").trajectories) < 1024 and not caplog.text


@pytest.mark.parametrize(
    ("preload", "cause"),
    [
        ("from triply.simulations import library_versions\nlibrary_versions()['numpy'] = '1.0'", "has numpy 1.0"),
        ("import sys\nsys.modules['triply'] = None", "cannot load this triply"),
    ],
    ids=["another numpy", "no triply"],
)
def test_a_worker_with_another_installation_is_named(cluster, tmp_path, preload, cause):
    (tmp_path / "other.py").write_text(preload)
    cluster.workers(1, "--preload", tmp_path / "other.py")
    with pytest.raises(InputError, match=f"the worker at .* {cause}"):
        simulate(small(), scheduler=cluster.address)


def test_a_scheduler_with_other_code_is_named(cluster, monkeypatch):
    monkeypatch.setattr(remote, "source_digest", lambda files: "changed")
    with pytest.raises(InputError, match="the scheduler has triply's code"):
        simulate(small(), scheduler=cluster.address)
