"""Constant tables and variables in a kernel's own file, as text and built."""

import numpy as np
import pytest
from builds import assembled, linked, tool
from commands import save
from launches import after, check, launch

import asmlint

ADDRESS = """s_getpc_b64 s[8:9]
s_add_u32 s8, s8, table@rel32@lo+4
s_addc_u32 s9, s9, table@rel32@hi+12
"""
COPY = (
    ADDRESS
    + """global_load_dword v2, v1, s[8:9]{}
s_waitcnt vmcnt(0)
global_store_dword v1, v2, s[4:5]
s_endpgm
"""
)
EVERY_DIRECTIVE = r"""
.rodata
table:
.byte 1, -2, 'a'
.p2align 2
.short 0x1234
.ascii "a;b\n\101\x7e\\\"", "//"
.asciz "z"
.set n, 0
.rept 3
.long n * 7
.set n, n + 1
.endr
.float 1.5, -2e3
.double 0.1
.fill 3, 2, 0xabcd
.space 5, 9
.zero 3
.quad end - table, -1
.fill 256
end:
"""
PROGRAM = """
constant float steps[4] = {0.5f, 1.5f, -2.0f, 8.0f};
global int counter = 40;
global int zeros[64];
kernel __attribute__((reqd_work_group_size(64, 1, 1))) void k(global float *out) {
  unsigned id = __builtin_amdgcn_workitem_id_x();
  out[id] = steps[id % 4] + counter + zeros[id];
  zeros[id] = 1;
}
"""


def compiled(folder, target, form, *flags, program=PROGRAM):
    command = "clang-22", "-x", "cl", "-cl-std=CL2.0", "--target=amdgcn-amd-amdhsa", "-nogpulib"
    command += f"-mcpu={target}", "-O2", *flags, "-S" if form == "text" else "-c", "-", "-o", "-"
    product = tool(*command, stdin=program.encode())
    if form == "text":
        return product.decode()
    return linked(folder, product) if form == "linked" else product


@pytest.mark.usefixtures("llvm")
def test_every_directive_gives_the_bytes_that_the_assembler_gives():
    section = "-O", "binary", "--only-section=.rodata", "-", "-"
    wanted = tool("llvm-objcopy-22", *section, stdin=assembled(EVERY_DIRECTIVE))[:256]
    out = np.zeros(256, np.uint8)
    assert check(COPY.format("") + EVERY_DIRECTIVE + ".text", out).completed
    assert out.tobytes() == wanted


@pytest.mark.usefixtures("llvm")
@pytest.mark.parametrize("visibility", ["default", "hidden"])
@pytest.mark.parametrize("form", ["text", "object", "linked"])
@pytest.mark.parametrize("target", ["gfx942", "gfx1100", "gfx1200"])
def test_compiled_constants_and_variables(tmp_path, target, form, visibility):
    source = compiled(tmp_path, target, form, f"-fvisibility={visibility}")
    out = np.zeros(64, np.float32)
    result = asmlint.run(source, 1, [out])
    assert (result.completed, result.findings) == (True, [])
    assert out.tolist() == [40.5, 41.5, 38, 48] * 16


def test_reading_past_a_table():
    text = COPY.format(" ; expect: run/out-of-bounds") + ".rodata\ntable: .fill 60, 4, 1\n.text"
    assert "offset 240 of the section .rodata" in check(text).findings[0].message


def test_constants_cannot_be_written():
    with pytest.raises(asmlint.LaunchError, match=r"section \.rodata, which is read-only"):
        launch(ADDRESS + "global_store_dword v1, v1, s[8:9]\n.rodata\ntable: .zero 256\n.text")


@pytest.mark.parametrize(
    "data", [".long elsewhere", ".uleb128 5", ".zero 1 << 40", ". = 8", ".zero table"]
)
def test_data_that_is_not_known_stops_the_run(data):
    result, _ = launch(COPY.format("") + f".rodata\ntable: {data}\n.zero 256\n.text")
    assert (result.completed, [one.code for one in result.findings]) == (
        False,
        ["coverage/not-emulated"],
    )


@pytest.mark.usefixtures("llvm")
def test_a_table_of_addresses_runs_as_text_and_stops_when_built(tmp_path, run):
    program = """global int a = 1, b = 2; global int *global both[2] = {&a, &b};
    kernel __attribute__((reqd_work_group_size(2, 1, 1))) void k(global int *out) {
      unsigned id = __builtin_amdgcn_workitem_id_x();
      out[id] = *both[id];
    }"""
    out = np.zeros(2, np.int32)
    asmlint.run(compiled(tmp_path, "gfx942", "text", program=program), 1, [out])
    assert out.tolist() == [1, 2]
    save("k.hsaco", compiled(tmp_path, "gfx942", "linked", program=program))
    result = run("run", "k.hsaco", "--grid", "1", "--arg", "zeros:i32:2")
    assert (result.status, "coverage/not-emulated" in result.out) == (1, True)
    assert result.out.count("for gfx942]") == 1


@pytest.mark.parametrize(("size", "word"), [(1, 0x01), (6, 0x0605)])
def test_a_scalar_load_of_a_last_word_that_is_partly_there(size, word):
    body = f"s_load_dword s8, s[4:5], {size & -4}\ns_waitcnt lgkmcnt(0)"
    assert after(body, "s8", np.arange(1, size + 1, dtype=np.uint8)) == [word]
