"""Libraries, objects, archives, wheels and bundles, as the command line is given them."""

import json
import os
import random
import zipfile
from pathlib import Path

import pytest
from builds import FAULTY, READ_LINE, bundle, compressed, hip, tool, wheel
from commands import HAZARD, JSON, save

import asmlint
from asmlint import host

RACE = "barrier/write-then-read"
BOTH = ["gfx1100", "gfx942"]


@pytest.fixture(scope="module")
def folder(llvm, tmp_path_factory):
    return tmp_path_factory.mktemp("built")


@pytest.fixture(scope="module")
def library(folder):
    hip(folder, "swap.o", "-c", "-gline-tables-only")
    return tool("ld.lld-22", "-shared", "swap.o", "-o", "-", folder=folder)


@pytest.fixture(scope="module")
def objects(folder):
    flags = "--cuda-device-only", "--no-gpu-bundle-output"
    return {target: hip(folder, "swap.co", *flags, targets=[target]) for target in BOTH}


def only(result):
    (finding,) = json.loads(result.out)
    return finding


def test_a_missing_barrier_in_a_library_is_one_finding_on_its_line_of_hip(run, library, folder):
    result = run(save("libswap.so", library), JSON)
    found = only(result)
    assert (result.status, found["code"], found["path"]) == (1, RACE, "libswap.so")
    assert (found["source"]["path"], found["source"]["line"]) == (f"{folder}/swap.hip", READ_LINE)
    assert (found["binary"]["kernel"], sorted(found["binary"]["targets"])) == (FAULTY, BOTH)
    assert found["fix"] is None
    assert "1 file, 4 kernels: 1 error; 8 of 8 LDS accesses checked" in run("libswap.so").err


@pytest.mark.parametrize("form", ["full", "concise", "sarif", "github", "gitlab"])
def test_every_format_names_the_line_the_kernel_and_the_targets(run, library, form):
    out = run(save("libswap.so", library), f"--output-format={form}").out
    assert all(word in out for word in ("swap.hip", str(READ_LINE), "swap<float", *BOTH))
    assert ("T other = tile[id * 3 % 128];" in out) == (form == "full")


def test_the_lines_of_findings_are_those_of_expand(run, library):
    found = only(run(save("libswap.so", library), JSON))
    lines = run("expand", "libswap.so").out.splitlines()
    assert lines[found["line"] - 1].split()[0] in ("ds_load_b32", "ds_read_b32")


PACKINGS = {
    "plain.hipfb": bundle,
    **{
        f"v{version}-{method}.hipfb": lambda code, how=(version, method): compressed(
            bundle(code), *how
        )
        for version in (1, 2, 3)
        for method in (0, 1)
    },
    "swap-1.0-py3-none-any.whl": lambda code: wheel({"a/b.hipfb": bundle(code), "a/c.py": ""}),
}


@pytest.mark.parametrize("name", PACKINGS)
def test_every_packing_gives_the_same(run, objects, name):
    found = only(run(save(name, PACKINGS[name](objects)), JSON))
    assert (found["code"], found["binary"]["targets"]) == (RACE, BOTH)


@pytest.mark.parametrize(
    "flags",
    [
        ["-c"],
        ["-c", "--offload-compress"],
        ["-c", "--offload-new-driver"],
        ["--cuda-device-only"],
        ["--cuda-device-only", "--offload-compress"],
    ],
)
def test_what_clang_builds_is_read(run, folder, flags):
    found = only(run(save("swap.o", hip(folder, "other.o", *flags)), JSON))
    assert (found["code"], sorted(found["binary"]["targets"])) == (RACE, BOTH)


def test_each_part_of_a_text_bundle_has_its_own_target(run, folder):
    save("swap.s", hip(folder, "swap.s", "-S"))
    assert run("swap.s", JSON).codes == [RACE, RACE]
    assert "ds_load_b32" in only(run("swap.s", "--target=gfx1100", JSON))["message"]
    assert run("schedule", "swap.s").status == 1


def test_an_archive_names_its_member(run, library, folder):
    tool("llvm-ar-22", "rcs", "libswap.a", "swap.o", folder=folder)
    assert only(run(str(folder / "libswap.a"), JSON))["binary"]["member"] == "swap.o"


def test_all_the_bundles_of_a_section_are_read(run, library, folder):
    flags = "-shared", "--allow-multiple-definition"
    hip(folder, "second.o", "-c", "--offload-compress", targets=["gfx90a"])
    twice = tool("ld.lld-22", *flags, "swap.o", "second.o", "-o", "-", folder=folder)
    found = json.loads(run(save("lib.so", twice), JSON).out)
    assert [sorted(one["binary"]["targets"]) for one in found] == [BOTH, ["gfx90a"]]


def test_a_code_object_that_a_program_holds_as_data_is_found(run, objects):
    save("k.co", objects["gfx942"])
    tool("llvm-mc-22", "-filetype=obj", "-o", "host.o", stdin=b'.data\n.byte 1\n.incbin "k.co"\n')
    assert run("host.o", JSON).codes == [RACE]


def test_bitcode_is_said_to_be_unchecked(run, folder):
    result = run(save("swap.o", hip(folder, "rdc.o", "-c", "-fgpu-rdc")), JSON)
    assert result.status == 1
    assert all("bitcode" in one["message"] for one in json.loads(result.out))


def test_targets_and_kernels_can_be_picked(run, library):
    save("lib.so", library)
    assert only(run("lib.so", "--target=gfx942", JSON))["binary"]["targets"] == ["gfx942"]
    assert run("lib.so", "--kernel=swap<float*", JSON).codes == [RACE]
    clean = run("lib.so", "--kernel=swap<int*")
    assert (clean.status, clean.out) == (0, "")
    assert "2 kernels: no findings" in clean.err


