"""Split a file's code into kernels and functions, each with its graph."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, reduce, wraps
from itertools import chain, compress, pairwise, starmap
from operator import attrgetter, or_
from typing import Any, TypeVar

from asmlint.isa.selectors import matcher
from asmlint.isa.subtargets import MAX_WORKGROUP_SIZE, Subtarget
from asmlint.program.code import Code
from asmlint.program.graph import Block, GraphBuilder
from asmlint.program.jumps import Jumps, find_jumps
from asmlint.program.ops import Op
from asmlint.program.vgpr_windows import Windows
from asmlint.syntax.source import Problem
from asmlint.syntax.unit import KernelMetadata, Unit, WorkgroupSize
from asmlint.syntax.values import Name, parts

Fact = TypeVar("Fact")
_PADDING = frozenset(("opaque", "padding", "end"))


@dataclass(eq=False)
class Kernel:
    """The code that runs from one label, or from the label and its preload entry."""

    name: str
    code: Code  # its `subtarget` has this kernel's wave size
    blocks: list[Block]
    launched: bool = False  # the hardware starts it, so its first registers are known
    descriptor: dict[str, int] = field(default_factory=dict)
    workgroup_size: WorkgroupSize | None = None
    size_is_stated: bool = False  # as against inferred from a largest size, or a default
    facts: dict[object, Any] = field(default_factory=dict, repr=False)  # see `once_per_kernel`

    def __post_init__(self) -> None:
        self.code = self.code.for_kernel_at(self.blocks[0].start)

    @cached_property
    def entries(self) -> list[Block]:
        """The blocks at which it can start: that of its label, then any preload entry."""
        return sorted((block for block in self.blocks if block.is_entry), key=attrgetter("start"))

    @cached_property
    def distinct_ops(self) -> set[Op]:
        """The different instructions that it runs."""
        return set().union(*(self.code.ops[block.start : block.stop] for block in self.blocks))

    @cached_property
    def _by_tags(self) -> dict[frozenset[str], list[Op]]:
        found: dict[frozenset[str], list[Op]] = defaultdict(list)
        for op in self.distinct_ops:
            found[op.desc.tags].append(op)
        return found

    def ops_where(self, selector: str) -> list[Op]:
        """Return those of its different instructions that a selector names."""
        if selector not in self.facts:
            groups = compress(self._by_tags.values(), map(matcher(selector), self._by_tags))
            self.facts[selector] = tuple(chain.from_iterable(groups))
        return list(self.facts[selector])

    def blocks_at(self, index: int) -> list[Block]:
        """Return the blocks that hold an instruction: in a subroutine, one for each call."""
        return [block for block in self.blocks if block.start <= index < block.stop]

    def indices_of(self, ops: Iterable[Op]) -> list[int]:
        """Return where some of its instructions are."""
        wanted, every = set(ops), self.code.ops
        return [index for index in self.indices if every[index] in wanted] if wanted else []

    @cached_property
    def indices(self) -> Sequence[int]:
        """Where its instructions are, each once and in order."""
        spans = sorted({(block.start, block.stop) for block in self.blocks})
        if all(one[1] == after[0] for one, after in pairwise(spans)):
            return range(spans[0][0], spans[-1][1])
        return sorted(set().union(*starmap(range, spans)))

    @cached_property
    def registers(self) -> int:
        """Every register that it reads or writes."""
        return reduce(or_, (op.reads | op.writes for op in self.distinct_ops), 0)

    def returns_from(self, block: Block) -> bool:
        """Say whether a block ends in a jump to an address that a caller must have supplied."""
        if self.launched or not block.exits_to_unknown or block.successors:
            return False
        address = self.code.ops[block.stop - 1].reads
        made = (
            op for op in self.distinct_ops if "gets_pc" in op.desc.tags or "smem" in op.desc.tags
        )
        return not any(op.writes & address for op in made)

    @property
    def one_dimensional(self) -> bool:
        """Whether it looks at no work-item id but x."""
        if not self.descriptor.get("system_vgpr_workitem_id"):
            return True
        return self.code.subtarget.packed_ids and not any(
            map(unpacks_ids, self.ops_where("extracts_field|shifts_right"))
        )


def once_per_kernel(work: Callable[[Kernel], Fact]) -> Callable[[Kernel], Fact]:
    """Keep what a function returns for a kernel, for as long as the kernel lasts."""

    @wraps(work)
    def remembered(kernel: Kernel) -> Fact:
        if work not in kernel.facts:
            kernel.facts[work] = work(kernel)
        found: Fact = kernel.facts[work]
        return found

    return remembered


@dataclass
class Program:
    """Everything that is known of a file before it is analysed."""

    code: Code
    jumps: Jumps
    kernels: list[Kernel]
    problems: list[Problem]

    def is_dead(self, kernel: Kernel) -> bool:
        """Say whether some code can never run: nothing names it, and no jump is unknown."""
        if kernel.name or kernel.launched or not self.code.unit.descriptors:
            return False
        return not any(block.exits_to_unknown for one in self.kernels for block in one.blocks)

    def kernels_at(self, index: int) -> list[Kernel]:
        """Return the kernels that run an instruction."""
        return [kernel for kernel in self.kernels if kernel.blocks_at(index)]


def build_program(unit: Unit, subtarget: Subtarget) -> Program:
    """Decode a unit, and give every instruction that is not mere padding a kernel."""
    code = Code(unit, subtarget)
    jumps = find_jumps(code)
    builder, windows = GraphBuilder(code, jumps), Windows(code)
    names = entry_names(code)
    declared = {code.labels[n]: n for n in (*unit.metadata, *unit.descriptors) if n in code.labels}
    exported = {code.labels[name] for name in unit.functions if name in code.labels}
    called = {t for i, ts in jumps.targets.items() if "call" in code.ops[i].desc.tags for t in ts}
    covered = bytearray(len(code.ops))
    kernels: list[Kernel] = []

    def add(entry: int) -> None:
        blocks = builder.build([entry, *_preload_entry(code, entry, declared)])
        windows.follow(blocks)
        for block in blocks:
            covered[block.start : block.stop] = b"\1" * (block.stop - block.start)
        name = declared.get(entry) or names.get(entry, "")
        kernel = Kernel(name, code, blocks)
        returns = any(map(kernel.returns_from, blocks))
        plausible = entry in exported if declared or kernels else True
        kernel.launched = entry in declared or (plausible and not returns and not unit.descriptors)
        fields = unit.descriptors.get(name, {}).items()
        kernel.descriptor = {key: value for key, value in fields if isinstance(value, int)}
        metadata = unit.metadata.get(name)
        stated = (
            unit.assumptions.workgroup_size
            or unit.own_workgroup_sizes.get(name)
            or unit.workgroup_size
            or (metadata.required_size if metadata else None)
        )
        kernel.size_is_stated = stated is not None
        kernel.workgroup_size = (
            stated or _largest_size(kernel, metadata) or unit.assumptions.default_workgroup_size
        )
        kernels.append(kernel)

    for entry in sorted(declared):
        add(entry)
    for only_called in (False, True):
        entry = covered.find(0)
        while entry >= 0:
            skipped = entry in called and not only_called
            if skipped:
                entry = min((e for e in exported if e > entry), default=len(covered)) - 1
            elif entry in exported or not _is_padding(code.ops[entry]) or not kernels:
                add(entry)
            entry = covered.find(0, entry + 1)
    return Program(
        code, jumps, kernels, [*_line_problems(code), *jumps.problems, *windows.problems()]
    )


def entry_names(code: Code) -> dict[int, str]:
    """Return what code that starts at each label is called.

    Several labels can stand at one instruction, among them those that end the function above.
    """

    def rank(name: str) -> tuple[bool, bool]:
        return name not in code.unit.functions, name.startswith(".L")

    best_first = sorted(code.labels, key=rank)
    return {code.labels[name]: name for name in reversed(best_first)}


def _preload_entry(code: Code, first: int, declared: Iterable[int]) -> list[int]:
    """Return a kernel's second entry, if it has one that is sure to be in its own code."""
    entry = code.preload_entries.get(first)
    if entry is None or any(first < other <= entry for other in declared):
        return []
    # The size of a line that could not be read is a guess.
    measured = all(op.form or op.statement.size for op in code.ops[first:entry])
    return [entry] if measured or entry in code.labels.values() else []


