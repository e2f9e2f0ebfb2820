"""The seeds of each reader, and how a case is made of them."""

import io
import json
import subprocess
import zipfile
import zlib
from collections.abc import Callable, Sequence
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from random import Random
from typing import NamedTuple

import numpy as np

import asmlint
from asmlint import binaries
from asmlint.host import decode, encode
from asmlint.output import baseline
from asmlint.output.formats import FORMATS

from . import mutations

_EXAMPLES = Path(__file__).parents[2] / "examples"
_RUN = ["run", "--grid=1", "--arg=zeros:i32:64", "--workgroup-size=64", "--max-steps=2000"]
_ALONE = "--cuda-device-only --no-gpu-bundle-output"
_HIP = """\
struct dim3 { unsigned x, y, z; };
extern "C" int hipLaunchKernel(const void *, dim3, dim3, void **, unsigned long, void *);
__attribute__((device)) int table[4] = {1, 2, 3, 4};
__attribute__((device, noinline)) int pick(int n) { return table[n & 3]; }
__attribute__((global)) void k(int *data) {
  int n = data[0];
#ifdef __gfx942__  // the one fault, which code for other targets must not hide
  asm volatile("global_load_dword %0, %1, off" : "=v"(n) : "v"(data));
#endif
  data[1] = n * 3;
  data[2] = pick(n);
}
"""
_KERNEL = """\
; asmlint: target=gfx942 workgroup-size=64
.include "seed.inc"
k:
  s_load_dwordx2 s[4:5], s[0:1], 0
  v_lshlrev_b32 v1, 2, v0
  s_waitcnt lgkmcnt(0)
  global_store_dword v1, v0, s[4:5]
  s_endpgm
.amdhsa_kernel k
  .amdhsa_next_free_vgpr 8
  .amdhsa_next_free_sgpr 8
  .amdhsa_accum_offset 8
  .amdhsa_user_sgpr_kernarg_segment_ptr 1
.end_amdhsa_kernel
"""
_FOR_THE_PREPROCESSOR = '#define ONE(x) 1\n#if ONE(2)\n#line 7\n#include "seed.inc"\n#endif\n'
_FAULTY = _KERNEL.replace("  s_waitcnt lgkmcnt(0)\n", "")
_INCLUDED = {"seed.inc": b".set INCLUDED, 1\n"}
_LAUNCH = {
    "grid": [2, 1],
    "workgroup-size": [64],
    "kernel": "k",
    "packed": True,
    "tolerance": 0.5,
    "dynamic-lds": 0,
    "seed": 1,
    "max-steps": 100,
    "expect": {"0": "a.npy"},
    "workgroups": [[0, 0], 1],
    "args": ["a.npy", "random:f16:4x4:2", "zeros:u8:4", "sparse:1k", "i32:1", "pad:4"],
}
_CONFIG = {
    "target": "gfx942",
    "workgroup-size": [64],
    "workgroup-sizes": {"k*": 64},
    "wave-size": 64,
    "include-paths": ["."],
    "defines": [{"A": 1, "B": "A+1"}],
    "select": ["all"],
    "ignore": "perf",
    "memory-latency": 100,
    "severity": {"lds": "hint"},
    "fail-on": "hint",
    "exclude": ["old/"],
    "extend": "base.toml",
    "overrides": [{"paths": ["*.s"], "defines": {"A": 2}, "pedantic": True}],
}


class Case(NamedTuple):
    """Some files, and a command to run in their folder."""

    files: dict[str, bytes]
    command: Sequence[str]
    must_not_pass: bool = False
    # Changes the cache's entry after a first run. A second must then print the same.
    spoil: Callable[[bytes], bytes] | None = None