@pytest.mark.parametrize("flag", ["--target=gfx950", "--kernel=gemm"])
def test_picking_nothing_does_not_look_clean(run, library, flag):
    result = run(save("lib.so", library), flag, JSON)
    assert (result.status, result.codes) == (1, ["coverage/no-code"])


def test_the_output_does_not_depend_on_the_number_of_processes(run, library):
    save("lib.so", library)
    assert run("lib.so", "--jobs=1").out == run("lib.so", "--jobs=2").out != ""


def test_a_baseline_holds_for_each_target_and_after_a_rebuild(run, library, folder):
    run(save("lib.so", library), "--write-baseline", "known.json")
    assert run("lib.so", "--baseline=known.json", "--target=gfx942").status == 0
    save("lib.so", hip(folder, "rebuilt.o", "-c", "--offload-compress"))
    assert run("lib.so", "--baseline=known.json").status == 0


def test_a_built_file_is_never_edited(run, library):
    assert run(save("lib.so", library), "--fix", "--unsafe-fixes").status == 1
    refusal = run("schedule", "lib.so", "--in-place")
    assert (refusal.status, "built file" in refusal.err) == (1, True)
    assert Path("lib.so").read_bytes() == library


def test_the_report_names_kernels_as_their_author_does(run, library):
    save("lib.so", library)
    out = run("report", "lib.so").out
    assert FAULTY in out and "gfx1100" in out
    assert "swap&lt;float, false&gt;" in run("report", "lib.so", "--output-format=html").out


def test_the_python_api_reads_a_library(library):
    assert [finding.code for finding in asmlint.check(host.decode(library))] == [RACE]


def test_a_wheel_that_unpacks_to_too_much_is_refused(run, objects):
    save("big.whl", wheel({"k.co": objects["gfx942"] + bytes(4 << 20)}))
    assert run("big.whl", JSON).codes == [RACE]
    result = run("big.whl", "--max-unpacked=1M", JSON)
    assert (result.status, "--max-unpacked" in only(result)["message"]) == (1, True)


def test_damage_to_one_member_leaves_the_others_checked(run, objects):
    save("a.whl", wheel({"cut.co": objects["gfx942"][:900], "whole.co": objects["gfx942"]}))
    found = json.loads(run("a.whl", JSON).out)
    assert [(one["binary"]["member"], one["code"]) for one in found] == [
        ("cut.co", "syntax/not-text"),
        ("whole.co", RACE),
    ]


def test_a_corrupt_bzip2_member_is_damage_and_no_fault_of_the_disk(run, objects):
    with zipfile.ZipFile("a.whl", "w", zipfile.ZIP_BZIP2) as archive:
        archive.writestr("bad.co", objects["gfx942"])
        archive.writestr("whole.co", objects["gfx942"])
    save("a.whl", Path("a.whl").read_bytes().replace(b"BZh", b"BZ?", 1))
    assert run("a.whl", JSON).codes == ["syntax/not-text", RACE]


def test_a_code_object_in_an_archive_that_has_lost_its_magic_is_not_passed_over(run, objects):
    names = save("bad.co", b"?" + objects["gfx942"][1:]), save("whole.co", objects["gfx942"])
    tool("llvm-ar-22", "rcS", "a.a", *names)
    assert run("a.a", JSON).codes == ["coverage/other-language", RACE]


def test_no_damage_makes_asmlint_fail(run, objects):
    chance, whole = random.Random(1), bundle({"gfx942": objects["gfx942"]})
    for number in range(40):
        data = bytearray(whole)
        for _ in range(12):
            data[chance.randrange(24, len(data))] = chance.choice((0, 1, 0x7F, 0xFF))
        save(f"damaged/{number}.hipfb", bytes(data))
    result = run("damaged", "--jobs=1")
    assert result.status == 1, result.err


@pytest.mark.parametrize("command", ["check", "report", "expand", "schedule"])
@pytest.mark.parametrize(("name", "way"), [("k.hip", "build it"), ("k.py", ".triton/cache")])
def test_source_code_is_said_to_need_compiling(run, command, name, way):
    result = run(command, save(name, "int main() {}\n"))
    assert result.status != 0
    assert way in result.out + result.err


def test_a_named_library_without_device_code_fails_and_one_in_a_folder_is_counted(run, llvm):
    save("tree/k.s", "; asmlint: target=gfx942\ns_endpgm\n")
    tool("llvm-mc-22", "-filetype=obj", "-o", "tree/host.o", stdin=b"nop\n")
    assert run("tree/host.o").status == 1
    result = run("tree")
    assert (result.status, "1 built file without AMDGPU code" in result.err) == (0, True)


def test_a_folder_is_searched_through_links_and_says_what_it_left_out(run, library):
    save("elsewhere/libswap.so.1.2", library)
    save("tree/.gitignore", "build/\n")
    save("tree/build/lib.so", library)
    os.symlink("../elsewhere", "tree/linked")
    os.symlink(".", "tree/loop")
    assert only(run("tree", JSON))["path"] == "tree/linked/libswap.so.1.2"
    assert "left out as hidden or ignored by git: tree/build" in run("tree").err


def test_a_kernel_in_a_triton_cache_is_checked_once(run, objects):
    save("cache/AB12/k.amdgcn", HAZARD)
    save("cache/AB12/k.hsaco", objects["gfx942"])
    save("cache/CD34/only.hsaco", objects["gfx942"])
    save("cache/AB12/k.llir", "")
    result = run("cache", JSON)
    assert [one["path"] for one in json.loads(result.out)] == [
        "cache/AB12/k.amdgcn",
        "cache/CD34/only.hsaco",
    ]
