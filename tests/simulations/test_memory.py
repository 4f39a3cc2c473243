import subprocess
import sys

import pytest
from support import COMMAND, small

from triply.simulations import InputError, simulate
from triply.simulations.model.problem import Design
from triply.simulations.runs import memory

MIB = 2**20


@pytest.mark.parametrize(
    ("line", "folder", "files", "cache"),
    [
        ("0::/job/step", "", ("memory.max", "memory.current"), "inactive_file"),
        ("4:memory:/job/step", "memory", ("memory.limit_in_bytes", "memory.usage_in_bytes"), "total_inactive_file"),
    ],
    ids=["v2", "v1"],
)
def test_the_tightest_enclosing_control_group_counts(tmp_path, monkeypatch, line, folder, files, cache):
    (tmp_path / "own").write_text(f"1:cpu:/other\n{line}\n")
    for group, limit in (("job", 300 * MIB), ("job/step", "max")):
        (place := tmp_path / folder / group).mkdir(parents=True)
        for name, text in zip((*files, "memory.stat"), (limit, 120 * MIB, f"anon 1\n{cache} {20 * MIB}"), strict=True):
            (place / name).write_text(f"{text}\n")
    monkeypatch.setattr(memory, "OWN_GROUPS", tmp_path / "own")
    monkeypatch.setattr(memory, "GROUP_ROOT", tmp_path)
    assert memory.available() == 200 * MIB


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces this limit")
def test_a_limit_on_the_address_space_counts():
    limited = ["bash", "-c", 'ulimit -v 3000000 && exec "$@"', "bash", *COMMAND]
    done = subprocess.run([*limited, "simulate", "ripple", "--set", "points=7000"], capture_output=True, text=True)
    assert done.returncode == 2 and "set points =" in done.stderr and done.stderr.count("\n") == 1


def test_a_failed_allocation_is_a_short_refusal(monkeypatch):
    monkeypatch.setattr(Design, "of", lambda *arguments: bytearray(2**62))
    with pytest.raises(InputError, match="not enough memory"):
        simulate(small())