class Cases:
    """Makes cases. Seeds are built in `folder`, and `extra` are more texts or built files."""

    def __init__(self, folder: Path, extra: Sequence[Path]) -> None:
        self._folder, self._extra = folder, [path.read_bytes() for path in extra]
        (folder / "k.hip").write_text(_HIP, encoding="utf-8")

    def _tool(self, command: str, product: str = "") -> bytes:
        done = subprocess.run(command.split(), cwd=self._folder, stdout=subprocess.PIPE, check=True)
        return (self._folder / product).read_bytes() if product else done.stdout

    def _hip(self, product: str, flags: str, targets: str = "gfx942") -> bytes:
        common = f"clang-22 -x hip -O2 -nogpulib -nogpuinc -cuid=0 --offload-arch={targets}"
        return self._tool(f"{common} {flags} k.hip -o {product}", product)

    @cached_property
    def _objects(self) -> list[bytes]:
        self._hip("k.s", f"{_ALONE} -S")
        return [
            self._hip("k.co", _ALONE),
            self._hip("lines.co", f"{_ALONE} -gline-tables-only -fdebug-compilation-dir=."),
            self._tool("llvm-mc-22 -triple=amdgcn-amd-amdhsa -mcpu=gfx942 -filetype=obj k.s"),
            *filter(binaries.is_code_object, self._extra),
        ]

    @cached_property
    def _bundles(self) -> list[bytes]:
        assert self._objects  # which also writes the files
        both = "gfx90a,gfx942"
        return [
            self._hip("k.hipfb", "--cuda-device-only", both),
            self._hip("k.hipfb", "--cuda-device-only --offload-compress", both),
            self._hip("host.o", "-c", both),
            self._hip("new.o", "-c -fgpu-rdc --offload-new-driver"),
            self._hip("rdc.o", "-c -fgpu-rdc"),
            self._tool(
                "llvm-offload-binary-22 --image=file=k.co,triple=amdgcn-amd-amdhsa,arch=gfx942 -o -"
            ),
            *filter(binaries.is_built, self._extra),
        ]

    @cached_property
    def _containers(self) -> list[bytes]:
        clean = self._hip("clean.co", _ALONE, "gfx90a")
        members = {"a/clean.co": clean, "a/k.hipfb": self._bundles[1]}
        (self._folder / "a_name_of_more_than_16.co").write_bytes(self._objects[0])
        archives = [
            self._tool(f"llvm-ar-22 rc --format={form} {form}.a {names}", f"{form}.a")
            for form in ("gnu", "bsd")
            for names in ["clean.co a_name_of_more_than_16.co"]
        ]
        methods = zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA
        wheels = [_zipped(members, method) for method in methods]
        return [*archives, *wheels, _zipped({"k.a": archives[0], "k.whl": wheels[1]}, methods[0])]

    @cached_property
    def _texts(self) -> list[str]:
        assert self._objects  # which also writes the files
        return [
            *[Path(__file__).with_name("seed.s").read_text(encoding="utf-8")] * 12,
            *[_KERNEL] * 2,
            *(path.read_text(encoding="utf-8") for path in sorted(_EXAMPLES.glob("*.s"))),
            (self._folder / "k.s").read_text(encoding="utf-8"),
            decode(self._tool("llvm-objdump-22 -Drt k.co")),
            *(decode(data) for data in self._extra if not binaries.is_built(data)),
        ]

    def text(self, random: Random) -> Case:
        """Assembly or a listing, and at times a file that it includes."""
        name, head = random.choice((*[("a.s", "")] * 15, ("a.S", _FOR_THE_PREPROCESSOR)))
        text = mutations.text(random, head + random.choice(self._texts), self._texts)
        files = {name: encode(text), **_INCLUDED}
        if not random.randrange(10):
            files["seed.inc"] = encode(mutations.text(random, "", self._texts))
        others = ["expand"], ["expand"], ["report"], ["--diff"], _RUN
        return Case(files, [*random.choice((*others, *[_check(random)] * 6)), name])

    def objects(self, random: Random) -> Case:
        """A code object."""
        data = mutations.octets(random, random.choice(self._objects))
        others = ["expand"], ["report"], _RUN
        return Case({"a.co": data}, [*random.choice((*others, *[_check(random)] * 6)), "a.co"])

    def _built(self, random: Random, seed: bytes) -> Case:
        """Damage to what is around the faulty code object must not make the file pass."""
        data, faulty = mutations.octets(random, seed), self._objects[0]
        is_own = seed not in self._extra and (faulty in seed or seed.startswith(binaries.ZIP))
        is_intact = faulty in data or faulty not in seed
        return Case({"a.so": data}, ["-j1", "a.so"], must_not_pass=is_own and is_intact)

    def bundles(self, random: Random) -> Case:
        """A bundle or an offload binary, alone or in a host's object."""
        return self._built(random, random.choice(self._bundles))

    def containers(self, random: Random) -> Case:
        """An archive or a wheel."""
        return self._built(random, random.choice(self._containers))

    def launches(self, random: Random) -> Case:
        """A launch file, and an array that it names."""
        array = io.BytesIO()
        np.save(array, np.arange(64, dtype=np.uint32))
        files = {"a.s": _KERNEL.encode(), "a.npy": array.getvalue(), **_INCLUDED}
        files["a.launch.toml"] = mutations.toml(_LAUNCH).encode()
        if random.randrange(4):
            files["a.launch.toml"] = _document(random, _LAUNCH, mutations.toml)
        elif random.randrange(2):
            files["a.npy"] = mutations.octets(random, files["a.npy"])
        else:
            head, _, rest = decode(files["a.npy"][10:]).partition("\n")
            data = encode(mutations.text(random, head, ["'O' 'U1' 'V0' 'c8' '>u4' True"]))[:65535]
            files["a.npy"] = (
                b"\x93NUMPY\1\0" + len(data).to_bytes(2, "little") + data + encode(rest)
            )
        return Case(files, ["run", "a.s"])

    def configs(self, random: Random) -> Case:
        """An `asmlint.toml`."""
        files = {"a.s": _FAULTY.encode(), "base.toml": b"", **_INCLUDED}
        return Case(files | {"asmlint.toml": _document(random, _CONFIG, mutations.toml)}, ["."])

    @cached_property
    def _baseline(self) -> object:
        findings = asmlint.check(_FAULTY, read_file=lambda path: "")
        return json.loads(baseline.render({"a.s": baseline.entries_for(_FAULTY, findings)}))

    def baselines(self, random: Random) -> Case:
        """A baseline, to be used or added to."""
        data = _document(random, self._baseline, lambda value: json.dumps(value, indent=1))
        flag = random.choice(("--baseline=b.json", "--write-baseline=b.json"))
        return Case({"a.s": _FAULTY.encode(), "b.json": data, **_INCLUDED}, [flag, "a.s"])

    def cache(self, random: Random) -> Case:
        """An entry of the cache, with changes to its bytes or to what they unpack to."""

        def spoil(entry: bytes) -> bytes:
            if random.randrange(2):
                return mutations.octets(random, entry)
            start = sha256().digest_size
            lines = [json.loads(line) for line in zlib.decompress(entry[start:]).split(b"\n")]
            changed = mutations.value(random, lines)
            text = "\n".join(map(json.dumps, changed if isinstance(changed, list) else [changed]))
            return entry[:start] + zlib.compress(text.encode())

        return Case({"a.s": _FAULTY.encode(), **_INCLUDED}, [*_check(random), "a.s"], spoil=spoil)


READERS = {
    make.__name__: make
    for make in (
        *(Cases.text, Cases.objects, Cases.bundles, Cases.containers),
        *(Cases.launches, Cases.configs, Cases.baselines, Cases.cache),
    )
}


def _check(random: Random) -> list[str]:
    return ["-j1", f"--output-format={random.choice(list(FORMATS))}"]


def _zipped(members: dict[str, bytes], method: int) -> bytes:
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for name, contents in members.items():
            archive.writestr(zipfile.ZipInfo(name), contents, method)
    return data.getvalue()


def _document(random: Random, value: object, write: Callable[[object], str]) -> bytes:
    if random.randrange(5):
        return encode(write(mutations.value(random, value)))
    return encode(mutations.text(random, write(value), ["nan inf 1979-05-27 null [[launch]]"]))
