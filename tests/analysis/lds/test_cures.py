"""Buffers, and cures for their conflicts. Advice is tested by assembling what it says."""

import json
import random
import re
from typing import NamedTuple

import pytest
from snippets import assembles, findings
from views import view_of

from asmlint.analysis.lds.buffers import buffers
from asmlint.analysis.lds.cures.layouts import RowPadding
from asmlint.analysis.lds.cures.limits import AddressChange
from asmlint.analysis.lds.cures.search import cures

TARGETS = ("gfx942", "gfx950")
THREADS = 256
BARRIER = "s_waitcnt vmcnt(0) lgkmcnt(0)\ns_barrier\n"


class Use(NamedTuple):
    """An access at the sum of `scale * (thread / divisor % count)`, once for each offset."""

    opcode: str
    fields: tuple
    offsets: tuple = (0,)
    second: int = 0  # of read2 and write2: how many bytes further on

    @property
    def width(self):
        return int(re.search(r"(\d+)$", self.opcode)[1]) // 8

    def address(self):
        text = "v_mov_b32 v1, 0\n"
        for divisor, count, scale in self.fields:
            text += f"v_bfe_u32 v2, v0, {divisor.bit_length() - 1}, {count.bit_length() - 1}\n"
            text += f"v_mul_u32_u24 v2, {scale}, v2\nv_add_u32 v1, v1, v2\n"
        return text

    def line(self, immediates, opcode=None):
        opcode = opcode or self.opcode
        paired, dwords = bool(re.search(r"(read|write)2", opcode)), max(self.width // 4, 1)
        if "read" in opcode:
            return f"{opcode} v[8:{7 + dwords * (1 + paired)}], v1 {immediates}\n"
        data = ", ".join([f"v[16:{15 + dwords}]"] * (1 + paired))
        return f"{opcode} v1, {data} {immediates}\n"

    def immediates(self, offset):
        if not self.second:
            return f"offset:{offset}"
        unit = self.width * (64 if "st64" in self.opcode else 1)
        return f"offset0:{offset // unit} offset1:{(offset + self.second) // unit}"


def written(uses):
    parts = (
        use.address() + "".join(use.line(use.immediates(at)) for at in use.offsets) for use in uses
    )
    return BARRIER.join(parts) + "s_waitcnt lgkmcnt(0)\ns_endpgm\n"


def formula_code(cure):
    """Return instructions that put v1 through the formula, as the description gives it."""
    formula = re.search(r"moves to `(.*?)`", cure.description)[1]
    origin = int((re.search(r"counting from (\d+)", cure.description) or (0, 0))[1])
    text = f"v_subrev_u32 v3, {origin}, v1\nv_mov_b32 v1, v3\n"
    formula, _, packing = formula.partition(", where")
    for pad, pitch in re.findall(r"(\d+)\*\(a/(\d+)\)", packing):
        text += f"s_mov_b32 s8, {-(-(1 << 32) // int(pitch))}\nv_mul_hi_u32 v2, v3, s8\n"
        text += f"v_mul_u32_u24 v2, {pad}, v2\nv_sub_u32 v3, v3, v2\nv_mov_b32 v1, v3\n"
    for scale, pitch, rows in re.findall(r"(\d+)\*\([ab]/(\d+)(?:%(\d+))?\)", formula):
        text += f"s_mov_b32 s8, {-(-(1 << 32) // int(pitch))}\nv_mul_hi_u32 v2, v3, s8\n"
        text += f"v_and_b32 v2, {int(rows) - 1}, v2\n" if rows else ""
        text += (
            f"v_mul_u32_u24 v2, {scale}, v2\n{'v_xor_b32' if rows else 'v_add_u32'} v1, v1, v2\n"
        )
    return text + f"v_add_u32 v1, {origin}, v1\n"


def rewritten(uses, cure):
    """Return the kernel as someone would write it who did just what the cure says."""
    data = cure.as_data()
    changes = {line: kind for kind, lines in data["changes"].items() for line in lines}
    offsets = {entry["line"]: entry["text"] for entry in data["offsets"]}
    numbers = (n for n, line in enumerate(written(uses).splitlines(), 1) if line.startswith("ds_"))
    parts = []
    for use in uses:
        text = ""
        for offset, number in zip(use.offsets, numbers, strict=False):
            change = changes.get(number)
            if change in (None, "new_offset"):
                steps = [(0, use.line(offsets.get(number, use.immediates(offset))))]
            elif change == "split" or not use.second:
                single = re.sub(r"2(st64)?_", "_", use.opcode)
                steps = [(at, use.line("", single)) for at in sorted({offset, offset + use.second})]
            else:
                gap = cure.apply(offset + use.second) - cure.apply(offset)
                far = ("st64" in use.opcode) != (change == "other_pair")
                opcode = re.sub(r"2(st64)?_", "2st64_" if far else "2_", use.opcode)
                other = use._replace(opcode=opcode, second=gap)
                steps = [(offset, other.line(other.immediates(0)))]
            for added, line in steps:
                text += f"{use.address()}v_add_u32 v1, {added}, v1\n{formula_code(cure)}{line}"
        parts.append(text)
    return BARRIER.join(parts) + "s_waitcnt lgkmcnt(0)\ns_endpgm\n"


def studied(text, target="gfx942", size=THREADS):
    context = view_of(text, target=target, workgroup_size=size).context
    kernel = context.program.kernels[0]
    return kernel, context.lds(kernel)


def advice(text, target="gfx942", size=THREADS):
    kernel, lds = studied(text, target, size)
    (buffer,) = buffers(kernel, lds)
    return cures(buffer, kernel, lds)


def extra_cycles(text, target, size=THREADS):
    found = findings(text, target, workgroup_size=size, select="lds")
    assert {finding.code for finding in found} <= {"lds/bank-conflict"}
    return sum(finding.data["extra_cycles"] for finding in found)


def touched(text, target):
    """Return every lane's addresses, with how wide the access is."""
    _, lds = studied(text, target)
    assert lds.placed == set(lds.instructions)
    return sorted(
        (access.shape.use.value, access.shape.width, lane, start + address)
        for accesses in lds.accesses.values()
        for access in accesses
        for start in access.starts
        for lane, address in enumerate(access.pattern.addresses)
    )


def follow(uses, target):
    """Carry out every cure, and check all that it promises."""
    before = written(uses)
    old, cycles, found = (
        touched(before, target),
        extra_cycles(before, target),
        advice(before, target),
    )
    for cure in found:
        after = rewritten(uses, cure)
        assert extra_cycles(after, target) == cure.cycles_left < cure.cycles_before == cycles
        assert touched(after, target) == sorted((*key, cure.apply(at)) for *key, at in old)
        every = {at + byte for _, width, _, at in old for byte in range(width)}
        assert len({cure.apply(at) for at in every}) == len(every)
        assert max(map(cure.apply, every)) < cure.placement.parts[-1][1] + cure.extra_bytes
        for width, at in {(width, at) for _, width, _, at in old}:
            assert cure.apply(at + width - 1) == cure.apply(at) + width - 1
    return found


def filled(size, opcode="ds_write_b128"):
    width = Use(opcode, ()).width
    return Use(opcode, ((1, THREADS, width),), tuple(range(0, size, THREADS * width)))


def operand(opcode, pitch, rows=16, offsets=(0,)):
    """The read of an MFMA operand: a row for each lane, and further lanes further along it."""
    width = Use(opcode, ()).width
    return Use(
        opcode, ((1, rows, pitch), (rows, 64 // rows, width), (64, 4, rows * pitch)), offsets
    )


TRANSPOSE = [filled(4096, "ds_write_b32"), Use("ds_read_b32", ((1, 32, 128), (32, 8, 4)), (0, 32))]
KERNELS = {
    "transpose": TRANSPOSE,
    "transposing write": [
        Use("ds_write_b32", ((1, 32, 128), (32, 8, 4)), (0, 32, 64, 96)),
        filled(4096, "ds_read_b32"),
    ],
    "16-bit transpose": [
        filled(8192, "ds_write_b32"),
        Use("ds_read_u16", ((1, 64, 128), (64, 4, 2)), (0, 8)),
    ],
    "b32 operand": [filled(4096, "ds_write_b32"), operand("ds_read_b32", 64, offsets=(0, 16))],
    "b64 operand": [filled(8192, "ds_write_b64"), operand("ds_read_b64", 128, offsets=(0, 32))],
    "b128 operand": [filled(8192), operand("ds_read_b128", 128, offsets=(0, 64))],
    "b96 operand": [filled(8192), Use("ds_read_b96", operand("ds_read_b128", 128).fields)],
    "32-row operand": [filled(16384), operand("ds_read_b128", 128, 32, (0, 32))],
    "uneven rows": [filled(12288), operand("ds_read_b128", 192, offsets=(0, 64))],
    "wrongly padded rows": [
        Use("ds_write_b128", ((1, 4, 16), (4, 64, 80))),
        operand("ds_read_b128", 80),
    ],
    "read2": [
        filled(4096, "ds_write_b32"),
        Use("ds_read2_b32", ((1, 32, 128), (32, 8, 8)), (0, 64), second=4),
    ],
    "write2st64": [
        Use("ds_write2st64_b32", ((1, THREADS, 4),), (0, 2048), second=1024),
        TRANSPOSE[1],
    ],
    "double buffer": [
        filled(8192),
        operand("ds_read_b128", 128),
        filled(8192)._replace(offsets=(8192, 12288)),
        operand("ds_read_b128", 128, offsets=(8192,)),
    ],
}


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("name", KERNELS)
def test_following_the_advice_removes_the_conflict(name, target):
    best = follow(KERNELS[name], target)[0]
    assert best.cycles_left == 0
    assert json.loads(json.dumps(best.as_data()))["extra_bytes"] == best.extra_bytes


@pytest.mark.parametrize("seed", range(30))
def test_every_cure_of_a_random_tile_keeps_its_promises(seed):
    choose = random.Random(seed).choice
    width, pitch, rows = choose((4, 8, 16)), choose((128, 256, 384)), choose((8, 16, 32))
    reader = operand(f"ds_read_b{8 * width}", pitch, rows, (0, choose((1, 2, 4)) * width))
    if width < 16 and choose((False, True)):
        reader = reader._replace(opcode=f"ds_read2_b{8 * width}", second=choose((4, 8)) * width)
    writer = filled(4 * rows * pitch + 256, choose(("ds_write_b64", "ds_write_b128")))
    target = choose(TARGETS)
    assert follow([writer, reader], target) or writer.width > width


@pytest.mark.parametrize("target", TARGETS)
def test_a_double_buffer_in_a_loop_is_cured_for_both_halves(target):
    def kernel(cure=None):
        code = formula_code(cure) if cure else ""
        steps = [
            f"{use.address()}v_add_u32 v1, s4, v1\n{code}{use.line('')}"
            for use in (filled(4096), operand("ds_read_b128", 64))
        ]
        return (
            f"s_mov_b32 s4, 0\ns_mov_b32 s5, 6\nagain:\n{BARRIER.join(steps)}"
            "s_xor_b32 s4, s4, 4096\ns_sub_u32 s5, s5, 1\ns_cmp_eq_u32 s5, 0\n"
            "s_cbranch_scc0 again\ns_endpgm\n"
        )

    found = advice(kernel(), target)
    assert found[0].placement.parts == [(0, 8192)]
    assert extra_cycles(kernel(), target) > 0
    assert extra_cycles(kernel(found[0]), target) == 0


def padding(found):
    return next(cure for cure in found if isinstance(cure.layout, RowPadding))


def test_a_transpose_has_the_two_textbook_cures():
    found = advice(written(TRANSPOSE))
    assert {(cure.layout.formula, cure.extra_bytes) for cure in found} == {
        ("a + 4*(a/128)", 128),
        ("a ^ (4*(a/128%32))", 0),
    }
    assert "`offset:1056` at line" in padding(found).description
    assert "stop working" not in padding(found).description
    assert all("stop working" in cure.description for cure in found if not cure.extra_bytes)


def test_a_padding_is_clean_under_both_groupings():
    cure = padding(advice(written([operand("ds_read_b128", 256)]), "gfx950"))
    assert (cure.layout, cure.both_groupings) == (RowPadding(256, 32), True)  # 272 suits only one


def test_a_cure_suits_both_readings_of_a_disputed_table():
    uses = [filled(1024, "ds_write_b32"), Use("ds_read_b32", ((1, 16, 64), (16, 16, 4)))]
    best = advice(written(uses), "gfx950")[0]
    assert best.both_groupings
    assert extra_cycles(rewritten(uses, best), "gfx942") == 0  # which has the other reading


def test_a_buffer_with_no_conflict_needs_no_cure():
    assert advice(written([filled(4096), filled(4096, "ds_read_b128")])) == []


def test_a_padding_that_does_not_fit_comes_last_and_says_so():
    text = written([filled(65536), operand("ds_read_b128", 256, offsets=(0, 49152))])
    found = advice(text)
    assert [cure.fits for cure in found] == [True, False]
    assert "does not fit" in found[1].description
    assert "gfx942 has 65536" in found[1].description
    assert all(cure.fits for cure in advice(text, "gfx950"))


def test_a_partial_cure_says_what_is_left():
    uses = [filled(4096), TRANSPOSE[1]]  # 16 bytes stay together, so a column has only 8 banks
    (cure,) = follow(uses, "gfx942")
    assert f"from {cure.cycles_before} to {cure.cycles_left}" in cure.description
    assert "conflicts are left at lines" in cure.description


def test_a_pair_that_no_immediates_reach_is_split():
    writer = Use("ds_write2st64_b32", ((1, THREADS, 4),), (0, 2048), second=1024)
    assert AddressChange.SPLIT in padding(follow([writer, TRANSPOSE[1]], "gfx942")).changes


def following_m0(instruction):
    loads = (f"s_mov_b32 m0, {at}\ns_nop 0\n{instruction}\n" for at in range(0, 2048, 256))
    reader = Use("ds_read_b128", ((1, 16, 128), (16, 4, 16)))
    return "".join(loads) + BARRIER + written([reader])


def test_dma_is_swizzled_through_its_global_addresses():
    found = advice(following_m0("global_load_lds_dword v[4:5], off"), size=64)
    assert found[0].cycles_left == 0
    assert AddressChange.GLOBAL_ORDER in found[0].changes
    for cure in found:
        for start in range(0, 2048, 256):
            moved = sorted(cure.apply(start + 4 * lane) for lane in range(64))
            assert moved == list(range(moved[0], moved[0] + 256, 4))


def test_the_lanes_of_addtid_stay_in_order():
    found = advice(following_m0("ds_write_addtid_b32 v4"), size=64)
    assert found
    for cure in found:
        assert AddressChange.NEW_M0 in cure.changes
        assert all(cure.apply(at) - cure.apply(at & -256) == at % 256 for at in range(2048))


@pytest.mark.parametrize(
    ("extra", "size", "caveat"),
    [
        ("ds_write_b32 v30, v0\n", THREADS, "line 1 were not recovered"),
        ("v_mov_b32 v1, 0\nds_add_u32 v1, v0 offset:8\n", THREADS, "line 2 are not worked out"),
        ("", None, "only the first wave"),
    ],
)
def test_what_was_not_seen_is_said(extra, size, caveat):
    kernel, lds = studied(extra + written(TRANSPOSE[1:]), size=size)
    found = [cure for buffer in buffers(kernel, lds) for cure in cures(buffer, kernel, lds)]
    assert found
    assert all(caveat in cure.description for cure in found)


def test_a_cured_kernel_assembles(llvm):
    uses = KERNELS["read2"]
    assert all(assembles(rewritten(uses, cure)) for cure in advice(written(uses)))


def regions(*uses):
    return [(b.parts, len(b.instructions)) for b in buffers(*studied(written(uses)))]


def test_tiles_side_by_side_are_two_buffers():
    other = [
        Use("ds_write_b32", ((1, THREADS, 4),), (4096,)),
        operand("ds_read_b32", 16, 16, (4096,)),
    ]
    found = regions(filled(4096), other[0], operand("ds_read_b128", 64), other[1])
    assert found == [([(0, 4096)], 2), ([(4096, 5120)], 2)]


def test_interleaved_columns_are_one_buffer():
    column = ((1, THREADS, 16),)
    text = written([Use("ds_write_b64", column, (0, 8)), Use("ds_read_b32", column, (0,))])
    text = text.replace("s_endpgm", "ds_read_b64 v[8:9], v1 offset:8\ns_endpgm")
    assert [(b.start, b.end) for b in buffers(*studied(text))] == [(0, 4096)]


def test_memory_that_an_epilogue_uses_again_is_another_buffer():
    assert regions(filled(4096), operand("ds_read_b128", 64), *TRANSPOSE) == [
        ([(0, 4096)], 2),
        ([(0, 4096)], 6),
    ]


def test_a_double_buffer_with_another_tile_between_has_two_parts():
    between = [filled(2048, "ds_write_b64"), filled(2048, "ds_read_b64")]
    uses = [
        filled(4096)._replace(offsets=(0, 6144)),
        *(use._replace(offsets=(4096,)) for use in between),
        operand("ds_read_b128", 64, offsets=(0, 6144)),
    ]
    kernel, lds = studied(written(uses), "gfx950")
    tile, other = buffers(kernel, lds)
    assert (tile.parts, other.parts) == ([(0, 4096), (6144, 10240)], [(4096, 6144)])
    best = cures(tile, kernel, lds)[0]
    assert "each part (0, 6144)" in best.description
    assert best.apply(5000) == 5000
