"""The page, and all that it is told of a state."""

import base64
from html import escape
from pathlib import Path
from string import Template
from typing import Any

from triply.common.symbols import shown
from triply.simulations import RULES

from . import views
from .edits import STORIES, State
from .numbers import NUMBERS, written
from .plot import picture
from .preview import Preview
from .problems import POINTS, SEEDS, STEPS, offer
from .setting import STATED

STATIC = Path(__file__).with_name("static")


def _control(name: str) -> str:
    meaning = NUMBERS[name].meaning
    label = escape(f"{shown(name)}, {meaning}")
    return (
        f'<div class="control" id="control-{name}" data-name="{name}">'
        f"<span><b>{views.prose(shown(name))}</b> {views.prose(meaning)}</span>"
        f'<input type="range" aria-label="{label}"><input type="text" aria-label="{label}, typed" autocomplete="off">'
        "</div>"
    )


def html() -> str:
    return Template((STATIC / "page.html").read_text(encoding="utf-8")).substitute(
        stories="".join(f'<button data-story="{escape(label)}">{views.prose(label)}</button>' for label in STORIES),
        of_the_run="".join(_control(name) for name in NUMBERS if name not in STATED),
        stated="".join(map(_control, STATED)),
        formulas=views.formulas(),
        size=f"{SEEDS} trajectories of {STEPS:,} steps, on {POINTS} points of a built-in problem "
        f"or up to {2 * POINTS} of a file",
    )


def _number(current: Preview, name: str) -> dict[str, Any]:
    """A bound's slider begins at the problem's own, and every slider has a stop at the value in use."""
    value, fixed = current.value(name), current.why_fixed(name)
    if value is None:
        return {"text": "none", "stops": ["none"], "place": 0, "fixed": fixed}
    least = getattr(current.run.constants, name) if name in STATED else 0
    stops = sorted({value, *(stop for stop in NUMBERS[name].stops if stop >= least), *([least] if least else [])})
    return {"text": written(value), "stops": list(map(written, stops)), "place": stops.index(value), "fixed": fixed}


def view(state: State, *, is_narrow: bool) -> dict[str, Any]:
    """Return the address, every control and every part of the results, all from one state."""
    current, (problems, faults) = state.current, offer()
    image = base64.b64encode(picture(state, "svg", is_narrow=is_narrow)).decode()
    return {
        "address": state.address(),
        "menus": {
            "problem": {"value": current.setting.problem, "options": problems},
            "rule": {"value": current.setting.rule, "options": list(RULES)},
        },
        "numbers": {name: _number(current, name) for name in NUMBERS},
        "texts": {"message": state.message, "faults": "\n".join(faults)},
        "html": {
            "findings": views.findings(state),
            "constants": views.values(current),
            "hypotheses": views.hypotheses(current),
        },
        "plot": f"data:image/svg+xml;base64,{image}",
        "is_pinned": state.pinned is not None,
    }


def settings_file(current: Preview) -> str:
    """Return an experiment that gives the curve. Stated bounds change no run, so they are a comment."""
    stated = " ".join(f"--{name} {written(value)}" for name, value in current.setting.stated().items())
    return f"# For the page's constants: triply constants --from experiment.toml {stated}".rstrip() + (
        f"\n{current.run.experiment.to_toml()}"
    )
