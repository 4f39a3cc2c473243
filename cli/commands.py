"""The commands. Each imports what it needs, so that the others start quickly."""

import atexit
import gc
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from triply.common.errors import InputError
from triply.common.symbols import SYMBOLS
from triply.figures import FIGURES

if TYPE_CHECKING:
    from triply.verify import ProofResult, RecursionResult

app = typer.Typer(
    help="Check the convergence proof of triply stochastic gradients for multiple kernel learning, and measure it.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)

Smtlib = Annotated[Path | None, Option(metavar="DIR", help="Write the proof obligations as SMT-LIB.")]
Seconds = Annotated[
    float, Option(min=0.1, max=3600, help="The limit on work for a claim, in seconds of a typical core.")
]
Json = Annotated[bool, Option("--json", help="Write strict JSON, and nothing else, to standard output.")]
Latex = Annotated[bool, Option("--latex", help="Write LaTeX.")]
Quick = Annotated[bool, Option("--quick", help="Use smaller runs.")]
Bounds = Annotated[bool, Option("--bounds", help="Draw the paper's bounds on your run, where they apply.")]
Changes = Annotated[list[str] | None, Option("--set", metavar="KEY=VALUE", help="Such as run.seeds=64.")]
Proof = Annotated[Path | None, Option(help="Your own proof file, in place of the printed one.")]
Value = str | None
FIGURES_HELP = f"Default: all of {', '.join(FIGURES)}."


def _constant(name: str) -> Any:
    return Option(f"--{name}", help=SYMBOLS[name].meaning, metavar="NUMBER")


@app.command()
def reproduce(
    out: Annotated[Path, Option(help="The folder to write.")] = Path("results"), quick: Quick = False
) -> None:
    """Run the checks and the simulations, and draw every figure."""
    from triply import figures

    from . import show_proof, terminal

    with terminal.progress("Reproducing") as progress:
        result = figures.reproduce(out, quick=quick, progress=progress)
    show_proof.tally(result.audit)
    terminal.say(f"Wrote {len(FIGURES)} figures and the constants to {out}. Start with {result.files[-1]}.")
    raise typer.Exit(not result.audit.as_expected)


@app.command()
def constants(
    kappa: Annotated[Value, _constant("kappa")] = None,
    phi: Annotated[Value, _constant("phi")] = None,
    slope: Annotated[Value, _constant("M")] = None,
    curvature: Annotated[Value, _constant("L")] = None,
    nu: Annotated[Value, _constant("nu")] = None,
    p: Annotated[Value, _constant("p")] = None,
    floor: Annotated[Value, _constant("Cq")] = None,
    theta: Annotated[Value, _constant("theta")] = None,
    m: Annotated[Value, _constant("m")] = None,
    norm: Annotated[Value, _constant("norm")] = None,
    offset: Annotated[Value, _constant("offset")] = None,
    source: Annotated[str | None, Option("--from", help="An experiment, to take the values from.")] = None,
    proof: Proof = None,
    latex: Latex = False,
    json: Json = False,
) -> None:
    """Derive ν′, β1, β2, R0 and R, printed beside repaired. Constants left out stay symbolic."""
    from triply import simulations, verify

    from . import show_constants, terminal

    settings = {"nu": nu, "p": p, "Cq": floor, "theta": theta, "offset": offset}
    given: dict[str, Any] = {"kappa": kappa, "phi": phi, "M": slope, "L": curvature, "m": m, "norm": norm} | settings
    plan = None
    if source is not None:
        values = verify.read_values(settings)
        changes = {name: float(value) for name, value in values.items()}
        plan = simulations.Planner().plan(simulations.load_experiment(source, changes))
    result = verify.constants(plan, proof=proof, **given)
    if json:
        terminal.write_json(result.as_dict())
    elif latex:
        terminal.say(result.latex())
    else:
        show_constants.show(result)


@app.command()
def check(
    ids: Annotated[list[str] | None, Argument(metavar="[ID]...", help="Steps to show in full, such as eq36.")] = None,
    trace: Annotated[bool, Option("--trace", help="Walk through each witness.")] = False,
    drop: Annotated[list[str] | None, Option(metavar="HYPOTHESIS", help="Remove a hypothesis.")] = None,
    json: Json = False,
) -> None:
    """Compute a verdict on each step of the proof. Exits 1 if one is unexpected or a repair fails."""
    from triply import verify

    from . import show_proof, terminal

    audit = verify.check(ids, drop=drop or ())
    if json:
        terminal.write_json([checked.as_dict() for checked in audit])
    elif ids or trace:
        for checked in audit:
            show_proof.step(checked, trace=trace, dropped=drop or [])
    else:
        show_proof.overview(audit)
    raise typer.Exit(not audit.as_expected)


@app.command()
def init(
    file: Annotated[Path | None, Argument(help="Default: experiment.toml, proof.toml or lemma.toml.")] = None,
    proof: Annotated[bool, Option("--proof", help="Write the supplement's derivation instead, to adapt.")] = False,
    prove: Annotated[bool, Option("--prove", help="Write a proof file for `triply prove` instead.")] = False,
) -> None:
    """Write a commented experiment file."""
    from triply import simulations

    from . import terminal

    if proof and prove:
        raise typer.BadParameter("give --proof or --prove, not both")
    if prove:
        from triply import verify

        path = simulations.write_template(file or "lemma.toml", verify.PROOF_TEMPLATE)
        terminal.say(f"Wrote {path}. Check it with: triply prove {path}")
    elif proof:
        from triply import verify

        path = simulations.write_template(file or "proof.toml", verify.PROOFS / "printed.toml")
        terminal.say(f"Wrote {path}. Change it, then run: triply constants --proof {path}")
    else:
        path = simulations.write_template(file or "experiment.toml")
        terminal.say(f"Wrote {path}. Run it with: triply simulate {path}")


@app.command()
def simulate(
    experiment: Annotated[str, Argument(help="An experiment, data, a saved run, ripple, breast-cancer or diabetes.")],
    changes: Changes = None,
    workers: Annotated[int | None, Option(help="Threads. Default: one a core.")] = None,
    scheduler: Annotated[str | None, Option(metavar="ADDRESS", help="Run on this dask scheduler.")] = None,
    out: Annotated[Path | None, Option(help="Save to this .npz, and resume from it.")] = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace --out whatever it holds.")] = False,
    csv: Annotated[Path | None, Option(help="Write the estimates as a table.")] = None,
    plot: Annotated[Path | None, Option(help="Draw e_t to a .png, .pdf or .svg.")] = None,
    bound: Annotated[str | None, Option(metavar="EXPR", help="Compare with your bound, such as R/t.")] = None,
    bounds: Bounds = False,
    proof: Proof = None,
    json: Json = False,
) -> None:
    """Estimate e_t = E‖H_t − F_*‖² by Monte Carlo."""
    from triply import simulations
    from triply.common.writing import require_separate

    from . import show_run, terminal

    if proof and not bound:
        raise InputError("--proof gives the constants of a --bound, such as --bound R/t")
    is_saved = experiment.lower().endswith(".npz")
    if is_saved and (changes or out):
        raise InputError("a saved run is only shown; to change or extend it, give its experiment file")
    loaded = simulations.load_run(experiment) if is_saved else simulations.load_experiment(experiment, changes or ())
    if isinstance(loaded, simulations.Experiment) and loaded.sweep:
        stem = out.with_suffix("") if out else Path("results", f"{Path(experiment).stem}-sweep")
        csv = csv or show_run.unused(stem, ".csv")
        plot = plot or show_run.unused(stem, ".png")
    require_separate([out, csv, plot], [Path(experiment), proof, *loaded.files])
    show_run.check_outputs(csv=csv, plot=plot)
    work, curve = show_run.with_bound(loaded, bound, proof) if bound else (loaded, None)
    if not isinstance(work, simulations.Run | simulations.Sweep):
        options: dict[str, Any] = {"workers": workers, "scheduler": scheduler, "out": out, "overwrite": overwrite}
        try:
            with terminal.progress("Simulating") as progress:
                work = simulations.simulate(work, progress=progress, **options)
        except simulations.Interrupted as interrupted:
            show_run.keep(interrupted, out, Path("results", Path(experiment).stem), overwrite=overwrite)
            raise typer.Exit(130) from None
    show_run.deliver(work, curve, csv=csv, plot=plot, json=json, bounds=bounds)


@app.command()
def compare(
    runs: Annotated[list[str], Argument(metavar="RUN...", help="Saved runs, or anything that simulate takes.")],
    labels: Annotated[list[str] | None, Option("--label", help="One for each run, in their order.")] = None,
    changes: Changes = None,
    plot: Annotated[Path | None, Option(help="A .png, .pdf or .svg. Default: results/comparison.png.")] = None,
    csv: Annotated[Path | None, Option(help="Write the estimates as a table.")] = None,
    style: Annotated[str, Option(metavar="paper|talk")] = "paper",
    json: Json = False,
) -> None:
    """Draw several runs together, under your labels. Those that are not saved are simulated first."""
    from . import comparing

    comparing.compare(runs, labels, changes or [], plot=plot, csv=csv, style=style, json=json)


@app.command()
def figures(
    names: Annotated[list[str] | None, Argument(metavar="[NAME]...", help=FIGURES_HELP)] = None,
    out: Annotated[Path, Option(help="The folder to write.")] = Path("results"),
    style: Annotated[str, Option(metavar="paper|talk")] = "paper",
    formats: Annotated[list[str] | None, Option("--format", metavar="png|pdf|svg")] = None,
    source: Annotated[Path | None, Option("--from", help="A saved run, or a folder of saved numbers.")] = None,
    quick: Quick = False,
    fresh: Annotated[bool, Option("--fresh", help="Simulate again, though numbers are saved.")] = False,
    bounds: Bounds = False,
) -> None:
    """Draw figures of the supplement's claims."""
    from triply.figures import save_figures

    from . import terminal

    with terminal.progress("Drawing") as progress:
        options: dict[str, Any] = {"style": style, "formats": formats or ["png"], "source": source, "quick": quick}
        written = save_figures(names or (), out, reuse=not fresh, bounds=bounds, progress=progress, **options)
    terminal.say("\n".join(f"Wrote {path}" for path in written))
    if source and not source.is_dir() and any(path.stem.startswith("convergence") for path in written):
        from . import show_run

        show_run.theorems_of_saved(source)


@app.command()
def report(
    out: Annotated[Path | None, Option(help="Default: results/paper_checks.md, or results/erratum.tex.")] = None,
    figures: Annotated[Path, Option(help="The folder that holds the figures.")] = Path("results"),
    latex: Annotated[bool, Option("--latex", help="Write an erratum in LaTeX instead. It has no figures.")] = False,
) -> None:
    """Write paper_checks.md around figures that are already drawn, or an erratum."""
    from triply.figures import DEFAULT_ERRATUM, DEFAULT_REPORT, write_erratum, write_report

    from . import terminal

    audit = write_erratum(out) if latex else write_report(out, figures)
    terminal.say(f"Wrote {out or (DEFAULT_ERRATUM if latex else DEFAULT_REPORT)}")
    raise typer.Exit(not audit.as_expected)


def _conclude(result: "RecursionResult | ProofResult", smtlib: Path | None, *, latex: bool, json: bool) -> None:
    from . import terminal

    if smtlib:
        terminal.remark(f"Wrote {len(result.write_smtlib(smtlib))} obligation(s) to {smtlib}")
    if json:
        terminal.write_json(result.as_dict())
    else:
        terminal.say(result.latex() if latex else str(result))
    raise typer.Exit({"proved": 0, "refuted": 1, "undecided": 3}[result.verdict])


@app.command()
def recursion(
    file: Annotated[Path, Argument(help="A recursion file.")],
    latex: Latex = False,
    smtlib: Smtlib = None,
    seconds: Seconds = 20,
    json: Json = False,
) -> None:
    """Prove or refute a claim about recursions, or find a rate. Exits 0 proved, 1 refuted, 3 undecided."""
    from triply import verify

    _conclude(verify.check_recursion(file, seconds=seconds), smtlib, latex=latex, json=json)


@app.command()
def prove(
    file: Annotated[Path, Argument(help="A proof file, such as the one that `triply init --prove` writes.")],
    latex: Latex = False,
    smtlib: Smtlib = None,
    seconds: Seconds = 20,
    json: Json = False,
) -> None:
    """Check a convergence proof line by line. Exits 0 proved, 1 refuted, 3 undecided."""
    from triply import verify

    _conclude(verify.prove(file, seconds=seconds), smtlib, latex=latex, json=json)


@app.command()
def explore(
    port: Annotated[int, Option(min=1, max=65535)] = 2718,
    no_browser: Annotated[bool, Option("--no-browser", help="Do not open a browser.")] = False,
) -> None:
    """Move the constants with sliders, in the browser."""
    from triply.figures import serve

    gc.set_threshold(10_000)  # figures leave garbage, and one large collection would stall a slider
    serve(port, browser=not no_browser, ready=lambda address: typer.echo(f"Exploring at {address} (Ctrl-C stops it)"))


def main() -> None:
    """Run the command. Bad input gets one line and the exit code 2."""
    gc.set_threshold(200_000)  # the imports make many objects and almost no garbage
    atexit.register(gc.freeze)  # nor is there any point in collecting it at the end
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    try:
        app(prog_name="triply")
    except InputError as error:
        _refuse(str(error))
    except MemoryError:
        _refuse("there is not enough memory")


def _refuse(message: str) -> None:
    from . import terminal

    terminal.remark(f"Error: {' '.join(message.split())}")
    sys.exit(2)
