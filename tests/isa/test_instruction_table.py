"""The committed instruction table, as seen through its loader."""

import re
import subprocess

import pytest

from asmlint.isa.instructions import forms, mnemonics, subtargets, subtargets_with


def roles(form):
    return " ".join(f"{slot.name}:{'r' * slot.reads}{'w' * slot.writes}" for slot in form.slots)


def plain(subtarget, mnemonic):
    """The first form that needs no modifier."""
    return next(form for form in forms(subtarget, mnemonic) if not form.requires)


def requiring(subtarget, mnemonic, modifier):
    return next(form for form in forms(subtarget, mnemonic) if modifier in form.requires)


@pytest.mark.parametrize(
    ("subtarget", "mnemonic", "expected"),
    [
        ("gfx942", "v_add_co_u32", "vdst:w sdst:w src0:r src1:r"),
        ("gfx942", "v_addc_co_u32", "vdst:w sdst:w src0:r src1:r src2:r"),
        ("gfx942", "v_div_scale_f64", "vdst:w sdst:w src0:r src1:r src2:r"),
        ("gfx942", "v_fmac_f32", "vdst:rw src0:r src1:r"),
        ("gfx942", "v_pk_fmac_f16", "vdst:rw src0:r src1:r"),
        ("gfx942", "v_dot2c_f32_f16", "vdst:rw src0:r src1:r"),
        ("gfx942", "v_writelane_b32", "vdst:rw src0:r src1:r"),
        ("gfx942", "v_swap_b32", "vdst:rw src0:rw"),
        ("gfx950", "v_permlane32_swap_b32", "vdst:rw src0:rw"),
        ("gfx942", "v_smfmac_f32_16x16x32_f16", "vdst:rw src0:r src1:r idx:r"),
        ("gfx942", "v_fmamk_f32", "vdst:w src0:r imm: src1:r"),
        ("gfx942", "s_addk_i32", "sdst:rw simm16:"),
        ("gfx942", "s_cmpk_eq_u32", "sdst:r simm16:"),
        ("gfx942", "s_cmov_b32", "sdst:rw src0:r"),
        ("gfx942", "s_bitset1_b64", "sdst:rw src0:r"),
        ("gfx942", "s_movreld_b32", "sdst:w src0:r"),
        ("gfx942", "s_setpc_b64", "src0:r"),
        ("gfx942", "ds_write2_b32", "addr:r data0:r data1:r"),
        ("gfx942", "ds_bpermute_b32", "vdst:w addr:r data0:r"),
        ("gfx942", "flat_store_dword", "vaddr:r vdata:r"),
        ("gfx942", "buffer_store_dword", "vdata:r vaddr: srsrc:r soffset:r"),
        ("gfx1030", "v_cmpx_eq_u32", "src0:r src1:r"),
        ("gfx1100", "v_dual_fmac_f32", "vdst:rw src0:r src1:r"),
        ("gfx900", "v_interp_p2_f32_e64", "vdst:rw src0:r attr:"),
        ("gfx1100", "v_interp_p2_f32", "vdst:w src0:r src1:r src2:r"),
        ("gfx1100", "exp", "tgt: src0:r src1:r src2:r src3:r"),
        ("gfx1200", "v_swmmac_f32_16x16x32_f16", "vdst:rw src0:r src1:r src2:r"),
    ],
)
def test_operand_roles(subtarget, mnemonic, expected):
    assert roles(plain(subtarget, mnemonic)) == expected


@pytest.mark.parametrize(
    ("subtarget", "mnemonic"),
    [
        ("gfx942", "ds_read_u16_d16_hi"),
        ("gfx942", "global_load_short_d16"),
        ("gfx942", "v_fma_mixhi_f16"),
        ("gfx942", "v_cvt_pk_fp8_f32"),
        ("gfx942", "v_cvt_sr_fp8_f32"),
        ("gfx950", "v_cvt_scalef32_sr_pk_fp4_f32"),
    ],
)
def test_a_partial_write_is_not_a_read(subtarget, mnemonic):
    form = plain(subtarget, mnemonic)
    assert roles(form).startswith("vdst:w ")
    assert "keeps_dst" in form.traits


@pytest.mark.parametrize(
    ("subtarget", "mnemonic", "modifier"),
    [
        ("gfx90a", "buffer_atomic_add", "glc"),
        ("gfx942", "buffer_atomic_add", "sc0"),
        ("gfx1200", "buffer_atomic_add_u32", "th"),
        ("gfx1030", "image_atomic_add", "glc"),
    ],
)
def test_an_atomic_writes_its_data_only_when_it_returns(subtarget, mnemonic, modifier):
    assert roles(requiring(subtarget, mnemonic, modifier)).startswith("vdata:rw ")
    assert roles(plain(subtarget, mnemonic)).startswith("vdata:r ")


