"""The examples in the documentation run, and print what the pages show."""

import json
import re
import shlex
import shutil
from pathlib import Path

import pytest
from support import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(toml|console|python)\n(.*?)^```", re.S | re.M)


@pytest.mark.parametrize("page", [p for p in PAGES if BLOCK.search(p.read_text("utf-8"))], ids=lambda page: page.name)
def test_examples(page, triply):
    shutil.copy(ROOT / "examples" / "ripple64.csv", ".")
    names = {}
    for kind, body in BLOCK.findall(page.read_text("utf-8")):
        if kind == "toml":
            Path(body.partition("\n")[0].removeprefix("# ")).write_text(body, "utf-8")
        elif kind == "python":
            exec(body, names)
        for example in body.split("$ triply ")[1:] if kind == "console" else ():
            command, *expected = example.splitlines()
            result = triply(*shlex.split(command))
            assert result.code == ("\nRefuted" in result.out), result.err
            for line in expected:
                assert line in result.out


@pytest.mark.parametrize("page", [*PAGES, ROOT / "paper_checks.md"], ids=lambda page: page.name)
def test_links(page):
    for target in re.findall(r"\]\(([^)\s]+)\)", re.sub(r"```.*?```", "", page.read_text("utf-8"), flags=re.S)):
        name, _, anchor = target.partition("#")
        path = page.parent / name if name else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_the_notebook():
    names = {}
    for cell in json.loads((ROOT / "examples" / "tour.ipynb").read_bytes())["cells"]:
        if cell["cell_type"] == "code":
            exec("".join(cell["source"]), names)
    assert not names["constants"](names["run"]).repaired.failed
    assert names["accuracy"] > 0.9 and names["block"].kernel_names == ("means", "errors", "worst")
