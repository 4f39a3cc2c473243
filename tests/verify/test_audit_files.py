"""What ties the audit's proof files to the algorithm, to the catalogue and to the rest of the product."""

from types import SimpleNamespace

import pytest
import sympy as sp

from triply import verify
from triply.verify import HYPOTHESES, STEPS, check, claim, constants, probed, prove, shipped
from triply.verify.algebra.parser import parse_conditions
from triply.verify.constants.values import value_at
from triply.verify.convergence.judge import Judge
from triply.verify.recursion.terms import terms_in
from triply.verify.supplement.catalogue import FILES, REASONS
from triply.verify.supplement.checking import trials
from triply.verify.supplement.deduction import _theorem_result
from triply.verify.supplement.hypotheses import are_met
from triply.verify.supplement.moments import all_sides, reading
from triply.verify.supplement.notation import NAMES
from triply.verify.supplement.printed import PROOF_FILES
from triply.verify.supplement.statements import file, statement
from triply.verify.supplement.worlds.probes import PROBES
from triply.verify.supplement.worlds.scenes import Scene
from triply.verify.supplement.worlds.vectors import Vector
from triply.verify.supplement.worlds.world import hub

IN_WORLDS = [name for name, entry in FILES.items() if entry.given != "numbers"]
THEOREMS = {"thmA": "theorem_a", "thmA.tight": "theorem_a_tight", "thmB": "theorem_b"}


def readings(name, hypotheses=()):
    wanted = (*FILES[name].needs, *hypotheses)
    found = [reading(file(name), scene) for scene in PROBES if scene.paths <= 600 and are_met(wanted, scene)]
    assert len(found) > 3
    return found


def distance(one, other):
    if not isinstance(one, Vector):
        return abs(float(one - other))
    return max(abs(float(entry)) for entry in (one.entries - other.entries).flat)


def test_the_catalogue_hangs_together():
    assert {path.stem for path in PROOF_FILES.glob("*.toml")} == FILES.keys()
    lines = [one for name in FILES for line in file(name).statements.values() for one in (line, *line.given)]
    assert {one.id for one in lines if one.role == "assumption" and one.kind != "constant"} == REASONS.keys()
    assert {id for reason in REASONS.values() for id in reason.needs} <= HYPOTHESES.keys()
    assert {id for step in STEPS.values() for id in step.depends_on} <= STEPS.keys()


@pytest.mark.parametrize("name", IN_WORLDS)
def test_a_name_that_a_file_takes_as_known_does_not_depend_on_the_draw(name):
    setting = file(name).paper.setting
    used = {one for line in file(name).statements.values() for one in line.symbols}
    bound = used - {*terms_in(used), *setting.definitions, *setting.random}
    known = [one for one in bound if NAMES[one.name].in_move]
    is_pathwise = not setting.random
    for read in () if is_pathwise else readings(name):
        first, *others = (read.at(move) for _, move in read.outcomes(read.scene.path[-1] if read.scene.draws else None))
        for one in known:
            assert all(distance(first.value(one), other.value(one)) < 1e-30 for other in others), one
    assert is_pathwise or known or name == "rate"


@pytest.mark.parametrize("name", ["theorem_a", "theorem_b", "coefficients"])
def test_each_sequences_next_is_its_now_a_step_later(name):
    for read in readings(name):
        later = reading(file(name), Scene(read.scene.world, read.scene.t + 1))
        for move in read.scene.path[-1:]:
            for now, following in file(name).paper.sequences.values():
                if following is not None:
                    assert distance(read.at(move).value(following), later.before(move.after).value(now)) < 1e-30


@pytest.mark.parametrize("name", ["theorem_a", "theorem_b", "coefficients"])
def test_what_a_theorem_takes_as_the_same_at_every_step_is_so(name):
    for line in (one for one in file(name).statements.values() if one.role == "theorem"):
        parameters = {one.name for one in _theorem_result(line).recursion.system.parameters}
        assert parameters and not any(NAMES[one].in_move for one in parameters)
        assert parameters.isdisjoint({"gamma", "e", "e_next"})


def test_a_hypothesis_says_in_the_files_what_it_says_beside_the_constants():
    lines = (one for name in IN_WORLDS for line in file(name).statements.values() for one in (line, *line.given))
    stated = [one for one in lines if one.kind == "added" and one.id in HYPOTHESES and HYPOTHESES[one.id].condition]
    assert len(stated) > 8
    for one in stated:
        (listed,) = parse_conditions(HYPOTHESES[one.id].condition.replace("printed_alpha", "2*nu_prime*theta"))
        assert (listed.relation, sp.expand(listed.gap - one.conditions[0].gap)) == (one.conditions[0].relation, 0)


