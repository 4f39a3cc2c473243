import types

import numpy as np

from triply.common.fingerprints import fingerprint

SOURCE = """
def helper(x):
    return x * WEIGHTS[0]

def rule(draw, rate=0.5):
    return sum(helper(draw.t) * settings.start * rate for _ in range(3))
"""


def digest(source=SOURCE, start=10, **others):
    settings = types.ModuleType("settings")
    settings.start = start
    scope = {"WEIGHTS": np.ones(5000), "settings": settings} | others
    exec(source, scope)
    return fingerprint(scope["rule"])


def test_it_ignores_where_a_function_stands_and_what_it_does_not_read():
    assert digest() == digest("\n\n# moved\n" + SOURCE) == digest(t=3, draw=4, unused=5)


def test_it_follows_all_that_a_function_reads():
    changed = [
        digest(start=11),
        digest(WEIGHTS=np.arange(5000) != 2500),
        *(
            digest(SOURCE.replace(old, new))
            for old, new in (("x *", "x +"), ("0.5", "0.6"), ("(3)", "(4)"), (".t", ".u"))
        ),
    ]
    assert len({digest(), *changed}) == 7