def _is_padding(op: Op) -> bool:
    """Say whether something that no path reaches is no start of code. It may be a table."""
    return bool(op.statement.size or op.desc.tags & _PADDING)


def _largest_size(kernel: Kernel, metadata: KernelMetadata | None) -> WorkgroupSize | None:
    """Return the metadata's largest size, if it stands for the size itself.

    That is how Triton and kernel generators use it, unless it is the compiler's default or the
    kernel has more than one dimension.
    """
    largest = (metadata.largest_size if metadata else None) or 0
    return (largest, 1, 1) if 0 < largest < MAX_WORKGROUP_SIZE and kernel.one_dimensional else None


def unpacks_ids(op: Op) -> bool:
    """Say whether an instruction could be taking the work-item's y or z out of v0."""
    if "extracts_field" in op.desc.tags:
        return op.operands.get("src1") in (10, 20)
    return "shifts_right" in op.desc.tags and op.operands.get("src0") in (10, 20)


def _line_problems(code: Code) -> list[Problem]:
    faults: dict[object, tuple[str, str, int | None]] = {}
    for op in set(code.ops):
        if op.problem:
            faults[op] = op.problem.code, str(op.problem), op.problem.item
        elif op.statement.uses and "branch" not in op.desc.tags:
            for number, item in enumerate(op.statement.items):
                for part in parts(item.value):
                    local = isinstance(part, Name) and part.text.startswith(".L") and part.text
                    if local and local.partition("@")[0] not in code.unit.labels:
                        message = f"the label `{local}` is not defined"
                        faults[op] = "syntax/undefined-label", message, number
    return [
        Problem(*faults[op][:2], code.origins[index], (op.statement, faults[op][2]))
        for index, op in enumerate(code.ops if faults else ())
        if op in faults
    ]


def is_compiled(kernel: Kernel) -> bool:
    """Say whether a kernel's metadata is a compiler's."""
    metadata = kernel.code.unit.metadata.get(kernel.name)
    return bool(metadata and metadata.compiled)
