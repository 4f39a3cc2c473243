"""The explorer's state and server. test_explorer_page.py has the tests in a browser."""

import json
import re
import socket
import sys
import urllib.error
import urllib.request
from html import unescape

import pytest
from support import serving

from triply.figures.explorer import page, problems
from triply.figures.explorer.edits import STORIES, edited, from_address
from triply.figures.explorer.numbers import NUMBERS, written


@pytest.fixture
def first(monkeypatch):
    monkeypatch.setattr(problems, "STEPS", 300)
    return from_address("")


def words(state):
    shown = page.view(state, is_narrow=False)
    return unescape(re.sub("<[^>]*>", " ", " ".join([*shown["html"].values(), state.message])))


def is_clean(text):
    return not re.search(r"\b(nan|inf|None|theta|nu|Cq|e_attractor|e_bound|column \d+)\b|▸|algorithm\.|run\.", text)


@pytest.mark.parametrize("end", [0, -1])
@pytest.mark.parametrize("name", NUMBERS)
def test_every_slider_at_either_end(first, name, end):
    stop = page._number(first.current, name)["stops"][end]
    state = edited(first, name, stop)
    assert written(state.current.value(name)) == stop or "at least m^(1/p)" in state.message
    assert from_address(state.address()).current.setting == state.current.setting
    assert is_clean(words(state))


@pytest.mark.parametrize(
    "address", ["theta=1e5&nu=10&offset=0", "rule=shrink-all", "rule=dual&p=inf", "nu=1e-6&p=1.001"]
)
def test_no_nan_or_field_name_reaches_the_page(first, address):
    assert is_clean(words(from_address(address)))


@pytest.mark.parametrize("text", ["<b>", "-1", "1e300", "", "nan", "1/0", "0,5", "9" * 5000])
def test_a_bad_entry_changes_nothing(first, text):
    state = edited(first, "theta", text)
    assert state.current is first.current and state.message == "Not changed: θ should be a number from 1e-06 to 1e+09."


def test_a_larger_bound_changes_the_constants_and_not_the_run(first):
    state = edited(first, "M", "10")
    assert state.current.run is first.current.run
    assert state.current.constants.repaired.e_bound == pytest.approx(100 * first.current.constants.repaired.e_bound)
    assert "cannot be below this problem's 1" in edited(first, "M", "1/2").message


def test_more_kernels_raise_the_floor_and_say_so(first):
    state = edited(first, "m", "16")
    assert state.current.run.constants.Cq == 4.04 and "raised to 4.04" in state.message


@pytest.mark.parametrize("address", ["problem=../mine.toml", "theta=x", "rule=own", "m=1e9", "pin=theta%3Dx"])
def test_a_bad_address_gives_the_first_setting_and_a_message(first, address):
    state = from_address(address)
    assert state.current.setting == first.current.setting and state.message and state.pinned is None


def test_each_example_tells_its_story():
    start = from_address("")
    slow, overshoot, large_c, repaired, best = (edited(start, "story", label).current for label in STORIES)
    assert not slow.constants.printed.failed and slow.run.fit.interval[1] < 0.7
    assert overshoot.run.e.max() > 1e6 * overshoot.run.e[0]
    assert large_c.run.paths["c"].max() > large_c.setting.theta
    assert not repaired.constants.repaired.failed
    assert best.setting.theta == pytest.approx(best.run.limit.best_theta, rel=0.01)


def test_a_taken_port_or_a_missing_extra_gets_one_line(triply, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert triply("explore", "--no-browser", "--port", taken.getsockname()[1]).refused("--port")
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    assert triply("explore").refused("[explore]")


def test_it_answers_only_to_its_own_name_and_page(tmp_path):
    pytest.importorskip("starlette", reason="the explore extra is not installed")
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    refused = [
        ("400", {"Host": "elsewhere.invalid"}),
        *(("403", {"Origin": origin}) for origin in ("http://elsewhere.invalid", "null", "http://127.0.0.1:1")),
        ("403", {"Sec-Fetch-Site": "cross-site"}),
    ]
    with serving(tmp_path) as address:
        assert json.load(direct.open(f"{address}/view?theta=60"))["numbers"]["theta"]["text"] == "60"
        for code, headers in refused:
            with pytest.raises(urllib.error.HTTPError, match=code):
                direct.open(urllib.request.Request(f"{address}/view", headers=headers))
