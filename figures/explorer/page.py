"""The explorer's controls and layout."""

import base64
import math
from collections.abc import Callable
from dataclasses import dataclass
from html import escape
from typing import Any

import marimo as mo

from triply.common import symbols
from triply.common.errors import InputError
from triply.simulations import RULES, Run

from . import views
from .choices import SEEDS, SLIDERS, STORIES, Choices, plan, preview, problems

Setter = Callable[[Any], None]
Controls = dict[str, Any]


@dataclass
class Shown:
    """The run whose curve is on the page."""

    run: Run | None = None


def _changer(set_choices: Setter, name: str, meaning: Callable[[Any], Any] = lambda value: value) -> Setter:
    return lambda value: set_choices(lambda now: now.changed(name, meaning(value)))


def sliders(choices: Choices, set_choices: Setter) -> Controls:
    def slider(name: str, stops: list[float]) -> Any:
        steps = [999 if math.isinf(stop) else stop for stop in stops]  # a slider cannot hold p = ∞
        changer = _changer(set_choices, name, dict(zip(steps, stops, strict=True)).__getitem__)
        start = steps[choices.nearest_stop(name)]
        return mo.ui.slider(steps=steps, value=start, debounce=True, full_width=True, on_change=changer)

    return {name: slider(name, stops) for name, stops in SLIDERS.items()}


def entries(choices: Choices, set_choices: Setter) -> Controls:
    return {
        name: mo.ui.text(f"{getattr(choices, name):.10g}", full_width=True, on_change=_changer(set_choices, name))
        for name in SLIDERS
    }


def menus(choices: Choices, set_choices: Setter) -> Controls:
    options = {"problem": list(dict.fromkeys([*problems(), choices.problem])), "rule": list(RULES)}
    return {
        name: mo.ui.dropdown(values, getattr(choices, name), label=name, on_change=_changer(set_choices, name))
        for name, values in options.items()
    }


def buttons(set_choices: Setter, set_pinned: Setter, shown: Shown) -> Controls:
    def button(label: str, action: Callable[[], None]) -> Any:
        return mo.ui.button(label=label, on_click=lambda _: action())

    def story(make: Callable[[], Choices]) -> Callable[[], None]:
        return lambda: set_choices(make())

    return {
        "stories": [button(label, story(make)) for label, make in STORIES.items()],
        "pins": [button("Pin this curve", lambda: set_pinned(shown.run)), button("Unpin", lambda: set_pinned(None))],
    }


def _columns(items: list[Any], width: int, gap: str = "1rem 2rem") -> Any:
    """Lay items side by side, as many as fit."""
    cells = "".join(f'<div style="min-width:0;overflow-x:auto">{item.text}</div>' for item in items)
    columns = f"repeat(auto-fit,minmax(min({width}px,100%),1fr))"
    return mo.Html(f'<div style="display:grid;gap:{gap};grid-template-columns:{columns}">{cells}</div>')


def controls(sliders: Controls, entries: Controls, menus: Controls, buttons: Controls) -> Any:
    labels = {name: symbols.shown(name) for name in SLIDERS}
    rows = [
        mo.Html(
            f'<div id="control-{name}" role="group" aria-label="{label}" style="display:grid;gap:8px;padding:2px;'
            f'align-items:center;grid-template-columns:2.6rem 1fr 4.6rem">'
            f"<b>{label}</b>{sliders[name]}{entries[name]}</div>"
        )
        for name, label in labels.items()
    ]
    return mo.vstack(
        [
            mo.md("## Triply stochastic gradients: the constants, the bounds and the real error"),
            mo.hstack(buttons["stories"], justify="start", wrap=True),
            _columns(rows, 220, "0 1rem"),
            mo.hstack([*menus.values(), *buttons["pins"]], justify="start", wrap=True),
        ]
    )


def _message(text: str) -> Any:
    return mo.callout(mo.Html(f"<span>{escape(text)}</span>"), kind="warn")


def _image(png: bytes) -> Any:
    source = f"data:image/png;base64,{base64.b64encode(png).decode()}"
    return mo.Html(
        f'<img id="plot" alt="The error against its bounds" style="width:100%;max-width:560px" src="{source}">'
    )


def show_results(choices: Choices, pinned: Run | None, shown: Shown) -> None:
    """Show the constants, then the bounds, then the run. The first of these takes the earlier curve off the page."""
    try:
        planned, trouble = plan(choices), ""
    except InputError as error:
        planned, trouble = None, f"Nothing is simulated: {error}."
    result = views.constants_at(choices, planned)
    notice = [_message(f"Not changed: {choices.complaint}.")] if choices.complaint else []
    formulas = _columns([mo.md(text) for text in views.formulas(result)], 420)

    def show(*simulation: Any) -> None:
        parts = [
            mo.vstack(simulation),
            mo.Html(views.hypotheses(result)),
            mo.vstack([mo.Html(views.values(result)), about]),
        ]
        mo.output.replace(mo.vstack([*notice, _columns(parts, 330), formulas]))

    about = mo.md(
        "<small>The tables and formulas use the sliders, with the norm of the optimum from the problem. The plot takes "
        f"κ, φ, M and L from the problem, and m too for an experiment file. It is a preview: {SEEDS} trajectories on a "
        "subsample.</small>"
    )
    earlier, shown.run = shown.run, None
    if planned is None:
        show(_message(trouble))
        return
    try:
        if earlier and earlier.experiment == planned.experiment and earlier.identity == planned.identity:
            run = earlier
        else:
            show(mo.md("Drawing the bounds…"))
            show(_image(views.plot(planned, None, pinned)), mo.md("Running the preview…"))
            run = preview(planned)
    except InputError as error:
        show(_message(f"Nothing is simulated: {error}."))
        return
    shown.run, png = run, views.plot(planned, run, pinned)
    downloads = [
        mo.download(
            run.experiment.to_toml().encode(), "experiment.toml", "application/toml", label="Download settings"
        ),
        mo.download(png, "convergence.png", "image/png", label="Download figure"),
    ]
    show(_image(png), mo.Html(views.findings(run, pinned)), mo.hstack(downloads, justify="start", wrap=True))
