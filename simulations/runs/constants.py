"""What the theorems need to know of a run."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class RunConstants:
    """The table of symbols says what each means. One that the run does not have is None."""

    kappa: float
    phi: float
    M: float | None  # a loss of unbounded slope has none
    L: float
    nu: float
    p: float
    m: int
    norm: float
    theta: float | None  # a user's own schedule has no θ or offset
    offset: float | None
    max_psi: float
    Cq: float | None  # rule dual has no floor
