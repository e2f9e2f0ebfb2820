"""Random small LDS kernels, in the instructions that `lds_reference` can run."""

import re
from random import Random

# name, alignment in bytes, data registers
_READS = (
    ("read_u8", 1, 1), ("read_u16", 2, 1), ("read_b32", 4, 1), ("read_b64", 8, 2),
    ("read_b96", 16, 3), ("read_b128", 16, 4), ("read2_b32", 4, 2), ("read2_b64", 8, 4),
    ("read2st64_b32", 4, 2),
)  # fmt: skip
_WRITES = (
    ("write_b8", 1, 1), ("write_b16", 2, 1), ("write_b32", 4, 1), ("write_b64", 8, 2),
    ("write_b96", 16, 3), ("write_b128", 16, 4), ("write2_b32", 4, 1), ("write2_b64", 8, 2),
    ("write2st64_b32", 4, 1),
)  # fmt: skip
_WAIT = "s_waitcnt lgkmcnt(0)"
_DEEPEST = 2
_AS_GFX12 = (
    (r"s_waitcnt lgkmcnt\((\d+)\)", r"s_wait_dscnt \1"),
    (r"s_barrier\n", "s_barrier_signal -1\ns_barrier_wait -1\n"),
    (r"v_(add|sub)_u32", r"v_\1_nc_u32"),
    (r"(s_and_saveexec|s_mov)_b64", r"\1_b32"),
    (r"s\[(2\d):2\d\]", r"s\1"),
    (r"\b(vcc|exec)\b", r"\1_lo"),
)


def random_kernel(waves: int, random: Random, size: int = 64) -> str:
    """Return a kernel whose accesses are aligned, inside 64 KiB and, if reads, all stored.

    With waves of 32 it is for gfx12, and some accesses lie between the halves of a barrier.
    """
    text = "\n".join([*_Writer(waves, random, size).sequence(0, []), "s_endpgm\n"])
    for old, new in _AS_GFX12 if size == 32 else ():
        text = re.sub(old, new, text)
    return text


def _registers(first: int, count: int) -> str:
    return f"v{first}" if count == 1 else f"v[{first}:{first + count - 1}]"


class _Writer:
    def __init__(self, waves: int, random: Random, size: int) -> None:
        self.waves, self.random, self.size = waves, random, size
        self.care = random.choice((0.3, 0.6, 0.9))  # how often an access is followed by a barrier
        self.loops = self.reads = 0

    def sequence(self, depth: int, counters: list[str]) -> list[str]:
        lines: list[str] = []
        stores: list[str] = []
        for _ in range(self.random.randint(1, 2) if depth else self.random.randint(2, 4)):
            roll = self.random.random() if depth < _DEEPEST else 1
            if roll < 0.15:
                lines += self._loop(depth + 1, counters)
            elif roll < 0.3:
                lines += self._masked(depth + 1, counters)
            elif self.size == 32 and self.random.random() < 0.3:
                before, inside = (self.random.choice(([], [_WAIT], [_WAIT])) for _ in range(2))
                access = self._access(counters, stores)
                lines += [*before, "s_barrier_signal -1", *access, *inside, "s_barrier_wait -1"]
            else:
                lines += self._access(counters, stores) + self._ordering()
        return lines + ([_WAIT, *stores] if stores else [])

    def _loop(self, depth: int, counters: list[str]) -> list[str]:
        self.loops += 1
        counter, label = f"s{10 + depth}", f"loop{self.loops}"
        return [
            f"s_mov_b32 {counter}, 0",
            f"{label}:",
            *self.sequence(depth, [*counters, counter]),
            f"s_add_u32 {counter}, {counter}, 1",
            f"s_cmp_lt_u32 {counter}, {self.random.randint(1, 4)}",
            f"s_cbranch_scc1 {label}",
        ]

    def _masked(self, depth: int, counters: list[str]) -> list[str]:
        saved, period = f"s[{20 + 2 * depth}:{21 + 2 * depth}]", self.random.choice((4, 64, 256))
        limit = self.random.randrange(1, min(period, self.size * self.waves))
        return [
            f"v_and_b32 v2, {period - 1}, v0",
            f"v_cmp_{self.random.choice(('gt', 'le'))}_u32 vcc, {limit}, v2",
            f"s_and_saveexec_b64 {saved}, vcc",
            *self.sequence(depth, counters),
            f"s_mov_b64 exec, {saved}",
        ]

    def _ordering(self) -> list[str]:
        if self.random.random() < self.care:
            return [_WAIT, "s_barrier"]
        weak = f"s_waitcnt lgkmcnt({self.random.randint(1, 2)})"
        return self.random.choice(([], [_WAIT], ["s_barrier"], [weak, "s_barrier"]))

    def _address(self, alignment: int, counters: list[str]) -> list[str]:
        pick = self.random.choice
        steps = [
            [f"v_xor_b32 v1, {pick((1, 5, 32, 64, 128))}, v1"],
            [f"v_add_u32 v1, {pick((1, 16, 64))}, v1"],
            [f"v_sub_u32 v1, {self.size * self.waves - 1}, v1"],
            [f"v_or_b32 v1, {pick((1, 8, 64))}, v1"],
            [f"v_mul_u32_u24 v1, {pick((2, 3, 8, 17, 32, 33))}, v1"],
            [f"v_lshrrev_b32 v1, {pick((1, 2, 6))}, v1"],
            [f"v_bfe_u32 v2, v0, {pick((2, 3, 4))}, 3", "v_xor_b32 v1, v2, v1"],
            *([f"v_lshl_add_u32 v1, {name}, {pick((0, 6, 8))}, v1"] for name in counters * 3),
        ]
        return [
            "v_mov_b32 v1, v0",
            *(line for _ in range(self.random.randint(0, 2)) for line in pick(steps)),
            "v_and_b32 v1, 2047, v1",
            f"v_lshlrev_b32 v1, {alignment.bit_length() - 1}, v1",
        ]

    def _access(self, counters: list[str], stores: list[str]) -> list[str]:
        """Return an access, and add to `stores` what keeps its result."""
        name, alignment, width = self.random.choice(_READS + _WRITES)
        paired = "2" in name.partition("_")[0]
        if paired:
            offsets = "offset0:{} offset1:{}".format(*self.random.sample((0, 1, 4, 64), 2))
        else:
            offsets = f"offset:{self.random.choice((0, 0, alignment, 256, 4096))}"
        if name.startswith("write"):
            operands = ", ".join(["v1", *[_registers(4, width)] * (1 + paired)])
        else:
            result = _registers(8 + 4 * self.reads, width)
            self.reads += 1
            operands = f"{result}, v1"
            stores.append(f"global_store_dword{f'x{width}' * (width > 1)} v0, {result}, s[0:1]")
        return [*self._address(alignment, counters), f"ds_{name} {operands} {offsets}"]
