"""The few findings that matter, each with a counterexample that is worked through, and then the slips."""

from collections.abc import Iterator

from triply.verify import Checked, claim, legend_of

from .blocks import Block, Display, Heading, Span, Strong, Table, Text, paragraph
from .phrases import ById, dagger, in_full, link


def _values(checked: Checked) -> dict[str, str]:
    return {key: part.value for key, part in checked.example.parts.items()}


def _finding(title: str, checked: Checked, lead: str, why: list[Span], worked: str, repair: list[Span]) -> list[Block]:
    return [
        Heading(3, title + dagger(checked)),
        paragraph(lead),
        Display([claim(checked.printed.statement)]),
        paragraph(*why),
        paragraph(Strong("Counterexample."), f" {worked} Here {checked.example.failure}."),
        paragraph(Strong("Repair."), " ", *repair),
    ]


def _drift(by_id: ById) -> list[Block]:
    value = _values(by_id["eq36"])
    return _finding(
        "1. (36) applies strong convexity to one block",
        by_id["eq36"],
        "The supplement has, for the drawn kernel,",
        [
            "Strong convexity gives this for the whole gradient. But ḡ_t is one block of it, while A_t counts the "
            "error of every block. With one kernel the line is right. (41), (45) and (46) inherit the gap."
        ],
        f"Two kernels are enough, but four keep the numbers rational. In Lin(4, 2, 1), "
        f"F_* is {value['Fstar']}. Step 1 draws kernel 1, with γ_1 = 1, so H_2 is {value['H']}. "
        f"Step 2 draws kernel 1 again. That block is now optimal, so ḡ_2 is {value['gbar']}. The other three are "
        f"not, so A_2 = {value['A']}, and the left side is a quarter of that.",
        [
            "No constant mends it: the step weighs the blocks unequally, so even the mean over the kernel can have "
            "the wrong sign (",
            link(by_id["eq36.averaged"]),
            "). Theorem A tracks the objective instead.",
        ],
    )


def _rate(by_id: ById) -> list[Block]:
    checked = by_id["eq47"]
    value = _values(checked)
    return _finding(
        "2. With many kernels, (47) fails even in its rate",
        checked,
        "The conclusion is",
        [
            "Its R_0 is defined in finding 5, and needs 2ν′θ > 1, where ν′ = ν(p − 1)/(2pC_q). That can be met "
            "with θν growing like m^(1/p). But a block is drawn only once in m steps, so the rate 1/t needs θν to grow "
            "like m."
        ],
        "Lin(64, 6, 3) has θν = 3 and 2ν′θ = 5/4, so it lies in both of the ranges that findings 4 and 5 ask for. "
        "A step multiplies the drawn block's error by 1 − 3/t. So e_1 = 64/4, and "
        "e_{t+1} = e_t·(1 + ((1 − 3/t)² − 1)/64), which falls like t^(−3/32). Since L = 0, "
        f"R_0² = β_2/(2ν′θ − 1) = 4·3²·(1 + 3)². The bound is first broken at t = {value['t']}.",
        ["Theorem A, with θν > m."],
    )


def _coefficients(by_id: ById) -> list[Block]:
    checked = by_id["coefficients"]
    return _finding(
        "3. (42) and (43) shrink blocks that were not drawn",
        checked,
        "Both use Lemma 8 of Dai et al., which is for one kernel:",
        ["A coefficient shrinks only when its own kernel is drawn again."],
        "In Lin(4, 2, 1), step 1 draws kernel 1 and sets a_1^1 = −1. Step 2 draws kernel 2, and leaves it as it is.",
        ["With θν > m and an offset, the mean of Σ(a_{t−1}^i)² still falls like 1/t, as the proof of Theorem A shows."],
    )


def _mass(by_id: ById) -> list[Block]:
    checked = by_id["ct"]
    return _finding(
        "4. c_t ≤ θ needs a range for θν",
        checked,
        "(42) ends in",
        ["With θν > 3 the first steps overshoot, and with θν < 1 the old terms shrink too slowly."],
        "In Lin(1, 2, 4), γ_1 = 4 and γ_2 = 2. So a_2^1 = −4·(1 − 2) = 4 and a_2^2 = −2, and c_3 = 4 + 2.",
        [
            "It holds for all draws if 1 ≤ θν ≤ 3. That seldom meets 2ν′θ > 1: together they allow m ≤ 2 at "
            "p = 2, and nothing at p ≤ 3/2.",
        ],
    )


def _induction(by_id: ById) -> list[Block]:
    checked = by_id["recursion"]
    value = _values(checked)
    return _finding(
        "5. The closing induction needs 1 < 2ν′θ ≤ 3/2",
        checked,
        "Write α for 2ν′θ. From (46), which is e_{t+1} ≤ (1 − α/t)·e_t + β_2/t² + (β_1/t)·√(e_t/t), the supplement "
        "concludes by Lemma 14 of Dai et al. that",
        [
            "Here e_1 stands for the printed ‖F_*‖. R_0 is the positive root of (α − 1)·x² = β_1·x + β_2, and there is "
            "none unless α > 1 (",
            link(by_id["R0"]),
            "). For a large α the first factors 1 − α/t are negative, so a small e_t allows a large e_{t+1}.",
        ],
        f"Take α = {value['alpha']}, β_1 = {value['beta1']}, β_2 = {value['beta2']} and e_1 = {value['e[1]']}. Then "
        f"R_0 = 1, and (46) allows e_2 = 1, with all later terms 0. Look at t = {value['t']}.",
        ["It holds if 1 < α ≤ 3/2. For a larger α, Lemma S adds an offset."],
    )


def _slips(by_id: ById) -> Iterator[Block]:
    slips = [
        (checked, checked.printed.statement, checked.repaired.statement)
        for checked in by_id.values()
        if checked.severity == "slip" and checked.repaired
    ]
    yield Heading(3, "The slips")
    yield paragraph("Each is mended in place, and does no further harm. Each correction is proved.")
    rows: list[list[Text]] = [
        [[f"{checked.step.title}{dagger(checked)}, ", link(checked)], claim(printed), in_full(mended)]
        for checked, printed, mended in slips
    ]
    yield Table(("line", "as printed", "corrected"), rows, (0.24, 0.38, 0.38))
    shown = [one for _, printed, mended in slips for one in (printed, *printed.given, mended, *mended.given)]
    legend = legend_of(*shown)
    further = ("ψ_t", "a_t^t", "ζ", "k(x)", "Θ_t", "Θ′_t", "B", "B′", "∇J")
    yield paragraph(
        "Here ",
        "; ".join(f"{name} is {legend[name]}" for name in further),
        ". The supplement writes â in B and does not define it. We read it as a_t^i, as (43) does.",
    )


def all_of(by_id: ById) -> Iterator[Block]:
    yield Heading(2, "The findings that matter")
    for finding in (_drift, _rate, _coefficients, _mass, _induction, _slips):
        yield from finding(by_id)
