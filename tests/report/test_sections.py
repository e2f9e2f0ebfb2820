"""What a report says of buffers, cures and functions, and how its page shows long lists."""

import re
from importlib.resources import files

import pytest
from commands import HEADER, save

from asmlint.binaries.checking import moved_down

ROW = HEADER + "v_lshlrev_b32 v1, 2, v0\nds_write_b32 v1, v0\n"
COLUMN = HEADER + "v_lshlrev_b32 v1, 7, v0\n"
READ = ".macro read at\nds_read_b32 v2, v1 offset:\\at\n.endm\n"
WRITE = "ds_write_b32 v1, v0\n"
SPIN = "spin:\ns_sub_u32 s4, s4, 1\ns_cbranch_scc0 spin\ns_setpc_b64 s[30:31]\n"


def descriptor(size):
    fields = f".amdhsa_group_segment_fixed_size {size}\n.amdhsa_next_free_vgpr 8\n"
    return f"s_endpgm\n.amdhsa_kernel k\n{fields}.end_amdhsa_kernel\n"


def padding(kernel):
    return next(one for one in kernel["buffers"][0]["advice"] if one["data"]["kind"] == "padding")


@pytest.mark.parametrize(
    ("access", "verdict"),
    [
        ("ds_read_b32 v2, v1\n", "no conflict; load"),
        ("ds_read_b64 v[2:3], v1\n", "conflicts unknown in 1 access, and none in the rest"),
        ("ds_add_u32 v1, v0\n", "conflicts unknown in 1 access, and none in the rest"),
        ("ds_read_b32 v2, v9\n", "no conflict seen; 1 access at unknown addresses may reach it"),
    ],
)
def test_no_conflict_is_said_only_if_every_access_was_priced(printed, page, access, verdict):
    assert verdict in printed(ROW + access)
    assert verdict in page(ROW + access)


def test_an_access_that_is_priced_on_some_trips_only(kernel, page):
    text = HEADER + "v_lshlrev_b32 v1, 3, v0\ntop:\nds_read_b64 v[2:3], v1\n"
    text += "v_xor_b32 v1, 4, v1\ns_cbranch_scc1 top\n"
    [access] = kernel(text)["accesses"]
    assert (access["ways"], access["unpriced"]) == (1, "the address is misaligned")
    assert "no conflict where it was priced" in page(text)
    assert 'href="#k0-map0-partly"' in page(text) and 'id="k0-map0-partly"' in page(text)


def test_colliding_lanes_are_named_without_a_mouse(page, printed):
    text = HEADER + "v_lshlrev_b32 v1, 3, v0\nds_read_b32 v2, v1\n"
    visible = re.sub(r"<title>.*?</title>", "", page(text))
    assert "<li>lanes 0, 16 on bank 0 (2-way)</li>" in visible
    assert "<li>lanes 47, 63 on bank 30 (2-way)</li>" in visible
    assert "Line 3 has lanes 0, 16 on bank 0 (2-way)" in printed(text)


def test_a_cure_names_an_included_macro_and_its_calls(kernel):
    save("read.inc", READ)
    cure = padding(kernel(f'{COLUMN}.include "read.inc"\n{WRITE}read 128\nread 256\n'))
    assert "Change the immediates of line 2 of read.inc" in cure["description"]
    assert cure["new_offsets"] == [
        "`offset:128` becomes `offset:132` at line 2 of read.inc, called from line 5",
        "`offset:256` becomes `offset:264` at line 2 of read.inc, called from line 6",
    ]
    assert cure["data"]["changes"] == {"new_offset": [5, 6]}
    first = cure["data"]["offsets"][0]
    assert (first["line"], first["path"], first["own_line"]) == (5, "read.inc", 2)


def test_a_report_lists_every_new_immediate(kernel, printed, page):
    text = COLUMN + READ + WRITE + "".join(f"read {128 * n}\n" for n in range(1, 10))
    assert "`asmlint report` lists the other 6" in padding(kernel(text))["description"]
    for said in (printed(text), page(text)):
        assert all(f"offset:{132 * n}" in said for n in range(1, 10))
        assert "and so on" not in said


@pytest.mark.parametrize(
    ("ending", "advice", "size"),
    [
        (descriptor(8192), "`.amdhsa_group_segment_fixed_size` (line 7) from 8192 to 8448.", 8448),
        (descriptor(12800), "lowers the waves on a SIMD from 2 to 1", 13056),
        (descriptor(0), "The launch must give it 8324 bytes of dynamic LDS", None),
        ("", "must be given 8324 bytes", None),
    ],
)
def test_a_padding_says_how_to_allocate_it(kernel, ending, advice, size):
    cure = padding(
        kernel(f"{HEADER}k:\n{COLUMN.removeprefix(HEADER)}{WRITE}{ending}", "--workgroup-size=64")
    )
    assert advice in cure["description"]
    assert cure["data"]["group_segment_fixed_size"] == size


def test_a_cure_is_moved_down_whole_in_a_built_file():
    cure = {"text": "lines 3-5, 9 and 2 more; line 4, 16 bytes", "changes": {"split": [3]}}
    moved = {"text": "lines 13-15, 19 and 2 more; line 14, 16 bytes", "changes": {"split": [13]}}
    assert moved_down(cure, 10) == moved


def test_a_list_that_is_cut_says_so(page):
    text = HEADER + "".join(
        f"b{n}:\ns_nop 1\nglobal_store_dword v0, v0, s[0:1]\n" for n in range(260)
    )
    counts = re.findall(r"(\d+) of the other (\d+); the JSON has them all", page(text))
    assert [int(other) - int(shown) for shown, other in counts[1:]] == [60, 60]
    assert len(counts) == 3


def test_a_function_is_titled_by_its_own_demangled_name(llvm, report, printed, page):
    text = HEADER + "".join(
        f".type {name},@function\n{name}:\n.Lfunc_begin{n}:\ns_setpc_b64 s[30:31]\n.Lfunc_end{n}:\n"
        for n, name in enumerate(("_Z5firsti", "_ZN2ns6secondEf"))
    )
    titles = [(one["name"], one["demangled"], one["kind"]) for one in report(text)["kernels"]]
    assert titles == [
        ("_Z5firsti", "first(int)", "function"),
        ("_ZN2ns6secondEf", "ns::second(float)", "function"),
    ]
    assert "ns::second(float), a function" in printed(text)
    assert "_Z" not in page(text).partition('id="listing"')[0]


def test_a_loop_that_is_called_twice_is_listed_once(kernel, printed):
    text = HEADER + "k:\n" + "s_call_b64 s[30:31], spin\n" * 2 + "s_endpgm\n" + SPIN
    assert [(one["function"], one["hot"]) for one in kernel(text)["loops"]] == [("spin", True)]
    assert "The hot loop (line 7, in spin)" in printed(text)


def test_code_that_no_kernel_reaches_does_not_repeat_its_loops(report):
    text = HEADER + "k:\ns_branch top\nlost:\ns_mov_b32 s0, 0\ntop:\ns_cbranch_scc1 top\ns_endpgm\n"
    found = [
        (one["kind"], len(one["loops"]), len(one["blocks"])) for one in report(text)["kernels"]
    ]
    assert found == [("kernel", 1, 3), ("unreached", 0, 1)]


def test_each_colour_is_defined_once():
    style = (files("asmlint.report") / "templates" / "report.css").read_text()
    names = [name for name in re.findall(r"--(\w+):", style) if name not in ("light", "dark")]
    assert len(names) == len(set(names))
