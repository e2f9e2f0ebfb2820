"""What the emulator sees is reported or unknown, and what is shown happens in the emulator."""

import random
from collections import Counter

import pipelines

FAMILIES = {"barrier", "waitcnt"}
CAUSES = {"run/race": {"barrier"}, "run/not-waited": FAMILIES}
KERNELS, LAUNCHES = 40, 6


def compare(seed):
    """Check one kernel both ways, and return how each of its sorts of fault came out."""
    text, draw = pipelines.random_kernel(seed), random.Random(seed)
    found = pipelines.check(text)
    said = {code.partition("/")[0] for one in found for code in (one.code, *one.suspected)}
    runs = (pipelines.run(text, *pipelines.random_launch(draw)) for _ in range(LAUNCHES))
    seen = {one.code for result in runs for one in result.findings}
    for code in seen & CAUSES.keys():
        assert said & CAUSES[code], (seed, code)
    for one in (one for one in found if one.family in FAMILIES):
        result = pipelines.run(text, *pipelines.launch_of(one.witness))
        happened = (CAUSES.get(other.code, ()) for other in result.findings)
        assert any(one.family in causes for causes in happened), (seed, one.line, one.code)
    shown = {one.family for one in found}
    return [(f, "shown" if f in shown else "unknown" if f in said else "proved") for f in FAMILIES]


def test_random_pipelines():
    answers = Counter(one for seed in range(KERNELS) for one in compare(seed))
    for family in FAMILIES:
        assert min(answers[family, "shown"], answers[family, "proved"]) >= 3, answers
        assert answers[family, "unknown"] <= KERNELS // 10, answers