def test_lds_dma():
    buffer = requiring("gfx942", "buffer_load_dword", "lds")
    for form in (buffer, plain("gfx942", "global_load_lds_dword")):
        assert {"lds_dma", "vm_cnt"} <= form.traits
        assert not form.traits & {"valu", "flat", "lgkm_cnt"}
        assert "m0" in form.implicit_reads
        assert not any(slot.writes for slot in form.slots)


@pytest.mark.parametrize(
    ("subtarget", "mnemonic", "reads", "writes"),
    [
        ("gfx942", "v_cmpx_eq_u32", "exec", "exec"),
        ("gfx942", "v_cmp_class_f32_sdwa", "exec", ""),
        ("gfx942", "v_div_fmas_f32", "exec mode vcc", ""),
        ("gfx942", "v_readlane_b32", "", ""),
        ("gfx942", "s_and_saveexec_b64", "exec", "exec scc"),
        ("gfx942", "s_cbranch_vccz", "vcc", ""),
        ("gfx942", "ds_read_b32", "exec", ""),
        ("gfx942", "ds_read_addtid_b32", "exec m0", ""),
        ("gfx1100", "ds_load_b32", "exec", ""),
        ("gfx1100", "v_dual_cndmask_b32", "exec vcc", ""),
    ],
)
def test_implicit_registers(subtarget, mnemonic, reads, writes):
    form = plain(subtarget, mnemonic)
    assert (" ".join(form.implicit_reads), " ".join(form.implicit_writes)) == (reads, writes)


def test_cmpx_leaves_vcc_alone_from_gfx10_on():
    assert {form.implicit_writes for form in forms("gfx1100", "v_cmpx_eq_f32")} == {("exec",)}


def test_vcc_is_implicit_where_it_is_left_out():
    written, omitted = forms("gfx942", "v_cndmask_b32_e32")
    assert written.slots[3].accepts == {"vcc"}
    assert "vcc" not in written.implicit_reads
    assert len(omitted.slots) == 3
    assert "vcc" in omitted.implicit_reads


@pytest.mark.parametrize(
    ("mnemonic", "expected"),
    [
        ("s_branch", {"branch"}),
        ("s_cbranch_execz", {"branch", "conditional"}),
        ("s_setpc_b64", {"indirect"}),
        ("s_swappc_b64", {"call"}),
        ("s_call_b64", {"call"}),
        ("s_endpgm", {"end"}),
    ],
)
def test_control_flow(mnemonic, expected):
    assert plain("gfx942", mnemonic).traits == expected | {"salu"}


def test_forms_come_in_the_order_to_try():
    found = [(form.encoding, form.size) for form in forms("gfx942", "v_add_f32")]
    assert found == [("dpp", 8), ("e32", 4), ("e64", 8), ("sdwa", 8)]


def test_a_suffix_narrows_the_choice():
    assert [form.encoding for form in forms("gfx942", "v_add_f32_e64")] == ["e64"]
    assert [form.size for form in forms("gfx1100", "v_add_f32_e64_dpp")] == [12, 12]
    assert forms("gfx942", "v_fma_f32_e32") == ()


def test_vop3_takes_a_literal_from_gfx10_on():
    assert plain("gfx942", "v_fma_f32").slots[1].accepts == {"v", "s", "inline"}
    assert plain("gfx1030", "v_fma_f32").slots[1].accepts == {"v", "s", "inline", "literal"}


def test_memory_takes_agprs_from_gfx90a_on():
    assert plain("gfx908", "global_load_dword").slots[0].accepts == {"v"}
    assert plain("gfx90a", "global_load_dword").slots[0].accepts == {"v", "a"}


def test_widths_and_value_types():
    mask, source, _ = plain("gfx1100", "v_cmp_lt_f64_e64").slots
    assert (mask.widths, source.widths, source.bits) == ((), (2,), 64)
    assert plain("gfx942", "v_pk_add_f16").slots[1].bits == 16
    assert 1 in forms("gfx942", "ds_gws_init")[0].slots[0].widths
    wmma = forms("gfx1100", "v_wmma_f32_16x16x16_f16")
    assert {form.slots[0].widths for form in wmma} == {(4,), (8,)}


