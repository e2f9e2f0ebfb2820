"""Generates asmlint/isa/instructions.txt from LLVM 22. See docs/internals/instruction-table.md."""
