"""Build libraries, bundles and wheels for the tests, with LLVM 22 and no ROCm."""

import io
import struct
import subprocess
import zipfile
import zlib
from pathlib import Path

import zstandard
from snippets import llvm_mc

HIP = ("clang-22", "-x", "hip", "-O2", "-nogpulib", "-nogpuinc", "-fPIC")

# Each wave reads what another wrote. Only `swap<float, false>` lacks the barrier.
SWAP = """\
#define KERNEL __attribute__((global)) __attribute__((amdgpu_flat_work_group_size(128, 128)))
struct dim3 { unsigned x, y, z; };
extern "C" int hipLaunchKernel(const void *, dim3, dim3, void **, unsigned long, void *);
template <typename T, bool synced> KERNEL void swap(T *data) {
  __attribute__((shared)) T tile[128];
  unsigned id = __builtin_amdgcn_workitem_id_x();
  tile[id] = data[id];
  if (synced) {
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
    __builtin_amdgcn_s_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
  }
  T other = tile[id * 3 % 128];
  data[id] = other;
}
template KERNEL void swap<float, false>(float *);
template KERNEL void swap<int, true>(int *);
"""
READ_LINE = 13
FAULTY = "void swap<float, false>(float*)"


def tool(*command, folder=None, stdin=None):
    done = subprocess.run(command, cwd=folder, input=stdin, capture_output=True, check=False)
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout


def hip(folder, output, *flags, targets=("gfx942", "gfx1100")):
    """Compile SWAP, and return the product's bytes."""
    (folder / "swap.hip").write_text(SWAP)
    arches = (f"--offload-arch={target}" for target in targets)
    tool(*HIP, *arches, *flags, "swap.hip", "-o", output, folder=folder)
    return (folder / output).read_bytes()


def kernel(body, name="k", target="gfx942", fields=""):
    """Return the assembly of one kernel, with its descriptor."""
    accumulators = ".amdhsa_accum_offset 32" * (target in ("gfx90a", "gfx942", "gfx950"))
    return f"""
        .text
        .globl {name}
        .p2align 8
        .type {name},@function
        {name}:
        {body}
        .size {name}, .-{name}
        .rodata
        .p2align 6
        .amdhsa_kernel {name}
          .amdhsa_next_free_vgpr 32
          .amdhsa_next_free_sgpr 32
          .amdhsa_user_sgpr_kernarg_segment_ptr 1
          {accumulators}
          {fields}
        .end_amdhsa_kernel
    """


def assembled(text, target="gfx942", *flags):
    done = llvm_mc(text, target, *flags, "-filetype=obj", "-o", "-")
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout


def linked(folder, code, *flags):
    Path(folder, "unlinked.o").write_bytes(code)
    product = tool("ld.lld-22", "-shared", *flags, "unlinked.o", "-o", "-", folder=folder)
    Path(folder, "unlinked.o").unlink()
    return product


def bundle(objects):
    """Return a plain offload bundle of code objects, given by target."""
    names = {f"hipv4-amdgcn-amd-amdhsa--{target}".encode(): objects[target] for target in objects}
    head = b"__CLANG_OFFLOAD_BUNDLE__" + struct.pack("<Q", len(names))
    offset = len(head) + sum(24 + len(name) for name in names)
    for name, code in names.items():
        head += struct.pack("<QQQ", offset, len(code), len(name)) + name
        offset += len(code)
    return head + b"".join(names.values())


def compressed(plain, version, method):
    packed = (zlib.compress, zstandard.compress)[method](plain)
    layout = {1: "<I8x", 2: "<II8x", 3: "<QQ8x"}[version]
    total = [8 + struct.calcsize(layout) + len(packed)] * (version > 1)
    head = b"CCOB" + struct.pack("<HH", version, method)
    return head + struct.pack(layout, *total, len(plain)) + packed


def wheel(members):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, contents in members.items():
            archive.writestr(name, contents)
    return data.getvalue()