def test_source_modifiers_need_a_long_encoding():
    assert not plain("gfx942", "v_add_f32_e32").slots[1].source_modifiers
    assert plain("gfx942", "v_add_f32_e64").slots[1].source_modifiers == {"neg", "abs"}


def test_modifiers_follow_the_processor():
    assert plain("gfx908", "global_load_dword").modifiers == {"offset", "glc", "slc"}
    assert plain("gfx942", "global_load_dword").modifiers == {"offset", "sc0", "sc1", "nt"}
    assert forms("gfx942", "v_mov_b64_dpp")[0].requires == {"row_newbcast"}


def test_optional_operands():
    assert plain("gfx942", "s_endpgm").slots[0].optional
    assert not any(slot.optional for slot in plain("gfx942", "v_cmp_eq_f64").slots)


def test_aliases_give_the_canonical_opcode():
    assert plain("gfx942", "v_mfma_f32_4x4x1f32").opcode == "v_mfma_f32_4x4x1_16b_f32"
    assert plain("gfx908", "v_accvgpr_read").opcode == "v_accvgpr_read_b32"
    assert plain("gfx1100", "s_load_dword").opcode == "s_load_b32"


def expected_passes(subtarget, form):
    size = int(re.search(r"_(\d+)x", form.opcode)[1])
    if "dgemm" in form.traits:
        return 4 if size == 4 else 16 if subtarget == "gfx950" else 8
    if subtarget in ("gfx908", "gfx90a"):
        slow = True
    elif form.opcode.endswith("f8f6f4"):
        slow = (8,) in (form.slots[1].widths, form.slots[2].widths)
    else:
        slow = "sgemm" in form.traits or re.search(r"_\d+b_", form.opcode)
    return size // 2 if slow else size // 4


@pytest.mark.parametrize("subtarget", ["gfx908", "gfx90a", "gfx942", "gfx950", "gfx9-4-generic"])
def test_class_and_passes_of_every_matrix_instruction(subtarget):
    for mnemonic in mnemonics(subtarget):
        for form in forms(subtarget, mnemonic):
            if not re.match(r"v_s?mfmac?_(?!ld_)", mnemonic):
                assert "mfma" not in form.traits
                assert form.passes == 0
                continue
            sgemm = subtarget not in ("gfx908", "gfx90a") and form.opcode.endswith("_f32")
            kind = "dgemm" if "f64" in mnemonic else "sgemm" if sgemm else "xdl"
            assert form.traits & {"mfma", "dgemm", "sgemm", "xdl"} == {"mfma", kind}, mnemonic
            assert form.passes == expected_passes(subtarget, form), mnemonic


def test_processors():
    assert {"gfx900", "gfx90a", "gfx1251", "gfx11-generic"} <= set(subtargets())
    assert subtargets_with("v_mfma_scale_f32_16x16x128_f8f6f4") == ["gfx950"]
    assert subtargets_with("s_nop") == subtargets()


@pytest.mark.parametrize("mnemonic", ["", "v_add", "zzz", "_e32", "%processor", "v_add_f32\tA"])
def test_unknown_mnemonics(mnemonic):
    assert forms("gfx942", mnemonic) == ()
    assert subtargets_with(mnemonic) == []


def test_every_listed_mnemonic_can_be_looked_up():
    assert all(forms("gfx1100", mnemonic) for mnemonic in mnemonics("gfx1100"))


def test_unknown_processor():
    assert forms("gfx803", "s_nop") == ()
    assert mnemonics("gfx803") == []


@pytest.mark.parametrize("subtarget", ["gfx908", "gfx950", "gfx1030", "gfx1100", "gfx1250"])
def test_llvm_knows_the_same_mnemonics(llvm, subtarget):
    """Offer every processor's mnemonics, bare: a known one can fail only for its operands."""
    everything = {name for other in subtargets() for name in mnemonics(other)}
    # Some dual operations are mnemonics only after `::`.
    names = sorted(name for name in everything if not name.startswith("v_dual_"))
    command = ["llvm-mc-22", "-triple=amdgcn-amd-amdhsa", f"-mcpu={subtarget}"]
    if subtarget == "gfx1250":
        command.append("-mattr=+real-true16")
    source = "".join(f"{name}\n" for name in names)
    errors = subprocess.run(command, input=source, capture_output=True, text=True, check=False)
    unknown = r"^<stdin>:(\d+):\d+: error: (?:invalid instruction|instruction not supported)"
    refused = {names[int(line) - 1] for line in re.findall(unknown, errors.stderr, re.M)}
    assert {name for name in names if forms(subtarget, name)} == set(names) - refused
