"""Planted errors, each of which the audit must catch. With `-s --cases 20000`, every one goes to the prover too."""

import random
from collections import Counter
from dataclasses import replace

import pytest
from planted import as_statements, errors_in, in_place, proved_lines

from triply.verify import STEPS, check
from triply.verify.algebra.printing import text
from triply.verify.supplement.checking import trials
from triply.verify.supplement.deduction import follows
from triply.verify.supplement.judge import Trial, probed
from triply.verify.supplement.statements import file, statement

LINES = sorted(proved_lines(), key=lambda line: line.file.name)
ASSUMPTIONS = [line for line in LINES if line.role == "assumption" and line.has_worlds]


def is_true_in_every_world(planted):
    """Ten times 0 is 0, and the gradient at the optimum is 0."""
    (condition,) = planted.conditions
    return 0 in (condition.left, condition.right) or "10*tilt" in text(condition.gap)


def test_each_assumption_fails_in_a_world_when_it_is_tightened_tenfold():
    errors = [one for line in ASSUMPTIONS if line.kind != "constant" for one in errors_in(line, ["tightened"])]
    survivors = [(planted, line) for planted, line in as_statements(errors) if not probed(line).witness]
    print(f"\n{len(errors)} tightened assumptions, of which {len(survivors)} are still true")
    assert [str(planted) for planted, line in survivors if not is_true_in_every_world(line)] == []
    assert len(survivors) < len(errors) / 3


def test_each_constant_is_missed_when_a_term_of_it_is_a_tenth(request):
    """The proofs take q, s and ρ from the worlds, which then break the changed definition."""
    constants = [line for name in ("theorem_a", "theorem_b") for line in file(name).statements.values()]
    errors = [one for line in constants if line.kind == "constant" for one in errors_in(line, ["tightened"])]
    errors = [one for one in errors if not one.claim.startswith("10*")]
    rates = ("alpha-is", "mu-is")  # a smaller rate only weakens a theorem, so these become ten times as large
    errors = [one._replace(claim=f"{one.claim}*100") if one.original.id in rates else one for one in errors]
    tried = random.Random(0).sample(errors, min(len(errors), request.config.getoption("cases") // 60))
    survivors = []
    for planted in tried:
        changed = in_place(planted.original.file, planted.original.id, planted.claim).statements
        users = [line for line in changed.values() if planted.original.id in line.cites]
        if not probed(changed[planted.original.id]).witness and all(map(follows, users)):
            survivors.append(planted)
    print(f"\n{len(tried)} changed constants", *survivors, sep="\n")
    assert survivors == []


def test_a_changed_claim_is_proved_only_if_no_world_breaks_it(request):
    errors = [one for line in LINES if line.role in ("step", "theorem") for one in errors_in(line)]
    tried = set(random.Random(0).sample(errors, min(len(errors), request.config.getoption("cases") // 12)))
    fates = Counter()
    for planted, line in as_statements(errors):
        is_broken = line.has_worlds and probed(line).witness is not None
        is_proved = follows(line) if planted in tried else None
        assert not (is_broken and is_proved), planted
        fates["broken in a world" if is_broken else {True: "still proved", False: "not proved"}.get(is_proved)] += 1
    print(f"\n{len(errors)} changed claims: {dict(fates)}")
    assert fates["broken in a world"] > len(errors) / 2


@pytest.mark.parametrize(
    ("address", "line", "old", "new"),
    [
        ("theorem_a/thmA.tight", "beta2_tight-is", "= beta2 +", "= beta2/10 +"),
        ("theorem_a/thmA.tight", "beta1_tight-is", "= b*", "= b/10*"),
        ("theorem_a/thmA", "thmA.descent", "+ gamma/m*L*sqrt(s*kappa)*norm(gradJ)*norm(Z)", ""),
        ("theorem_b/thmB", "thmB.descent", "+ gamma*L/4*E(z^2)", ""),
        ("one_step/convexity", "strongly-convex", "nu*(p - 1)/(p + 1)*A <= dot(H - Fstar, gradient)", "1 <= 2"),
        ("one_step/convexity", "strongly-convex", "nu*(p - 1)", "10*nu*(p - 1)"),
        ("lemma_a_1_3/L5.2.mended", "mean-square", "M^2*phi^2", "M^2*phi^2/10"),
    ],
)
def test_an_error_in_a_file_takes_the_verdict_away(address, line, old, new):
    original = statement(address)
    source = original.file.source
    written = source["assume"].get(line) or next(step["claim"] for step in source["steps"] if step["id"] == line)
    assert old in written
    changed = in_place(original.file, line, written.replace(old, new)).statements
    assert line in [one.id for one in changed[original.id].ancestry]
    suspects = [one for one in changed.values() if line == one.id or line in one.cites]
    assert not all(follows(one) and not probed(one).witness for one in suspects)


def test_a_false_assumption_is_named():
    changed = in_place(file("one_step"), "kernel-bound", "norm(k)^2 <= kappa/10").statements["A1.1.xi"]
    outcome = Trial(changed).outcome()
    assert outcome.verdict == "undecided" and "kernel-bound" in outcome.method and outcome.witnesses


@pytest.mark.parametrize(
    ("id", "hypothesis"),
    [
        ("ct", "c-at-least-1"),
        ("ct", "c-at-most-3"),
        ("coefficients", "one-kernel"),
        ("eq37", "one-kernel"),
        ("eq44", "floor"),
        ("recursion", "small-alpha"),
        ("lemmaS", "alpha-below-clock"),
        ("R0", "threshold"),
        ("L5.2.martingale", "one-weight"),
        ("A1.1", "slope-bound"),
        ("A1.1", "kernel-bound"),
        ("A1.3.lipschitz", "lipschitz"),
        ("ct.offset", "no-overshoot"),
    ],
)
def test_a_dropped_hypothesis_is_refuted(id, hypothesis):
    (checked,) = check(id, drop=hypothesis)
    assert (checked.repaired or checked.printed).verdict == "refuted"


def test_a_proof_that_needs_a_dropped_hypothesis_does_not_stand():
    assert check("A1.2.centred", drop="predictable")[0].printed.verdict == "undecided"


def test_a_witness_that_breaks_a_hypothesis_refutes_nothing():
    printed = trials(STEPS["ct"])[0]
    in_range = replace(printed, standard=(*printed.standard, "c-at-least-1", "c-at-most-3"))
    assert in_range.outcome().verdict == "undecided"


def test_a_search_that_finds_nothing_is_never_a_proof():
    assert check("coefficients.late")[0].printed.verdict == "tested"
