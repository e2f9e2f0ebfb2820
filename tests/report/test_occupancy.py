"""Occupancy and live registers."""

import random
import re
import subprocess

import pytest
from commands import HEADER

import asmlint
from asmlint.analysis.occupancy import occupancy_of
from asmlint.isa.occupancy import CAPACITIES
from asmlint.isa.subtargets import SUBTARGETS
from asmlint.lint.session import LintSession

SIZE = "--workgroup-size="


def declared(vgprs=8, sgprs=8, lds=0, code=""):
    fields = {"next_free_vgpr": vgprs, "next_free_sgpr": sgprs, "group_segment_fixed_size": lds}
    body = "".join(f".amdhsa_{name} {value}\n" for name, value in fields.items())
    return f"{HEADER}k:\n{code}s_endpgm\n.amdhsa_kernel k\n{body}.end_amdhsa_kernel\n"


def random_kernel(rng, name, subtarget):
    size = rng.choice([64, 128, 192, 256, 512, 1024])
    vgpr = rng.choice([3, rng.randrange(64 if size > 256 else 250)])
    sgpr = rng.choice([8, rng.randrange(70, 96)])
    lds = rng.randrange(4, rng.choice([5, subtarget.lds_bytes // 8, subtarget.lds_bytes]))
    least = rng.choice([1, size])
    required = f"!reqd_work_group_size !{{i32 {size}, i32 1, i32 1}}" if least > 1 else ""
    return f"""
        @{name}.lds = addrspace(3) global [{lds} x i8] poison
        define amdgpu_kernel void @{name}() "amdgpu-flat-work-group-size"="{least},{size}"
            {required} {{
          store volatile i8 0, ptr addrspace(3) @{name}.lds
          call void asm sideeffect "", "~{{v{vgpr}}},~{{s{sgpr}}}"()
          ret void
        }}"""


def test_every_target_has_a_row_with_evidence():
    assert all(CAPACITIES[name].evidence for name in SUBTARGETS)


@pytest.mark.parametrize(
    ("target", "mode"),
    [(name, "") for name in SUBTARGETS]
    + [
        (name, mode)
        for name in ("gfx1010", "gfx1030", "gfx1100", "gfx1200")
        for mode in ("+cumode", "+wavefrontsize64")
    ],
)
def test_it_is_what_llvm_prints(llvm, target, mode):
    rng = random.Random(target + mode)
    module = "".join(random_kernel(rng, f"k{n}", SUBTARGETS[target]) for n in range(16))
    command = ["llc-22", "-mtriple=amdgcn-amd-amdhsa", f"-mcpu={target}", f"-mattr={mode}"]
    text = subprocess.run(command, input=module, capture_output=True, text=True, check=True).stdout
    kernels = LintSession(text, "k.s", asmlint.Linter().settings).context.program.kernels
    found = [occupancy_of(one).waves_per_simd for one in kernels if one.launched]
    assert found == [int(waves) for waves in re.findall(r"; Occupancy: (\d+)", text)]


@pytest.mark.parametrize(
    ("name", "used", "waves", "less"),
    [("vgprs", 140, 3, 12), ("sgprs", 100, 7, 6), ("lds", 20_000, 3, 3616)],
)
def test_what_would_gain_a_wave_is_just_enough(kernel, name, used, waves, less):
    def launched(amount):
        return kernel(declared(**{name: amount}), SIZE + "256")["occupancy"]["at_launch"]

    found = launched(used)
    [limit] = (one for one in found["resources"] if one["to_gain_a_wave"])
    assert (found["limited_by"], limit["to_gain_a_wave"]) == ([name], less)
    assert found["next_waves_per_simd"] == waves + 1
    amounts = used - less, used - less + 1, used + limit["room"]
    assert [launched(one)["waves_per_simd"] for one in amounts] == [waves + 1, waves, waves]


def test_two_limits_must_both_shrink(printed):
    said = printed(declared(vgprs=256, lds=32768), SIZE + "256")
    assert "88 fewer vector registers and 11264 fewer bytes of LDS would make it 3" in said


def test_a_launch_gets_whole_workgroups(kernel, printed):
    found = kernel(declared(vgprs=96), SIZE + "512")["occupancy"]
    assert (found["waves_per_simd"], found["at_launch"]["waves_per_simd"]) == (5, 4)
    assert "4 of 8 waves fit" in printed(declared(vgprs=96), SIZE + "512")
    assert "LLVM's figure is 5" in printed(declared(vgprs=96), SIZE + "512")


def test_a_launch_gets_the_lds_that_the_code_touches(kernel):
    code = "v_lshlrev_b32 v1, 2, v0\nds_write_b32 v1, v0 offset:30000\n"
    found = kernel(declared(code=code), SIZE + "256")["occupancy"]
    assert (found["waves_per_simd"], found["limited_by"]) == (8, ["slots"])
    assert (found["at_launch"]["waves_per_simd"], found["at_launch"]["limited_by"]) == (2, ["lds"])


def test_without_a_descriptor_the_code_counts(kernel):
    found = kernel(HEADER + "v_accvgpr_write_b32 a99, v29\ns_endpgm\n")["occupancy"]
    assert (found["waves_per_simd"], found["resources"][0]["used"]) == (3, 132)
    assert found["resources"][0]["basis"] == "seen"


@pytest.mark.parametrize("use", [{"lds": 1 << 20}, {"vgprs": 4096}])
def test_a_kernel_that_does_not_fit(printed, use):
    assert "Not even one workgroup fits" in printed(declared(**use))


def test_a_function_has_no_occupancy(kernel):
    assert kernel(HEADER + "f:\ns_setpc_b64 s[30:31]\n")["occupancy"] is None


def test_live_registers_and_their_peak(kernel, page):
    text = HEADER + (
        "v_mov_b32 v4, 1\nv_mov_b32 v5, 2\ns_mov_b32 s9, 4\n"
        "top:\nv_add_u32 v6, s9, v4\nv_add_u32 v5, v5, v6\ns_cbranch_scc1 top\n"
        "v_accvgpr_write_b32 a0, v5\ns_endpgm\n"
    )
    live = kernel(text)["live_registers"]
    counts = [(one["vgprs"], one["agprs"], one["sgprs"]) for one in live["instructions"]]
    assert counts == [
        *((1, 0, 0), (2, 0, 0), (2, 0, 1)),
        *((3, 0, 1), (2, 0, 1), (2, 0, 1)),
        *((0, 1, 0), (0, 0, 0)),
    ]
    assert (live["vector_peak"]["registers"], live["vector_peak"]["where"]["line"]) == (3, 6)
    for target in ("gfx942", "gfx906"):  # the second has no timing figures
        assert re.search(r'id="L6".*<span class="peak">3<', page(text, f"--target={target}"))


def test_a_register_that_is_filled_by_lanes_is_not_live_before(kernel):
    text = HEADER + "s_nop 0\nv_writelane_b32 v9, s0, 0\nv_readlane_b32 s1, v9, 0\ns_endpgm\n"
    assert [one["vgprs"] for one in kernel(text)["live_registers"]["instructions"]] == [0, 1, 0, 0]


def test_with_no_workgroup_size_it_is_the_best_case(page):
    text = page("top:\ns_cbranch_scc1 top\ns_endpgm\n", "--target=gfx942")
    assert re.search("waves fit on a SIMD <span[^>]*>at best", text)
    assert "with the best size of workgroup" in text
