"""Turn a sample line into a form, by changing one thing at a time and asking the assembler."""

from __future__ import annotations

import itertools
from collections.abc import Container, Iterator
from dataclasses import replace

from .model import Form, Slot
from .opcodes import MEMORY, Opcode
from .samples import pick_register
from .spelling import (
    DPP_CONTROLS,
    MEMORY_MODIFIERS,
    SUFFIXES,
    VCC,
    VECTOR_MODIFIERS,
    Line,
    modifier_name,
    register_text,
    strip_suffix,
)
from .values import allowed_values

_SPARE = {"v": 120, "a": 120, "s": 64}  # registers that no sample uses
# Errors that mean a modifier is known, but needs other register widths than the sample's.
_SIZE_ERRORS = ("image data size does not match", "image address size does not match")
# When a form needs several modifiers, the first of these is the one that tells it from its twins.
_DECISIVE = ("glc", "sc0", "th", "lds", "tfe", "gds", "offen", "idxen")
# A register of each sort that not every scalar operand can be, in one dword and in more.
_SPECIALS = {
    "null": ("null", "null"),
    "m0": ("m0", ""),
    "exec": ("exec_lo", "exec"),
    "vcc": ("vcc_lo", "vcc"),
    "flag": ("src_scc", "src_scc"),
    "aperture": ("src_shared_base", "src_shared_base"),
    "lds_direct": ("src_lds_direct", ""),
}


