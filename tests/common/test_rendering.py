from triply.common.tables import Cell, Verbatim, as_html, as_markdown, for_terminal


def test_a_cell_stays_text_in_every_form():
    rows = [["a|b *c*", Cell("<i>[red]007", "green", "<u>")]]
    assert as_markdown(["x", "y"], rows) == "| x | y |\n| --- | --- |\n| a\\|b \\*c\\* | \\<i>[red]007 |"
    html = as_html(["<x>", "y"], rows)
    assert not any(tag in html for tag in ("<i>", "<u>", "<x>")) and "&lt;i&gt;[red]007</b>" in html
    assert "<i>[red]007" in for_terminal(["x", "y"], rows)


def test_only_what_is_marked_is_markdown():
    assert as_markdown(["x"], [[Verbatim("`a_b`")], ["1.50"]]).splitlines()[2:] == ["| `a_b` |", "| 1.50 |"]
