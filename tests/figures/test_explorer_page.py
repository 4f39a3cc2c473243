"""The explorer in a browser."""

import base64
import os
import random
import re
import shutil
import tomllib

import pytest
from support import serving, small

from triply.simulations import Planner, load_experiment, simulate
from triply.verify import constants

pytest.importorskip("starlette", reason="the explore extra is not installed")
api = pytest.importorskip("playwright.sync_api")
CHROMIUM = os.environ.get("CHROMIUM") or shutil.which("chromium")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="left out: no chromium on PATH or in $CHROMIUM")

SOUND = {"theta": 400, "offset": 250}  # with these, a small problem meets the hypotheses of Theorem A
FILES = {
    "mine.toml": small(**SOUND).to_toml(),
    "huber.toml": small(loss="huber", delta=10, **SOUND).to_toml(),
    "squared.toml": small(loss="squared", **SOUND).to_toml(),
    "lost.toml": '[data]\nfile = "nowhere.csv"\n',
    "broken.toml": "[data\n",
    "<i>odd.toml": small().to_toml(),
}
NUMBERS = ("theta", "offset", "nu", "p", "m", "Cq", "kappa", "phi", "M", "L")


class Explorer:
    def __init__(self, page):
        self.page = page

    def settled(self):
        self.page.wait_for_selector('main[aria-busy="false"]', timeout=90_000)
        return self

    def box(self, name):
        return self.page.locator(f"#control-{name} input[type=text]")

    def type(self, name, text):
        self.box(name).fill(text)
        self.box(name).press("Enter")
        self.settled()

    def choose(self, menu, value):
        self.page.select_option(f"#{menu}", value)
        self.settled()

    def click(self, text):
        self.page.get_by_role("button", name=text).click()
        self.settled()

    def text(self, id):
        return self.page.locator(f"#{id}").inner_text()

    def controls(self):
        boxes = "[...document.querySelectorAll('.control')].map(one => [one.dataset.name, one.lastChild.value])"
        menus = "[...document.querySelectorAll('select')].map(one => [one.id, one.value])"
        return dict(self.page.evaluate(f"[...{boxes}, ...{menus}]"))

    def row(self, name):
        return self.page.locator(
            "#values tr", has=self.page.get_by_role("rowheader", name=name, exact=True)
        ).inner_text()

    def settings(self):
        return self.page.evaluate("fetch(document.querySelector('#settings').href).then(answer => answer.text())")

    def plot(self):
        return base64.b64decode(self.page.locator("#plot").get_attribute("src").partition(",")[2]).decode()


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("explorer")
    for name, content in FILES.items():
        (folder / name).write_text(content)
    with serving(folder) as address, api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM), address, folder


