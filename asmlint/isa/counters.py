"""Wait counters: their fields in `s_waitcnt`, and which instructions count on them."""

from dataclasses import dataclass


@dataclass(frozen=True, eq=False)
class Counter:
    """One counter. An instruction that would overflow it stalls until an older one ends."""

    name: str
    fields: tuple[tuple[int, int], ...]  # (lowest bit, width) in the operand, low part first

    @property
    def maximum(self) -> int:
        """The count that waits for nothing, and the most that can be outstanding."""
        return (1 << sum(width for _, width in self.fields)) - 1

    def decode(self, operand: int) -> int:
        """Extract this counter's count from a numeric `s_waitcnt` operand."""
        count = 0
        for low, width in reversed(self.fields):
            count = count << width | operand >> low & (1 << width) - 1
        return count


# Fields measured with llvm-mc 22. The stall is described in ROCm/rocm-systems#11202.
VMCNT = Counter("vmcnt", ((0, 4), (14, 2)))
EXPCNT = Counter("expcnt", ((4, 3),))
LGKMCNT = Counter("lgkmcnt", ((8, 4),))
COUNTERS = {counter.name: counter for counter in (VMCNT, EXPCNT, LGKMCNT)}


@dataclass(frozen=True, eq=False)
class Queue:
    """A class of operations on one counter.

    In an ordered queue, a wait for N ends every operation that has N younger ones of the same
    queue behind it. In an unordered one, only a wait for 0 ends anything.
    """

    name: str
    selector: str
    counter: Counter
    ordered: bool
    evidence: str
    holds_sources: bool = False  # it is the operands read, not the result, that stay busy


_LLVM = "LLVM's SIInsertWaitcnts"
_FLAT = "may reach either memory or LDS, so both counters must drain (measured with LLVM 22)"

VECTOR_MEMORY = Queue(
    "vector memory",
    "vmem !flat load|store|atomic|buffer_wbl2 !cache_invalidate",
    VMCNT,
    ordered=True,
    evidence=f"{_LLVM}; LDS DMA counts here alone (llvm-project#179305)",
)
LDS = Queue("LDS", "ds !gds|gws", LGKMCNT, ordered=True, evidence=_LLVM)
QUEUES = (
    VECTOR_MEMORY,
    LDS,
    Queue("flat", "flat", VMCNT, ordered=False, evidence=_FLAT),
    Queue("flat", "flat", LGKMCNT, ordered=False, evidence=_FLAT),
    Queue("scalar memory", "smem", LGKMCNT, ordered=False, evidence=_LLVM),
    Queue("message", "s_sendmsg|s_sendmsghalt", LGKMCNT, ordered=True, evidence=_LLVM),
    Queue("GDS", "gds|gws", LGKMCNT, ordered=True, evidence=_LLVM),
    Queue("GDS", "gds|gws", EXPCNT, ordered=True, evidence=_LLVM, holds_sources=True),
    Queue("export", "exp", EXPCNT, ordered=False, evidence=_LLVM, holds_sources=True),
)


def spell_wait(counts: dict[Counter, int]) -> str:
    """Write the `s_waitcnt` for these counts, with its fields in the assembler's order."""
    fields = (f"{c.name}({counts[c]})" for c in COUNTERS.values() if c in counts)
    return "s_waitcnt " + " ".join(fields)
