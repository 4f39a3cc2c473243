"""What each control and button does. An edit gives a whole new state, or else leaves the old one with a message."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from urllib.parse import parse_qsl, urlencode

from triply.common.errors import InputError
from triply.common.symbols import shown
from triply.simulations import BLOCK, BUILTINS, Planner

from .numbers import NUMBERS
from .preview import Preview, in_symbols, preview
from .problems import small_experiment
from .setting import OF_THE_RUN, Setting, read


@dataclass(frozen=True)
class State:
    current: Preview
    pinned: Preview | None = None
    message: str = ""

    def address(self) -> str:
        pin = {"pin": urlencode(self.pinned.setting.address())} if self.pinned else {}
        return urlencode(self.current.setting.address() | pin)


def _opened(texts: Mapping[str, str], failure: str) -> tuple[Preview | None, str]:
    try:
        return preview(Setting.from_address(texts)), ""
    except InputError as error:
        return None, f"{failure}: {in_symbols(str(error))}."


def from_address(address: str) -> State:
    """Return the state in an address. What cannot be shown is left out, and the message says so."""
    texts = dict(parse_qsl(address))
    current, complaint = _opened(texts, "This address cannot be shown, so here is the first setting")
    pinned, of_pin = _opened(dict(parse_qsl(texts["pin"])), "The pin is lost") if "pin" in texts else (None, "")
    return State(current or preview(Setting()), pinned, f"{complaint} {of_pin}".strip())


def _with_problem(setting: Setting, problem: str) -> Setting:
    """The bounds follow the problem, and a file brings its own settings."""
    setting = replace(setting, problem=problem, kappa=None, phi=None, M=None, L=None)
    if problem in BUILTINS:
        return setting
    plan = Planner().plan(small_experiment(problem))
    used = {name: plan.experiment[name] for name in OF_THE_RUN if plan.experiment[name] is not None}
    taken = replace(setting, m=min(plan.constants.m, NUMBERS["m"].most), **used)
    return Setting.from_address(taken.address())  # so that a reload will accept it too


def _with_room(setting: Setting) -> Setting:
    """Raise C_q, if need be, so that weights on the floor fit."""
    least = setting.m ** (1 / setting.p)
    return setting if setting.Cq >= least else replace(setting, Cq=math.ceil(least * 101) / 100)


def _changed(state: State, name: str, text: str) -> State:
    setting, value = state.current.setting, read(name, text)
    if name not in ("problem", "rule") and (reason := state.current.why_fixed(name)):
        raise InputError(f"{shown(name)} is not free, since {reason}")
    wanted = _with_problem(setting, value) if name == "problem" else replace(setting, **{name: value})
    fitted = wanted if name == "Cq" else _with_room(wanted)
    message = "" if fitted == wanted else f"C_q was raised to {fitted.Cq:g}, since it cannot be below m^(1/p)."
    return State(preview(fitted), state.pinned, message)


def _best_theta(setting: Setting) -> Setting:
    run = preview(setting := _with_room(replace(setting, rule=BLOCK.name))).run
    if run.limit is None:
        raise InputError(f"the best θ comes from the limit law, which is not given here: {run.no_limit}")
    return replace(setting, theta=float(f"{run.limit.best_theta:.3g}"))


STORIES: dict[str, Callable[[Setting], Setting]] = {
    "Printed condition met, yet slower than 1/t": lambda _: Setting(theta=2, nu=1, p=10, m=8, Cq=1.5, offset=0),
    "The first steps overshoot": lambda _: Setting(theta=25, nu=1, m=1, Cq=1, offset=0),
    "c_t above θ": lambda _: Setting(theta=4, nu=1, m=1, Cq=1, offset=0),
    "The repaired schedule": lambda _: Setting(),
    "The best θ": _best_theta,
}


def edited(state: State, name: str, text: str) -> State:
    """Apply one edit: a control's new text, a `story`, or `pin` with "on" or "off"."""
    try:
        if name == "pin":
            return State(state.current, state.current if text == "on" else None)
        if name == "story" and text in STORIES:
            return State(preview(STORIES[text](state.current.setting)), state.pinned)
        return _changed(state, name, text)
    except InputError as error:
        cause = str(error) if name == "problem" else in_symbols(str(error))  # a file's fault is in the file's words
        return replace(state, message=f"Not changed: {cause}.")
