"""Printing the audit."""

from collections import Counter

from triply.verify import HYPOTHESES, LEGEND, Audit, Checked, Outcome

from .terminal import say, table


def tally(audit: Audit) -> None:
    for ours, whose in ((False, "Checks of the supplement"), (True, "Repaired results")):
        if counts := Counter(checked.printed.verdict for checked in audit if checked.step.ours == ours):
            say(f"{whose}: " + ", ".join(f"{count} {verdict}" for verdict, count in sorted(counts.items())) + ".")
    if unexpected := [checked.id for checked in audit if not checked.as_expected]:
        say(f"Not as expected: {', '.join(unexpected)}.")


def overview(audit: Audit) -> None:
    for ours, columns in ((False, Audit.COLUMNS), (True, ("id", "repaired result", "verdict"))):
        if part := Audit(checked for checked in audit if checked.step.ours == ours):
            table(columns, [row[: len(columns)] for row in part.rows()])
            say()
    tally(audit)
    say("For one step in full: triply check eq36 --trace")


def _outcome(heading: str, outcome: Outcome, trace: bool, dropped: list[str]) -> None:
    say(f"  {heading}: {outcome.statement.text}")
    if names := [name + " (dropped)" * (name in dropped) for name in outcome.statement.hypotheses]:
        say(f"    hypotheses: {', '.join(names)}")
    say(f"    verdict: {outcome.verdict} ({outcome.method})")
    for fact in outcome.assumed_facts:
        say(f"    taken as known: {fact}")
    for witness in outcome.witnesses:
        say(f"    {'witness' if outcome.verdict == 'refuted' else 'that step fails at'}: {witness}")
        for line in witness.trace() if trace else ():
            say(f"      {line}")


def step(checked: Checked, *, trace: bool, dropped: list[str]) -> None:
    """Print a step's statement, witnesses and repair."""
    say(f"{checked.id}: {checked.step.title}" + (f" [{checked.severity}]" if checked.severity else ""))
    _outcome("Statement" if checked.step.ours else "As printed", checked.printed, trace, dropped)
    if checked.repaired:
        _outcome("Repair", checked.repaired, trace, dropped)
    for name, text in LEGEND.items():
        if any(witness.where.startswith(name.partition("(")[0]) for witness in checked.printed.witnesses):
            say(f"  {name}: {text}")
    for name in dropped:
        say(f"  Dropped {name}: {HYPOTHESES[name].text}")
    if checked.step.note:
        say(f"  Note: {checked.step.note}")
    if checked.depends_on:
        say(f"  Depends on: {', '.join(checked.depends_on)}")
    if checked.needs_reconstruction:
        say("  This rests on our reconstruction of the algorithm.")
    say()