@pytest.fixture
def explorer(site):
    browser, address, _ = site
    page, requests, errors = browser.new_page(viewport={"width": 1280, "height": 800}), [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("pageerror", errors.append)
    page.goto(address)
    page.get_by_text("The problem's bounds").click()
    yield Explorer(page).settled()
    page.close()
    assert errors == [] and all(url.startswith((address, "data:")) for url in requests)


def test_a_refused_value_goes_back(explorer):
    explorer.type("p", "1")
    assert explorer.controls()["p"] == "2" and "p should be a number from 1.001" in explorer.text("message")
    explorer.type("theta", "200")
    assert explorer.controls()["p"] == "2" and "θ = 200, offset = 100, ν = 0.1, p = 2," in explorer.text("findings")


def test_a_file_whose_data_is_missing_is_not_chosen(explorer):
    explorer.choose("problem", "mine.toml")
    explorer.choose("problem", "lost.toml")
    assert "nowhere.csv" in explorer.text("message") and explorer.controls()["problem"] == "mine.toml"
    explorer.choose("rule", "dual")
    assert "Measured for mine.toml, rule dual" in explorer.text("findings")


def test_the_menu_names_the_rule_that_ran(explorer):
    explorer.choose("rule", "dual")
    assert "Theorem B" in explorer.text("values") and explorer.box("theta").is_disabled()
    assert "Theorem B applies" in explorer.text("hypotheses") and "–" not in explorer.row("C")
    explorer.choose("problem", "mine.toml")
    assert explorer.controls()["rule"] == "block" and "rule block" in explorer.text("findings")


def test_a_broken_file_gets_the_command_lines_message(explorer, site, triply, monkeypatch):
    monkeypatch.chdir(site[2])
    assert triply("simulate", "broken.toml").err == f"Error: {explorer.text('faults')}\n"


@pytest.mark.parametrize(("menu", "value"), [("rule", "shrink-all"), ("problem", "squared.toml")])
def test_theorem_a_does_not_apply(explorer, menu, value):
    assert "Theorems A and A′ apply" in explorer.text("hypotheses") and "Theorem A" in explorer.plot()
    explorer.choose(menu, value)
    assert "do not apply" in explorer.text("theorem-repaired") and "broken" in explorer.text("theorem-repaired")
    assert explorer.row("C").split()[1:] == ["–"] * 3 and "Theorem A" not in explorer.plot()


def test_the_bounds_follow_the_problem(explorer, site):
    explorer.choose("problem", "huber.toml")
    assert [explorer.controls()[name] for name in ("M", "L", "m")] == ["10", "1", "2"]
    assert f"{constants(Planner().plan(load_experiment(site[2] / 'huber.toml'))).repaired.e_bound:.4g}" in explorer.row(
        "C"
    )
    explorer.choose("problem", "breast-cancer")
    assert [explorer.controls()[name] for name in ("M", "L")] == ["1", "0.25"]


def test_a_tiny_nu_gets_a_message(explorer):
    explorer.type("nu", "1e-9")
    assert "ν should be a number from 1e-06" in explorer.text("message") and explorer.page.locator("#plot").is_visible()


def test_each_curve_names_its_data_and_a_pin_outlasts_a_refusal(explorer):
    explorer.click("Pin this curve")
    explorer.choose("problem", "<i>odd.toml")
    assert re.search("Measured for <i>odd.toml, .*Pinned: ripple, ", explorer.text("findings"), re.S)
    assert "pinned: ripple" in explorer.plot() and "measured: &lt;i&gt;odd" in explorer.plot()
    explorer.choose("problem", "lost.toml")  # there is no setting in which nothing is simulated
    assert "Pinned: ripple" in explorer.text("findings")
    explorer.click("Pin this curve")
    assert "Pinned: <i>odd.toml" in explorer.text("findings")


def test_the_best_theta_is_that_of_ones_own_file(explorer):
    explorer.choose("problem", "mine.toml")
    explorer.click("The best θ")
    best = simulate(small(steps=1)).limit.best_theta
    assert explorer.controls()["problem"] == "mine.toml"
    assert float(explorer.controls()["theta"]) == pytest.approx(best, rel=0.01)


def test_the_nearest_theta_meets_a_strict_inequality(explorer):
    threshold = explorer.page.locator("#theorem-printed li", has_text="2ν′θ > 1")
    explorer.type("theta", "50")  # where 2ν′θ is exactly 1
    assert "broken" in threshold.inner_text()
    explorer.type("theta", threshold.inner_text().split()[-1])
    assert "✓ met" in threshold.inner_text() and explorer.controls()["theta"] == "50.01"


def test_a_reload_keeps_the_setting_and_the_download_gives_the_curve(explorer, tmp_path):
    slider = explorer.page.get_by_role("slider", name="θ, size of the steps")
    explorer.click("Pin this curve")
    slider.press("ArrowLeft")
    assert explorer.settled().controls()["theta"] == slider.get_attribute("aria-valuetext") == "200"
    before = (explorer.controls(), explorer.text("findings"))
    explorer.page.reload()
    assert (explorer.settled().controls(), explorer.text("findings")) == before
    for link, name in (("Download settings", "mine.toml"), ("Download figure", "mine.png")):
        with explorer.page.expect_download() as download:
            explorer.page.get_by_text(link).click()
        download.value.save_as(tmp_path / name)
    assert f"= {simulate(tmp_path / 'mine.toml').e[-1]:.6g}." in explorer.text("findings")
    assert (tmp_path / "mine.png").read_bytes().startswith(b"\x89PNG")


def test_nothing_is_cut_off_at_400_px(explorer):
    explorer.page.set_viewport_size({"width": 400, "height": 800})
    explorer.page.get_by_text("The formulas").click()
    edges = "[...document.querySelectorAll('body *')].map(one => one.getBoundingClientRect().right)"
    assert max(explorer.settled().page.evaluate(edges)) <= 400


def one_edit(explorer, rng):
    free = [name for name in NUMBERS if explorer.box(name).is_enabled()]
    name, kind = rng.choice(free), rng.choice(["type", "type", "type", "slide", "problem", "rule", "button"])
    if kind == "type":
        explorer.type(name, rng.choice(["2", "3", "7/2", "12", "40", "0.3", "1", "0", "-1", "abc", "1e-9", "inf", ""]))
    elif kind == "slide":
        for _ in range(rng.randint(1, 3)):  # without waiting for the answers
            explorer.page.locator(f"#control-{name} input[type=range]").press(rng.choice(["ArrowLeft", "ArrowRight"]))
    elif kind == "button":
        explorer.click(
            rng.choice(["The best θ", "Pin this curve", "The first steps overshoot", "The repaired schedule"])
        )
    else:
        explorer.choose(kind, rng.choice(explorer.page.locator(f"#{kind} option").all_inner_texts()))
    explorer.settled()


def test_after_each_of_a_random_series_of_edits_all_parts_agree(explorer):
    rng, refusals = random.Random(1), 0
    for _ in range(30):
        one_edit(explorer, rng)
        refusals += "Not changed" in explorer.text("message")
        controls, plan = explorer.controls(), Planner().plan(load_experiment(tomllib.loads(explorer.settings())))
        typed = {
            name: None if controls[name] == "none" else float(controls[name].replace("∞", "inf")) for name in NUMBERS
        }
        assert all(typed[name] == getattr(plan.constants, name) for name in NUMBERS[:6])
        assert f"Measured for {controls['problem']}, rule {plan.experiment['rule']}, θ = {controls['theta']}," in (
            explorer.text("findings")
        )
        found = constants(plan, **{name: typed[name] for name in NUMBERS[6:]})
        bounds = [found.dual] if controls["rule"] == "dual" else [found.printed, found.repaired, found.tightened]
        assert explorer.row("C").split()[1:] == ["–" if one.e_bound is None else f"{one.e_bound:.4g}" for one in bounds]
        assert ("do not apply" in explorer.text("theorem-repaired")) == bool(found.repaired.failed)
        assert not re.search(r"\bnan\b|▸|\b(theta|Cq|nu)\b", re.sub("<[^>]*>", " ", explorer.page.content()))
    assert 3 <= refusals <= 20
