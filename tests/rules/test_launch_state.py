"""What a kernel finds in its registers and its LDS when it starts."""

import pytest
from builds import HIP, kernel, tool
from snippets import findings


def codes(text, target, **options):
    return [found.code for found in findings(text, target, select="kernel", **options)]


@pytest.mark.parametrize(("last_axis", "expected"), [(0, []), (1, ["kernel/lds-out-of-bounds"])])
def test_v0_has_only_the_ids_that_the_descriptor_asks_for(last_axis, expected):
    fields = f".amdhsa_group_segment_fixed_size 256\n.amdhsa_system_vgpr_workitem_id {last_axis}"
    text = kernel("v_lshlrev_b32 v1, 2, v0\nds_read_b32 v2, v1\ns_endpgm", fields=fields)
    assert codes(text, "gfx942", workgroup_size=(64, 4, 1)) == expected


def test_gfx12_has_the_workgroups_id_in_a_trap_register():
    text = kernel("v_add_f32 v1, s2, v0\ns_endpgm", target="gfx1201")
    assert codes(text, "gfx1100") == []
    (found,) = findings(text, "gfx1201")
    assert (found.code, "ttmp9" in found.message) == ("kernel/unwritten-register", True)
    assert codes(text.replace("s2,", "ttmp9,"), "gfx1201") == []


def test_bits_can_be_merged_into_a_register_that_was_never_set():
    assert codes(kernel("v_bfi_b32 v3, 15, v0, v3\ns_endpgm"), "gfx942") == []
    assert codes(kernel("v_add_u32 v3, v0, v3\ns_endpgm"), "gfx942") != []


DYNAMIC = """
extern __attribute__((shared)) int more[];
__attribute__((global)) void k(int *out) {
  __attribute__((shared)) int fixed[64];
  unsigned id = __builtin_amdgcn_workitem_id_x();
  fixed[id] = id;
  more[id] = id;
  __builtin_amdgcn_s_barrier();
  out[id] = fixed[63 - id] + more[63 - id];
}
"""


def test_a_compiled_kernel_can_have_dynamic_lds_above_its_static_lds(llvm):
    flags = "--offload-arch=gfx942", "--cuda-device-only", "-S", "-o", "-", "-"
    text = tool(*HIP, *flags, stdin=DYNAMIC.encode()).decode()
    assert codes(text, "gfx942", workgroup_size=64) == []


def test_a_hand_written_kernel_has_only_the_lds_that_it_declares():
    body = "v_lshlrev_b32 v1, 2, v0\nds_write_b32 v1, v0 offset:256\ns_endpgm"
    text = kernel(body, fields=".amdhsa_group_segment_fixed_size 256")
    assert codes(text, "gfx942", workgroup_size=64) == ["kernel/lds-out-of-bounds"]


def test_the_advice_names_the_register_that_is_unknown():
    text = """
        s_load_dwordx2 s[8:9], s[0:1], 0
        s_waitcnt lgkmcnt(0)
        s_lshl_b32 s4, s9, 2
        v_mul_lo_u32 v1, v0, s4
        ds_write_b32 v1, v0
    """
    (found,) = findings(text, workgroup_size=64)
    assert "`; asmlint: assume s9=128`" in found.message
    assert findings(f"; asmlint: assume s9=1\n{text}", workgroup_size=64) == []


def test_no_comment_is_advised_for_an_address_that_is_loaded():
    text = "global_load_dword v1, v0, s[0:1]\ns_waitcnt vmcnt(0)\nds_write_b32 v1, v0\n"
    (found,) = findings(text, workgroup_size=64)
    assert (found.code, "assume" in found.message) == ("coverage/lds-address", False)
