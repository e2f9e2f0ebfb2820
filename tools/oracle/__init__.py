"""Ask LLVM 22's code generator what assembly lacks.

`tables` reads LLVM's opcode descriptions, `mir` turns assembly into the code generator's form,
`hazard_pass` runs llc on straight-line code, and `paths` lays a program with branches out as such
code. `functions` runs the hazard or the wait passes on whole functions of any target.
`programs` and `rdna_programs` make random input. Needs llvm-22 and llvm-22-dev on a 64-bit
little-endian host.
"""
