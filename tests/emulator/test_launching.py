"""Launches from Python and from the command line, and edits that must keep a kernel's results."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from builds import assembled, kernel, tool
from commands import save
from schedules import POLICIES, statements

import asmlint

EXAMPLES = Path(__file__).parents[2] / "examples"
GEMM = (EXAMPLES / "gemm_clean.s").read_text()
LAUNCH = (EXAMPLES / "gemm_clean.launch.toml").read_text()


def gemm_args():
    a, b = np.random.default_rng(0).normal(size=(2, 64, 48)).astype(np.float16)
    return [a, b, np.zeros((64, 64), np.float32), np.int32(64), np.int32(48), np.float32(1)]


def gemm_output(source):
    result = asmlint.run(source, (2, 2), args := gemm_args())
    assert (result.completed, result.findings) == (True, [])
    return args[2].tobytes()


@pytest.mark.parametrize("policy", POLICIES)
def test_every_policy_keeps_the_results(policy):
    texts = {asmlint.reschedule(GEMM, policy=policy, seed=seed) for seed in range(3)}
    assert {gemm_output(text) for text in texts} == {gemm_output(GEMM)}


@pytest.mark.parametrize("policy", POLICIES)
def test_work_that_is_moved_into_a_gap_gives_the_same(policy):
    head = (
        "; asmlint: target=gfx942 workgroup-size=64\ns_load_dwordx2 s[4:5], s[0:1], 0\n"
        "s_waitcnt 0\n"
    )
    first = "v_cvt_f32_u32 v2, v0\nv_sqrt_f32 v2, v2\ns_nop 0\nv_add_f32 v2, v2, v2\n"
    second = "v_lshlrev_b32 v1, 2, v0\nv_xor_b32 v1, 4, v1\n"
    body = f"; asmlint: stream=a\n{first}; asmlint: stream=b\n{second}; asmlint: end-streams\n"
    text = f"{head}{body}global_store_dword v1, v2, s[4:5]\ns_endpgm\n"
    new, out = asmlint.reschedule(text, policy=policy), np.zeros(64, np.float32)
    assert (statements(new) != statements(text)) == (policy != "sequential")
    assert asmlint.run(new, 1, [out]).findings == []
    assert (
        out.tolist() == (2 * np.sqrt(np.arange(64, dtype=np.float32)[np.arange(64) ^ 1])).tolist()
    )


def test_fixes_keep_the_results_and_leave_nothing_for_the_sanitizers():
    faulty = (EXAMPLES / "gemm.s").read_text()
    found = {one.code for one in asmlint.run(faulty, (2, 2), gemm_args()).findings}
    assert found == {"run/not-waited", "run/race"}
    assert gemm_output(asmlint.fix(faulty, unsafe=True).text) == gemm_output(GEMM)
    assert gemm_output(asmlint.fix(GEMM, select="all", unsafe=True).text) == gemm_output(GEMM)


def test_a_code_object_and_a_file_as_windows_saves_it_run_alike(llvm, tmp_path):
    command = "llvm-mc-22 -triple=amdgcn-amd-amdhsa -mcpu=gfx942 -filetype=obj"
    built = subprocess.run(command.split(), input=GEMM.encode(), capture_output=True, check=True)
    (saved := tmp_path / "k.s").write_bytes(GEMM.replace("\n", "\r\n").encode("utf-8-sig"))
    assert gemm_output(built.stdout) == gemm_output(saved) == gemm_output(GEMM)
    (finding, *_) = asmlint.run(built.stdout, (2, 3), gemm_args()).findings
    assert (finding.code, finding.binary.kernel) == ("run/out-of-bounds", "gemm")


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"args": gemm_args()[:5]}, r"takes 6 arguments, not 5. Its arguments are:\n  0: "),
        ({"args": [*gemm_args()[:5], np.float64(1)]}, "argument 5 has 4 bytes, but was given 8"),
        ({"args": [*gemm_args()[:5], 1.0]}, "argument 5 is a float"),
        ({"args": [np.zeros(9)[::2], *gemm_args()[1:]]}, "not a contiguous array"),
        ({"grid": (0,)}, "the grid must be"),
        ({"workgroups": [(2, 0)]}, "outside the grid"),
        ({"workgroup_size": 512}, "workgroup"),
        ({"kernel": "other"}, "the file has gemm"),
        ({"dynamic_lds": 1 << 20}, "the dynamic LDS must be"),
    ],
)
def test_a_launch_that_does_not_fit_says_why(changes, message):
    with pytest.raises(asmlint.LaunchError, match=message):
        asmlint.run(GEMM, **{"grid": (2, 2), "args": gemm_args()} | changes)


@pytest.mark.parametrize(
    ("text", "target", "code"),
    [
        ("v_bogus v0", "gfx942", "syntax/unknown-instruction"),
        ("s_endpgm", None, "coverage/no-target"),
        ("s_endpgm", "gfx1030", "coverage/not-emulated"),
        ("s_nop 0", "gfx942", "coverage/not-emulated"),
    ],
)
def test_what_cannot_run_never_looks_clean(text, target, code):
    result = asmlint.run(text, 1, workgroup_size=64, target=target, select="hazard")
    assert (result.completed, [one.code for one in result.findings]) == (False, [code])


def test_a_launch_file_a_saved_output_and_a_comparison(run):
    save("k.s", GEMM), save("k.launch.toml", LAUNCH)
    assert run("run", "k.s", "--save", "2=c.npy").status == 0
    assert np.load("c.npy").shape == (64, 96)
    assert "match c.npy, k.s" in run("run", "k.s", "--expect", "2=c.npy", "--against", "k.s").err
    assert run("run", "k.s", "--expect", "2=c.npy", "--seed", "1").status == 1


def test_against_names_the_element_and_its_store(run):
    text = "; asmlint: target=gfx942 workgroup-size=64\ns_load_dwordx2 s[4:5], s[0:1], 0\n"
    text += (
        "v_lshlrev_b32 v1, 2, v0\nv_min_u32 v2, 40, v0\ns_waitcnt 0\n"
        "global_store_dword v1, v2, s[4:5]\ns_endpgm"
    )
    save("old.s", text), save("new.s", text.replace("40", "18"))
    flags = "--grid", "1", "--arg", "zeros:u32:4x16", "--print", "4:v2,s[2:3],v9"
    result = run("run", "new.s", "--against", "old.s", *flags)
    assert result.status == 1
    assert "argument 0[1, 3] is 18, but 19 in old.s; 45 elements" in result.out
    assert "new.s:6: written by `global_store_dword v1, v2, s[4:5]` in workgroup 0" in result.out
    assert "v2[16] = 00000010 00000011 00000012 00000012" in result.out
    assert "v9 = ???????? in every lane" in result.out


def test_findings_as_json(run):
    save("k.s", GEMM), save("k.launch.toml", LAUNCH + "[[launch]]\n[[launch]]\ngrid = [3, 3]\n")
    result = run("run", "k.s", "--output-format", "json")
    assert (result.status, {one["code"] for one in json.loads(result.out)}) == (
        1,
        {"run/out-of-bounds"},
    )


@pytest.mark.parametrize(
    ("launch", "flags", "message"),
    [
        (None, (), "give --grid"),
        ("gird = 1", (), "did you mean `grid`"),
        ('grid = "1"', (), "`grid` cannot be"),
        (LAUNCH, ("--arg", "ones:f32:4"), "is no argument"),
        (LAUNCH, ("--arg", "u8:256"), "cannot make the argument"),
        (LAUNCH, ("--arg", "absent.npy"), "cannot read absent.npy"),
        (LAUNCH, ("--save", "3=n.npy"), "argument 3 is not an array"),
        pytest.param(
            f"expect.{'9' * 5000} = 'n.npy'\n{LAUNCH}", (), "is not an array", id="digits"
        ),
        (LAUNCH, ("--print", "1:v0"), "line 1 has no instruction"),
    ],
)
def test_mistakes_on_the_command_line(run, launch, flags, message):
    save("k.s", GEMM)
    if launch:
        save("k.launch.toml", launch)
    result = run("run", "k.s", *flags)
    assert (result.status, message in result.err) == (2, True), result.err


@pytest.mark.parametrize(
    "header",
    [
        "{'descr': '<u4', 'fortran_order': False, 'shape': (4,",
        "{[]: 1}",
        f"{{'descr': '<u4', 'fortran_order': False, 'shape': ({2**60},)}}",
        f"{{'descr': '<u4', 'fortran_order': False, 'shape': ({2**70},)}}",
    ],
)
def test_an_array_with_a_corrupt_header(run, header):
    save("a.npy", b"\x93NUMPY\1\0" + len(header).to_bytes(2, "little") + header.encode())
    result = run("run", save("k.s", GEMM), "--grid=1", "--arg=a.npy")
    assert (result.status, "cannot read a.npy" in result.err) == (2, True)


@pytest.mark.parametrize(
    ("field", "hidden", "message"),
    [
        (".amdhsa_kernarg_size 1 << 25", ".offset: 0, .size: 4", "can have 16 MiB"),
        ("", ".offset: 0x1000000000000, .size: 4", "can have 16 MiB"),
        ("", ".offset: 0, .size: -1", "negative offset or size"),
    ],
)
def test_arguments_that_no_segment_can_hold(field, hidden, message):
    block = f"amdhsa.kernels: [{{.name: k, .args: [{{{hidden}, .value_kind: hidden_none}}]}}]"
    text = f"{kernel('s_endpgm', fields=field)}\n.amdgpu_metadata\n{block}\n.end_amdgpu_metadata"
    with pytest.raises(asmlint.LaunchError, match=message):
        asmlint.run(text, 1, workgroup_size=64, target="gfx942")


def test_an_offload_binary_runs(llvm, tmp_path):
    (tmp_path / "k.o").write_bytes(assembled(kernel("s_endpgm")))
    image = "--image=file=k.o,triple=amdgcn-amd-amdhsa,arch=gfx942"
    packed = tool("llvm-offload-binary-22", image, "-o", "-", folder=tmp_path)
    assert asmlint.run(packed, 1, workgroup_size=64).completed
    assert asmlint.Linter().examine(packed.decode("utf-8", "surrogateescape")).kernels == 1


def test_a_list_in_an_error_has_a_line_for_each_item(run):
    save("k.s", GEMM)
    lines = run("run", "k.s", "--grid", "1").err.splitlines()
    assert lines[0].endswith("takes 6 arguments, not 0. Its arguments are:")
    assert lines[1] == "  0: a, global_buffer, 8 bytes at offset 0"


def test_without_numpy_check_works_and_run_names_the_extra():
    program = (
        "import sys; sys.modules['numpy'] = None; from asmlint.cli import main; sys.exit(main())"
    )
    kernel = str(EXAMPLES / "gemm_clean.s")
    checked, ran = (
        subprocess.run(
            [sys.executable, "-c", program, command, kernel], capture_output=True, text=True
        )
        for command in ("check", "run")
    )
    assert (checked.returncode, ran.returncode) == (0, 2)
    assert "asmlint[run]" in ran.stderr