@pytest.mark.parametrize("id", THEOREMS)
def test_the_constants_are_those_of_the_proved_bound(id):
    theorem, formula = statement(STEPS[id].printed), shipped(THEOREMS[id]).e_bound
    for read in readings(theorem.file.name, theorem.hypotheses):
        scene = read.scene
        derived = value_at(formula, scene.values(name.name for name in formula.free_symbols))
        proved = read.at(None).value(theorem.conditions[0].right) * (scene.t + scene.world.offset)
        assert float(derived) == pytest.approx(float(proved), rel=1e-12)


@pytest.mark.parametrize(("L", "is_tighter"), [("1", True), ("1/1000", False)])
def test_theorem_a_tight_is_not_always_the_tighter(L, is_tighter):
    found = constants(kappa=1, phi=100, M=1, L=L, nu=1, p="inf", Cq=1, m=1, theta=2, offset=3, max_psi=1)
    assert (found.tightened.e_bound < found.repaired.e_bound) == is_tighter


@pytest.mark.parametrize("id", THEOREMS)
def test_a_theorem_lists_what_it_assumes_and_none_of_it_is_a_line_of_its_proof(id):
    outcome = check(id)[0].printed
    assumed = {one for line in outcome.assumptions for one in line.conditions}
    claims = [line for line in outcome.statement.ancestry if line.role in ("step", "theorem")]
    assert outcome.verdict == "proved" and len(outcome.assumptions) > 30 and outcome.assumed_facts
    assert [line.id for line in claims if assumed.issuperset(line.conditions)] == []
    assert all(line.why for line in outcome.assumptions if line.kind not in ("sign", "constant"))


def test_the_figures_bounds_are_those_of_the_files():
    scene = Scene(hub(26), 2)
    world, whole = scene.world, reading(file("lemma_a_1_3"), scene).at(None)

    def right_side(address):
        return next(all_sides(statement(address), scene)).right

    squares = whole.value(statement("lemma_a_1_3/squares-signs").conditions[0].right)
    k = SimpleNamespace(**scene.values(["M", "kappa", "phi", "L", "nu"]))
    B_sq = verify.printed_mean_square(k, squares)
    assert B_sq == right_side("lemma_a_1_3/L5.2.mended")
    assert verify.repaired_mean_square(k, squares) == right_side("lemma_a_1_3/mean-square")
    assert verify.printed_noise_square(k, B_sq, scene.e(2)) == right_side("lemma_a_1_3/A1.3.gamma") ** 2
    assert verify.printed_step_square(k, world.theta) == right_side("one_step/A1.1")


def test_text_and_latex_keep_the_order_in_which_a_line_is_written():
    assert claim(statement("one_step/eq36")) == (
        "ν·(p − 1)/(2·p)·A_t ≤ ⟨H_t − F_*, ḡ_t⟩",
        r"\frac{\nu \,{\left(p - 1\right)}}{2\,p}\,A_t \le \langle H_t - F_*, \bar{g}_t\rangle",
    )
    assert claim(statement("theorem_a/weight-range")).text == "0 < d_t ≤ 1"
    assert verify.full_text(statement("algebra/thmA.tight.shortcut")).endswith("if 0 ≤ y ≤ D, 0 ≤ w")


@pytest.mark.parametrize("name", ["one_step", "theorem_b"])
def test_triply_prove_reads_them_like_any_other_file(name):
    result = prove(PROOF_FILES / f"{name}.toml")
    in_audit = {trial.statement.id: trial for step in STEPS.values() for trial in trials(step)}
    refuted = {id for id, trial in in_audit.items() if trial.witnesses and trial.statement.file.name == name}
    verdicts = {line.id: line.verdict for line in (*result.steps, *result.theorems)}
    assert verdicts == {id: "refuted" if id in refuted else "proved" for id in verdicts}


def test_theorem_as_assumptions_can_be_met_without_any_world():
    assert Judge(file("theorem_a").paper, 20).why_empty is None


def test_some_world_meets_all_the_hypotheses_of_each_proved_line_at_once():
    outcomes = [one for checked in check() for one in (checked.printed, checked.repaired) if one]
    proved = [one.statement for one in outcomes if one.verdict == "proved" and one.statement.has_worlds]
    assert proved and [one.id for one in proved if not probed(one).scenes] == []
