"""The records that the generator builds. The loader's Slot and Form document the fields."""

from __future__ import annotations

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Slot:
    """One written operand."""

    name: str
    accepts: frozenset[str]
    reads: bool = False
    writes: bool = False
    widths: tuple[int, ...] = ()
    bits: int = 32
    optional: bool = False
    source_modifiers: frozenset[str] = frozenset()
    vgpr_limit: int = 0
    specials: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Form:
    """One way to write an instruction; `suffixes` are those that its mnemonic may carry."""

    opcode: str
    encoding: str
    size: int
    traits: frozenset[str]
    slots: tuple[Slot, ...]
    implicit_reads: frozenset[str]
    implicit_writes: frozenset[str]
    passes: int
    modifiers: frozenset[str]
    requires: frozenset[str]
    suffixes: frozenset[str] = frozenset()
    values: frozenset[str] = frozenset()


@dataclass(frozen=True)
class InstructionSet:
    """Everything that one processor's assembler accepts, by mnemonic."""

    forms: dict[str, list[Form]]
    aliases: dict[str, str]
    names: dict[str, frozenset[str]] = field(default_factory=dict)  # by category
