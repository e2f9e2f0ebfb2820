"""Run a snippet on the emulator.

In the snippet, s[4:5] and s[6:7] point at its first two arguments, v1 is four times the work-item's
number, and s2 is the workgroup's before gfx12.
"""

import re

import numpy as np

import asmlint

HEAD = "s_load_dwordx4 s[4:7], s[0:1], 0\nv_lshlrev_b32 v1, 2, v0\ns_waitcnt lgkmcnt(0)\n"


def launch(body, *args, target="gfx942", size=64, grid=1, **options):
    head = (
        HEAD.replace("s_waitcnt lgkmcnt(0)", "s_wait_kmcnt 0")
        if target >= "gfx12" and target[3] == "1"
        else HEAD
    )
    text = f"{head}{body}\ns_endpgm\n"
    args = [*args, *(np.zeros(1024, np.uint32) for _ in range(2 - len(args)))]
    return asmlint.run(text, grid, args, size, target=target, **options), text


def check(body, *args, **options):
    """Run a snippet, and compare its findings with its `; expect:` comments."""
    result, text = launch(body, *args, **options)
    lines = enumerate(text.splitlines(), 1)
    wanted = [(n, code) for n, line in lines for code in re.findall(r"expect: (\S+)", line)]
    assert [(one.line, one.code) for one in result.findings] == wanted, result.findings
    return result


def after(body, registers, *args, **options):
    """Return some registers of the first wave, as lists, once a snippet has run cleanly."""
    line = HEAD.count("\n") + body.count("\n") + 2
    result = check(body, *args, watch={line: registers}, **options)
    assert result.completed
    found = [words.tolist() for words in result.samples[0].registers.values()]
    return found if found[1:] else found[0]
