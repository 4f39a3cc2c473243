"""The supplement's worlds, as the judge sees them."""

from collections.abc import Iterator
from dataclasses import replace

from ...proof.judge import Worlds
from ...proof.statements import Statement
from ..hypotheses import HYPOTHESES
from .scenes import Scene

SEARCHED_WORLDS = 10  # the tests search many more


def _candidates(statement: Statement, dropped: frozenset[str]) -> Iterator[Scene]:
    from .strategies import sample

    count = SEARCHED_WORLDS * (5 if dropped else 1)
    for kind in dict.fromkeys([statement.worlds, *(["any"] if dropped else [])]):
        for scene in sample(kind, count, whole_runs=statement.whole_runs):
            yield scene
            for constant in sorted({HYPOTHESES[name].bounds for name in dropped} - {""}):
                world = replace(scene.world, name=f"a drawn world with {constant} understated", understated=constant)
                yield replace(scene, world=world)


WORLDS = Worlds(lambda id, scene: HYPOTHESES[id].met(scene), _candidates)
