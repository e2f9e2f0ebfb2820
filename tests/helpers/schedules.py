"""Helpers and random kernels for the tests of the scheduler."""

import re
from random import Random
from textwrap import dedent

import asmlint

POLICIES = ("sequential", "random", "round-robin", "priority", "cooperative")
SEEDS = range(12)


def schedule(text, policy="priority", target="gfx942:xnack-", **options):
    return asmlint.reschedule(dedent(text).lstrip("\n"), policy=policy, target=target, **options)


def statements(text):
    return [code for line in text.splitlines() if (code := line.partition(";")[0].strip())]


def names(text):
    """Return the order by the lines' comments, with each nop or wait as it is written."""
    lines = (line.partition(";") for line in text.splitlines())
    return " ".join(name.strip() or code.strip() for code, _, name in lines if code.strip())


def orders(text, **options):
    """Return the different orders that some seeds give."""
    return {names(schedule(text, "random", seed=seed, **options)) for seed in SEEDS}


def streams(*bodies, before="", after="s_endpgm\n"):
    marked = (
        f"; asmlint: stream={name}\n{body}\n" for name, body in zip("abcdef", bodies, strict=False)
    )
    return f"{before}{''.join(marked)}; asmlint: end-streams\n{after}"


# `{v}` and `{s}` are one of a stream's own registers, and `{q}` is four of them.
_ANYWHERE = (
    "v_mov_b32 {v}, {v}",
    "v_add_f32 {v}, {s}, {v}",
    "v_rcp_f32 {v}, {v}",
    "v_mov_b32_dpp {v}, {v} row_shr:1",
    "v_add_f16_sdwa {v}, {v}, {v} dst_sel:WORD_1 dst_unused:UNUSED_PRESERVE",
    "v_readfirstlane_b32 {s}, {v}",
    "v_mfma_f32_16x16x16_f16 {q}, v[0:1], v[2:3], 0",
    "v_cmp_lt_f32 vcc, {v}, {v}\nv_mov_b32 {v}, 1\nv_cndmask_b32 {v}, {v}, {v}, vcc",
    "v_add_co_u32 {v}, vcc, {v}, {v}",
    "s_add_u32 {s}, {s}, 4\ns_mov_b32 {s}, 1\ns_addc_u32 {s}, {s}, 0",
    "s_lshl_b32 {s}, {s}, 1",
    "s_mov_b32 m0, {s}\nds_read_addtid_b32 {v}",
    "ds_read_b32 {v}, v0",
    "ds_read_b32 {v}, v1 offset:64",
    "global_load_dword {v}, v0, s[0:1]",
    "buffer_load_dword {v}, v1, s[0:3], {s} offen",
    "s_load_dword {s}, s[0:1], 0x10",
    "s_waitcnt vmcnt(1)",
    "s_waitcnt lgkmcnt(1)",
    "s_waitcnt vmcnt(0) lgkmcnt(0)",
    "s_nop 2",
)
_OUTSIDE_STREAMS = (
    "ds_write_b32 v0, {v}",
    "global_store_dword v0, {v}, s[0:1]",
    "flat_load_dword {v}, v[2:3]",
    "s_mov_b32 m0, 0\nglobal_load_lds_dword v0, s[0:1]",
    "v_cmpx_lt_u32 vcc, {v}, {v}",
    "s_mov_b64 exec, -1",
    "s_cselect_b32 {s}, {s}, 0",
    "s_barrier",
    "s_setprio 1",
)


def _code(random, templates, length, streams):
    def register(slot):
        base = 8 + 8 * random.choice(streams)
        if slot[1] == "q":
            return f"v[{base}:{base + 3}]"
        return f"{slot[1]}{base + random.randrange(8)}"

    lines = (random.choice(templates) for _ in range(length))
    return re.sub(r"\{(\w)\}", register, "\n".join(lines))


def random_kernel(seed, marked):
    """Return a clean kernel with a loop, in which three streams are marked or not."""
    random = Random(seed)

    def outside():
        return _code(random, _ANYWHERE + _OUTSIDE_STREAMS, 8, range(3)) + "\n"

    bodies = [_code(random, _ANYWHERE, 7, [number]) for number in range(3)]
    body = streams(*bodies, after="") if marked else outside() * 2 + outside()
    text = (
        f"; asmlint: target=gfx942:xnack- workgroup-size=64\n{outside()}top:\n{body}{outside()}"
        f"s_cbranch_scc1 top\n{outside()}s_endpgm\n"
    )
    return asmlint.fix(text, select="hazard,waitcnt", unsafe=True).text