class Probe:
    """Experiments on one sample. A variation passes if it gives one of the `same` opcodes."""

    def __init__(self, opcode: Opcode, line: Line, same: Container[int]) -> None:
        self.opcode = opcode
        self.assembler = opcode.assembler
        self.same = same
        for word in line.modifiers:
            if self.passes(shorter := line.without(modifier_name(word))):
                line = shorter
        self.line = line
        self.passes(line)
        self.size = self.assembler.last_size()
        self.values = self.assembler.last_operands()
        self.texts = [register_text(v) if isinstance(v, str) else "" for v in self.values]

    def passes(self, line: Line) -> bool:
        """Tell whether a line assembles to the opcode under study."""
        return self.assembler.assemble(str(line)) in self.same

    def forms(self) -> Iterator[tuple[Line, Form]]:
        """Yield the form of the sample and of each shorter spelling that leaves out vcc."""
        slots = self._slots()
        reads, writes = self.opcode.implicit()
        traits = frozenset(self.opcode.traits())
        modifiers, requires = self._modifiers()
        values = frozenset(allowed_values(self.passes, self.line, slots, modifiers))
        tokens = [at for at, slot in enumerate(slots) if slot.accepts == {"vcc"}]
        for count in range(len(tokens) + 1):
            for omitted in itertools.combinations(tokens, count):
                kept = tuple(slot for at, slot in enumerate(slots) if at not in omitted)
                operands = (text for at, text in enumerate(self.line.operands) if at not in omitted)
                line = replace(self.line, operands=tuple(operands))
                if not self.suffixes(line):
                    continue
                shown = [slot for slot in kept if slot.accepts == {"vcc"}]
                hidden = [slots[at] for at in omitted]
                yield (
                    line,
                    Form(
                        opcode=strip_suffix(line.mnemonic),
                        encoding=self.opcode.encoding,
                        size=self.size,
                        traits=traits,
                        slots=kept,
                        implicit_reads=(reads | {"vcc" for slot in hidden if slot.reads})
                        - {"vcc" for slot in shown if slot.reads},
                        implicit_writes=(writes | {"vcc" for slot in hidden if slot.writes})
                        - {"vcc" for slot in shown if slot.writes},
                        passes=self.opcode.pseudo.latency if "mfma" in traits else 0,
                        modifiers=modifiers,
                        requires=requires,
                        values=values,
                    ),
                )

    def suffixes(self, line: Line, mnemonic: str = "") -> frozenset[str]:
        """Return the suffixes with which a mnemonic gives this form; `bare` stands for none."""
        stem = mnemonic or strip_suffix(line.mnemonic)
        found = {s for s in SUFFIXES if self.passes(replace(line, mnemonic=stem + s))}
        # Without a suffix an earlier form may take these very operands, and leave this one others.
        if self.assembler.assemble(str(replace(line, mnemonic=stem))) >= 0:
            found.add("bare")
        return frozenset(found)

    def _modifiers(self) -> tuple[frozenset[str], frozenset[str]]:
        """Return the modifiers that the form accepts, and those of which it needs one."""
        line, flags = self.line, self.opcode.flags
        needed = [modifier_name(word) for word in line.modifiers]
        accepted = set(needed)
        words = VECTOR_MODIFIERS if self.opcode.encoding else []
        if flags & (MEMORY | {"exp", "ldsdir", "tensor_cnt"}):
            words = MEMORY_MODIFIERS
        for word in words:
            name = modifier_name(word)
            if name not in accepted and any(map(self._takes, line.insertions(word))):
                accepted.add(name)
        if "mtbuf" in flags:  # the old format syntax stands before the last operand
            for name in ("dfmt", "nfmt"):
                if self.passes(line.with_operand(3, f"{name}:1, {line.operands[3]}")):
                    accepted.add(name)
        if not needed:
            return frozenset(accepted), frozenset()
        decisive = next((name for name in _DECISIVE if name in needed), needed[0])
        choices = DPP_CONTROLS if "dpp" in self.opcode.encoding else []
        requires = {decisive} | {
            modifier_name(word)
            for word in choices
            if any(map(self.passes, line.without(decisive).insertions(word)))
        }
        if "mimg" in flags:  # these go with the widths, which an image form leaves open
            requires -= {"dmask", "dim", "a16", "d16"}
        return frozenset(accepted | requires), frozenset(requires)

    def _takes(self, line: Line) -> bool:
        opcode = self.assembler.assemble(str(line))
        if opcode < 0 and "mimg" in self.opcode.flags:
            return self.assembler.last_error().startswith(_SIZE_ERRORS)
        return opcode in self.same

    def _slots(self) -> list[Slot]:
        line = self.line
        slots = [self._slot(line, position) for position in range(len(line.operands))]
        if slots and slots[-1].accepts == {"imm"}:
            if self.passes(replace(line, operands=line.operands[:-1])):
                slots[-1] = replace(slots[-1], optional=True)
        elif not slots and self.passes(longer := replace(line, operands=("0",))):
            slots.append(replace(self._slot(longer, 0), optional=True))
        sources = (f"src{number}" for number in itertools.count())
        for position, slot in enumerate(slots):  # SOP1 and VINTRP operands have no names in LLVM
            if not slot.name:
                result = "vdst" if "v" in slot.accepts else "sdst"
                slots[position] = replace(slot, name=result if slot.writes else next(sources))
        return slots

    def _slot(self, line: Line, position: int) -> Slot:
        text = line.operands[position]
        if text in self.texts:
            return self._register_slot(position, [i for i, t in enumerate(self.texts) if t == text])
        if text.startswith("["):  # an image address in separate registers
            return Slot("vaddr", frozenset({"v"}), reads=True)
        if text in VCC:
            source = position > 1
            return Slot("src2" if source else "sdst", frozenset({"vcc"}), source, not source)
        if text == "off":
            if "mimg" in self.opcode.flags:
                return Slot("vdata", frozenset({"off"}))
            last = position == len(line.operands) - 1
            return Slot("saddr" if last else "vaddr", frozenset({"off"}))
        if text == "m0":
            only = frozenset({"m0"})
            return Slot("src0", frozenset({"s"}), reads=True, widths=(1,), specials=only)
        for number in ("1", "2", "4"):
            if self.passes(line.with_operand(position, number)):
                pairs = zip(self.values, self.assembler.last_operands(), strict=True)
                if changed := [index for index, (old, new) in enumerate(pairs) if old != new]:
                    return self._immediate_slot(changed[0])
        if "exp" in self.opcode.flags:
            return Slot("tgt", frozenset({"word"}))
        if text.startswith("attr") or text == "p10":
            return Slot("src0" if text == "p10" else "attr", frozenset({"word"}))
        raise ValueError(f"cannot tell what `{text}` is in `{line}`")

    def _immediate_slot(self, index: int) -> Slot:
        name = self.opcode.operand_name(index) or "imm"
        kind = "label" if self.opcode.is_branch_target(index) else "imm"
        return Slot(name, frozenset({kind}), bits=self.opcode.bits(index))

    def _register_slot(self, position: int, indices: list[int]) -> Slot:
        """Describe a written register that fills the given operands of the descriptor."""
        opcode = self.opcode
        inputs = [index for index in indices if index >= opcode.descriptor.results]
        # The second result of a swap is written, and known, as its source.
        swapped = (i for i in inputs if opcode.tied_to(i) > 0 and opcode.operand_name(i) == "src0")
        index = next(swapped, indices[0])
        members = opcode.register_class(index)
        assert members
        accepts = self._accepts(position, index)
        text = self.line.operands[position]
        wrapped = {"neg": f"-{text}", "abs": f"|{text}|", "sext": f"sext({text})"}
        limit = members.name.partition("_Lo")[2].partition("_")[0]
        return Slot(
            name=opcode.operand_name(index),
            accepts=accepts,
            reads=any(not opcode.only_preserves(index) for index in inputs),
            writes=len(inputs) < len(indices),
            widths=self._widths(position, index),
            bits=opcode.bits(index),
            source_modifiers=frozenset(
                name
                for name, spelled in wrapped.items()
                if opcode.encoding and self.passes(self.line.with_operand(position, spelled))
            ),
            vgpr_limit=int(limit or 0),
            specials=frozenset(self._specials(position, index)),
        )

    def _widths(self, position: int, index: int) -> tuple[int, ...]:
        opcode = self.opcode
        if opcode.catalog.is_lane_mask(opcode.number, index):
            return ()
        # LLVM describes a single register that must be even as a pair.
        if opcode.width(index) == 2 and self.passes(self.line.with_operand(position, "v120")):
            return (1, 2)
        return (opcode.width(index),)

    def _accepts(self, position: int, index: int) -> frozenset[str]:
        opcode, line = self.opcode, self.line
        own = line.operands[position]
        found = {own[0] if own[0] in "va" and own not in VCC else "s"}
        literal = "0x1234" if opcode.bits(index) == 16 else "0x12345"
        trials = [("inline", "1"), ("literal", literal)]
        if "exp" in opcode.flags:  # elsewhere `off` has its own opcode, or is taken for a symbol
            trials.append(("off", "off"))
        for file, first in _SPARE.items():
            if name := pick_register(opcode, index, file, first):
                trials.append((file, register_text(name)))
        for kind, text in trials:
            if kind == "a" and opcode.flags & MEMORY and self.passes(self._all_accumulators()):
                found.add(kind)  # the data operands of a memory access share one register file
            elif kind not in found and self._may_be(position, text, kind in ("s", "literal")):
                found.add(kind)
        return frozenset(found)

    def _specials(self, position: int, index: int) -> Iterator[str]:
        if self.line.operands[position].endswith(".l"):
            yield "half"
        for name, spellings in _SPECIALS.items():
            text = spellings[self.opcode.width(index) > 1]
            if text and self._may_be(position, text, is_scalar=True):
                yield name

    def _may_be(self, position: int, text: str, is_scalar: bool) -> bool:
        """Try an operand, if need be with other changes that make room for a scalar.

        Another scalar source can use up the constant bus, a mandatory literal leaves room only for
        its own value, and gfx12 gives a packed f32 operation only the low half of an SGPR pair.
        """
        changed = self.line.with_operand(position, text)
        attempts = [changed]
        for at, other in enumerate(changed.operands if is_scalar else ()):
            if at != position and self.opcode.encoding and other.startswith("s"):
                attempts.append(changed.with_operand(at, "1"))
            elif other == "0x0" and text.startswith("0x"):
                attempts.append(changed.with_operand(at, text))
        if is_scalar and "vop3p" in self.opcode.flags:
            attempts += changed.insertions("op_sel_hi:[0,0,0]")
        return any(map(self.passes, attempts))

    def _all_accumulators(self) -> Line:
        """Return the sample with AGPRs wherever the register class has them."""
        line = self.line
        for position, text in enumerate(line.operands):
            if text in self.texts and pick_register(self.opcode, self.texts.index(text), "a", 0):
                line = line.with_operand(position, "a" + text[1:])
        return line
