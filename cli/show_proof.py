"""Printing the audit."""

from collections import Counter

from triply.verify import HYPOTHESES, KINDS, LEGEND, Audit, Checked, Outcome, by_kind, claim, full_text, legend_of

from .terminal import say, table


def _counted(verdict: str, count: int) -> str:
    is_plural_noun = verdict == "definition" and count > 1
    return f"{count} {verdict}s" if is_plural_noun else f"{count} {verdict}"


def tally(audit: Audit) -> None:
    for ours, whose in ((False, "Checks of the supplement"), (True, "Repaired results")):
        if counts := Counter(checked.printed.verdict for checked in audit if checked.step.ours == ours):
            say(f"{whose}: {', '.join(_counted(verdict, counts[verdict]) for verdict in sorted(counts))}.")
    if unexpected := [checked.id for checked in audit if not checked.as_expected]:
        say(f"Not as expected: {', '.join(unexpected)}.")


def overview(audit: Audit) -> None:
    for ours, columns in ((False, Audit.COLUMNS), (True, ("id", "repaired result", "verdict"))):
        if part := Audit(checked for checked in audit if checked.step.ours == ours):
            table(columns, [row[: len(columns)] for row in part.rows()])
            say()
    tally(audit)
    say("For one step in full: triply check eq36 --trace")


def _assumptions(outcome: Outcome) -> None:
    for kind, group in by_kind(outcome.assumptions).items():
        say(f"    assumes, {KINDS[kind]}:")
        for one in group:
            say(f"      {one.id}: {claim(one).text}" + (f"   {one.why}" if kind in ("textbook", "lemma") else ""))


def _outcome(heading: str, outcome: Outcome, trace: bool, dropped: list[str]) -> None:
    say(f"  {heading}: {full_text(outcome.statement)}")
    if names := [HYPOTHESES[id].text + f" [{id}{', dropped' * (id in dropped)}]" for id in outcome.hypotheses]:
        say(f"    hypotheses: {'; '.join(names)}")
    say(f"    verdict: {outcome.verdict} ({outcome.method})")
    for witness in outcome.witnesses:
        say(f"    {'witness' if outcome.verdict == 'refuted' else 'that fails at'}: {witness}")
        for line in witness.trace() if trace else ():
            say(f"      {line}")


def step(checked: Checked, *, trace: bool, dropped: list[str]) -> None:
    """Print a step's statement, witnesses and repair."""
    say(f"{checked.id}: {checked.step.title}" + (f" [{checked.severity}]" if checked.severity else ""))
    _outcome("Statement" if checked.step.ours else "As printed", checked.printed, trace, dropped)
    _assumptions(checked.printed)
    if checked.repaired:
        _outcome(f"Repair ({checked.repaired.statement.id})", checked.repaired, trace, dropped)
    for name, meaning in legend_of(checked.printed.statement, *checked.printed.assumptions).items():
        say(f"  {name}: {meaning}")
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
