"""Random kernels with rings, late trips, wave roles and branches on data, and their launches.

The arguments are a buffer and three counts. v1 is a work-item's own dword of a slot, and v2 that
of another wave's work-item. s8 and s9 are the slots being written and read.
"""

import random
import struct

import numpy as np

import asmlint

SIZE, SLOT = 192, 1024
COUNTS = ("s12", "s13", "s14")
WAIT = "s_waitcnt lgkmcnt(0)"
HEAD = f"""k: s_load_dwordx2 s[4:5], s[0:1], 0
s_load_dword s12, s[0:1], 8
s_load_dword s13, s[0:1], 12
s_load_dword s14, s[0:1], 16
v_lshlrev_b32 v1, 2, v0
v_add_u32 v2, 256, v1
v_cmp_gt_u32 vcc, {4 * SIZE}, v2
v_subrev_u32 v3, {4 * SIZE}, v2
v_cndmask_b32 v2, v3, v2, vcc
v_readfirstlane_b32 s7, v0
s_lshr_b32 s7, s7, 6
v_mov_b32 v4, 0
v_mov_b32 v6, 0
s_mov_b32 s8, 0
s_mov_b32 s20, 0
s_mov_b32 s21, 2048
{WAIT}"""
TAIL = f"""s_waitcnt vmcnt(0) lgkmcnt(0)
global_store_dword v1, v4, s[4:5] offset:1024
s_endpgm
.amdhsa_kernel k
.amdhsa_user_sgpr_kernarg_segment_ptr 1
.amdhsa_group_segment_fixed_size {8 * SLOT}
.amdhsa_next_free_vgpr 8
.amdhsa_next_free_sgpr 32
.amdhsa_accum_offset 8
.end_amdhsa_kernel
"""


class Writer:
    def __init__(self, seed):
        self.draw, self.labels = random.Random(seed), 0
        self.slots = self.draw.choice((1, 2, 3, 5, 6, 7))

    def label(self):
        self.labels += 1
        return f"L{self.labels}"

    def advance(self, register):
        late = self.draw.random() < 0.1
        return [
            f"s_add_u32 {register}, {register}, {SLOT}",
            f"s_cmp_eq_u32 {register}, {SLOT * (self.slots + late)}",
            f"s_cselect_b32 {register}, 0, {register}",
        ]

    def barrier(self):
        """The emulator ends a DS instruction at once, so only a DMA may lack its wait."""
        wait = "s_waitcnt vmcnt(0) lgkmcnt(0)" if self.draw.random() < 0.85 else WAIT
        return [wait] + ["s_barrier"] * (self.draw.random() < 0.85)

    def write(self):
        """Write a value that is new, since the emulator ignores a write that changes nothing."""
        fresh = ["s_add_u32 s21, s21, 1024", "v_add_u32 v5, s21, v1"]
        if self.draw.random() < 0.25:
            place = ["s_lshl_b32 s10, s7, 8", "s_add_u32 m0, s8, s10", "s_nop 0"]
            return [*fresh, *place, "global_load_lds_dword v5, s[4:5]"]
        return [*fresh, "v_add_u32 v3, s8, v1", "ds_write_b32 v3, v5", WAIT]

    def read(self):
        return ["v_add_u32 v3, s9, v2", "ds_read_b32 v5, v3", WAIT, "v_add_u32 v4, v4, v5"]

    def load(self):
        """A load, and a use of it that a wait may or may not come before."""
        wait = ["s_waitcnt vmcnt(0)"]
        if self.draw.random() < 0.3:
            wait = self.maybe(wait)
        return ["global_load_dword v6, v1, s[4:5]", *wait, "v_add_u32 v4, v4, v6"]

    def condition(self):
        draw = self.draw
        count, number = draw.choice(COUNTS), draw.randrange(1, 9)
        data = ["global_load_dword v7, v1, s[4:5]", "s_waitcnt vmcnt(0)"]
        return draw.choice(
            [
                [f"s_cmp_eq_u32 s20, {number}"],  # a late trip
                [f"s_cmp_lt_u32 s7, {count}"],  # a role
                [f"s_cmp_eq_u32 s7, {number % 3}"],
                [f"s_cmp_gt_u32 {count}, {number}"],
                [f"s_and_b32 s10, {count}, 3", f"s_cmp_eq_u32 s10, {number}"],
                [*data, "v_readfirstlane_b32 s10, v7", f"s_cmp_eq_u32 s10, {number % 3}"],
            ]
        )

    def maybe(self, body):
        end, way = self.label(), self.draw.randrange(2)
        return [*self.condition(), f"s_cbranch_scc{way} {end}", *body, f"{end}:"]

    def stage(self):
        """One step of a pipeline, which is right unless one of its parts is drawn wrong."""
        draw = self.draw
        parts = [self.write(), self.barrier(), self.read()]
        parts += [self.barrier()] * (self.slots < 3 or draw.random() < 0.3)
        parts = [self.maybe(part) if draw.random() < 0.15 else part for part in parts]
        parts += [self.load()] * (draw.random() < 0.4)
        return [line for part in parts for line in part] + self.advance("s8") + self.advance("s9")

    def loop(self, body):
        top, count = self.label(), self.draw.choice((*COUNTS, 3, 9))
        again = ["s_add_u32 s20, s20, 1", f"s_cmp_lt_u32 s20, {count}", f"s_cbranch_scc1 {top}"]
        return ["s_mov_b32 s20, 0", f"{top}:", *body, *again]

    def kernel(self):
        draw = self.draw
        lines = [HEAD, f"s_mov_b32 s9, {SLOT * draw.choice((0, 0, self.slots - 1))}"]
        for _ in range(draw.choice((1, 1, 2))):
            lines += self.loop(self.stage()) if draw.random() < 0.8 else self.stage()
        return "\n".join([*lines, TAIL])


def random_kernel(seed):
    return Writer(seed).kernel()


def check(text):
    select = ["barrier", "waitcnt", "kernel/divergent-barrier", "coverage"]
    return asmlint.check(text, target="gfx942", workgroup_size=SIZE, select=select)


def run(text, counts, data):
    sources = np.arange(1, 1 << 18, dtype=np.uint32)  # for DMA
    args = [np.concatenate([data, sources]), struct.pack("<3I", *counts)]
    return asmlint.run(text, 1, args, SIZE, target="gfx942", packed=True, max_steps=20_000)


def random_launch(draw):
    data = np.repeat([draw.randrange(3) for _ in range(8)], 64).astype(np.uint32)
    return [draw.choice((0, 1, 2, 3, 4, 7, 10, 16)) for _ in COUNTS], data


def launch_of(witness):
    counts, data = [1, 1, 1], np.zeros(512, np.uint32)
    for given in witness.inputs if witness else ():
        if given.kind == "argument":
            counts[given.offset // 4 - 2] = given.value
        elif given.kind == "memory":
            data[given.offset // 4] = given.value
        else:
            assert given.kind == "workgroup", given
    return counts, data
