"""Build the wheel, compare it with the tree, and run it in a folder whose own names clash with the project's."""

import os
import shutil
import subprocess
import sys
import tempfile
import venv
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
FOLDERS = ("cli", "common", "figures", "simulations", "verify")


def run(*command: object, **options: object) -> None:
    subprocess.run([str(part) for part in command], check=True, **options)


def main(scratch: Path) -> None:
    source = shutil.copytree(
        ROOT, scratch / "source", ignore=shutil.ignore_patterns(".*", "__pycache__", "build", "*.egg-info")
    )
    run(sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "--wheel-dir", scratch, source)
    (wheel,) = scratch.glob("*.whl")
    files = (path.relative_to(source) for folder in FOLDERS for path in (source / folder).rglob("*") if path.is_file())
    expected = {f"triply/{path.as_posix()}" for path in files if "rendered" not in path.parts}
    if missing := expected - set(zipfile.ZipFile(wheel).namelist()):
        sys.exit(f"The wheel lacks {sorted(missing)}")

    venv.create(scratch / "env", with_pip=True)
    run(scratch / "env/bin/pip", "install", "--quiet", wheel)
    work = scratch / "work"
    (work / "figures").mkdir(parents=True)
    for name in ("simulations.py", "figures/__init__.py"):
        (work / name).write_text("raise SystemExit('the wrong module was imported')")
    run(scratch / "env/bin/triply", "reproduce", "--quick", cwd=work, env=os.environ | {"PYTHONPATH": str(work)})


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
