import os
import shutil
import socket
import subprocess
import sys
import urllib.error
import urllib.request

import pytest
from support import COMMAND, free_port, listening, small, wait_for

from triply.figures.explorer import choices
from triply.figures.explorer.choices import SLIDERS, STORIES, Choices
from triply.simulations import simulate
from triply.verify import constants

pytest.importorskip("marimo", reason="the explore extra is not installed")


@pytest.fixture
def show(monkeypatch):
    """Return the HTML of each stage of the results."""
    from triply.figures.explorer import page

    def show(values, shown=None):
        stages = []
        monkeypatch.setattr(page.mo.output, "replace", lambda item: stages.append(item.text))
        page.show_results(values, None, shown or page.Shown())
        return stages

    monkeypatch.setattr(choices, "STEPS", 300)
    return show


@pytest.mark.parametrize("end", [0, -1])
@pytest.mark.parametrize("name", SLIDERS)
def test_every_slider_at_either_end(show, name, end):
    values = Choices().changed(name, SLIDERS[name][end])
    assert not values.complaint and SLIDERS[name][values.nearest_stop(name)] == getattr(values, name)
    last = show(values)[-1]
    assert 'id="hypotheses"' in last and ("Measured for" in last or "should be at least m^(1/p)" in last)


def test_a_diverging_run(show):
    assert "overflowed" in show(Choices(theta=1e5, nu=10, offset=0))[-1]


@pytest.mark.parametrize("text", ["<b>", "-1", "1e300", ""])
def test_a_bad_entry_changes_nothing_and_stays_text(show, text):
    values = Choices().changed("theta", text)
    assert values.theta == Choices().theta and values.complaint
    assert "▸<b>" not in show(values)[-1]


def test_an_earlier_curve_is_never_shown_as_current(show):
    from triply.figures.explorer.page import Shown

    shown = Shown()
    show(Choices(theta=100), shown)
    stages = show(Choices(theta=200), shown)
    assert ["Measured for" in stage for stage in stages] == [False, False, True]
    assert 'id="plot"' not in stages[0] and "θ = 200" in stages[2]


def test_an_experiment_file_brings_its_settings(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.toml").write_text(small(theta=77).to_toml())
    (tmp_path / "other.toml").write_text("[project]")
    assert choices.problems()[3:] == ["mine.toml"]
    assert Choices().changed("problem", "mine.toml").experiment()["theta"] == 77


def test_each_preset_tells_its_story():
    slow, overshoot, large_c, repaired, best = (choices.preview(choices.plan(story())) for story in STORIES.values())
    assert not constants(slow).printed.failed and slow.fit.interval[1] < 0.7
    assert overshoot.e.max() > 1e6 * overshoot.e[0]
    assert large_c.paths["c"].max() > large_c.experiment["theta"]
    assert not constants(repaired).repaired.failed
    assert best.experiment["theta"] == pytest.approx(best.limit.best_theta, rel=0.01)


def test_a_taken_port_or_a_missing_extra_gets_one_line(triply, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert triply("explore", "--no-browser", "--port", taken.getsockname()[1]).refused("--port")
    monkeypatch.setitem(sys.modules, "marimo", None)
    assert triply("explore").refused("[explore]")


@pytest.fixture
def address(tmp_path):
    port = free_port()
    with subprocess.Popen([*COMMAND, "explore", "--no-browser", "--port", str(port)], cwd=tmp_path) as server:
        try:
            wait_for(lambda: listening(port))
            yield f"http://127.0.0.1:{port}"
        finally:
            server.kill()


def test_it_answers_only_to_its_own_name(address):
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    assert direct.open(address).status == 200
    with pytest.raises(urllib.error.HTTPError, match="400"):
        direct.open(urllib.request.Request(address, headers={"Host": "elsewhere.invalid"}))


def test_only_its_own_page_may_open_a_websocket(address):
    client = pytest.importorskip("websockets.sync.client")
    url = address.replace("http", "ws") + "/ws?session_id=s_origin"
    with client.connect(url, origin=address, proxy=None) as socket:
        assert socket.recv(60)
    for origin in ("http://elsewhere.invalid", "null", "http://127.0.0.1:1"):
        with pytest.raises(Exception, match="403"):
            client.connect(url, origin=origin, proxy=None)


CHROMIUM = os.environ.get("CHROMIUM") or shutil.which("chromium")


@pytest.mark.skipif(not CHROMIUM, reason="the browser test is left out: no chromium on PATH or in $CHROMIUM")
def test_in_a_browser(address, tmp_path):
    api = pytest.importorskip("playwright.sync_api")
    api.expect.set_options(timeout=60_000)
    with api.sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=CHROMIUM).new_page()
        requests = []
        page.on("request", lambda request: requests.append(request.url))
        page.goto(address)
        findings, values = page.locator("#findings"), page.locator("#values")
        threshold = page.locator("#hypotheses tr", has_text="2ν′θ > 1")
        api.expect(findings).to_contain_text("θ = 250")
        api.expect(page.locator(".katex").first).to_be_visible()

        entry = page.locator("#control-theta input[type=text]")
        entry.fill("60")
        entry.press("Enter")
        api.expect(findings).to_contain_text("θ = 60")
        api.expect(threshold).to_contain_text("met")
        before = values.inner_text()
        page.locator("#control-theta [role=slider]").press("ArrowLeft")  # to 50, where 2ν′θ is exactly 1
        api.expect(threshold).to_contain_text("broken")
        api.expect(entry).to_have_value("50")
        assert values.inner_text() != before and "nearest θ: 50" in threshold.inner_text()

        api.expect(findings).to_contain_text("θ = 50")
        page.get_by_text("Pin this curve").click()
        page.get_by_text("Printed condition met").click()
        api.expect(findings).to_contain_text("Measured for rule block, θ = 2,")
        api.expect(findings).to_contain_text("Pinned: rule block, θ = 50")
        with page.expect_download() as download:
            page.get_by_text("Download settings").click()
        download.value.save_as(tmp_path / "downloaded.toml")
        assert f"e_t = {simulate(tmp_path / 'downloaded.toml').e[-1]:.6g} " in findings.inner_text()
        assert all(url.startswith((address, "data:", "blob:")) for url in requests)
