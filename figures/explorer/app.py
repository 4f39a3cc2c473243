"""The marimo app. `triply explore` serves it."""

import marimo

app = marimo.App(width="full", app_title="triply")


@app.cell
def _():
    import marimo as mo

    from triply.figures.explorer import choices, page

    get_choices, set_choices = mo.state(choices.Choices())
    get_pinned, set_pinned = mo.state(None)
    shown = page.Shown()
    return get_choices, get_pinned, page, set_choices, set_pinned, shown


# A control does not rerun the cell that made it. So each kind has its own cell, and follows the others.
@app.cell
def _(get_choices, page, set_choices):
    sliders = page.sliders(get_choices(), set_choices)
    return (sliders,)


@app.cell
def _(get_choices, page, set_choices):
    entries = page.entries(get_choices(), set_choices)
    return (entries,)


@app.cell
def _(get_choices, page, set_choices):
    menus = page.menus(get_choices(), set_choices)
    return (menus,)


@app.cell
def _(page, set_choices, set_pinned, shown):
    buttons = page.buttons(set_choices, set_pinned, shown)
    return (buttons,)


@app.cell
def _(buttons, entries, menus, page, sliders):
    page.controls(sliders, entries, menus, buttons)
    return


@app.cell
def _(get_choices, get_pinned, page, shown):
    page.show_results(get_choices(), get_pinned(), shown)
    return
