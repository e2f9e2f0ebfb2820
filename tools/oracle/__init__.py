"""Ask LLVM 22's hazard pass how many wait states gfx9 assembly lacks.

`tables` reads LLVM's opcode descriptions, `mir` turns assembly into the code generator's form,
`hazard_pass` runs llc on straight-line code, and `paths` lays a program with branches out as such
code. `programs` makes random input. Needs llvm-22 and llvm-22-dev on a 64-bit little-endian host.
"""
