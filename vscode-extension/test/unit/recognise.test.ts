import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { resolve } from "node:path";
import { test } from "node:test";
import { isAmdgpu, isAmdgpuBuffer, isAssociated, isCandidate } from "../../src/recognise";

const LISTING = "\nk.co:\tfile format elf64-amdgpu\n\nDisassembly of section .text:\n";

const OURS = {
  "a target": '\t.amdgcn_target "amdgcn-amd-amdhsa--gfx942"',
  "one instruction": "v_mov_b32 v0, 0",
  "a label before it": "loop: s_waitcnt vmcnt(0)\r\n",
  "a first mnemonic, before its operands": "k:\n  s_load_dwordx2",
  "upper case": "S_ENDPGM",
  "a macro's body": ".macro load to\n  ds_read_b128 v[\\to:\\to+3], v0\n.endm",
  "a predefined symbol": ".if .amdgcn.gfx_generation_number == 9\n.endif",
  "only an asmlint comment": "; asmlint: target=gfx942\n",
  "x86 in a comment": "; like movl %eax, %ebx\n/*\nret\n*/\ns_nop 0",
  "code object version 2": ".hsa_code_object_isa",
};
const THEIRS = {
  nothing: "",
  "AT&T x86": "main:\n  pushq %rbp\n  call s_endpgm\n  ret",
  "NASM data with our prefixes": "s_len_u32 equ 5\nv_max_f32 dd 1.0\nglobal_count_u8: db 0",
  "x86 with one macro like ours": "v_add_f32 xmm0, xmm1\nmov eax, 1\nret",
  AArch64: "f:\n  fadd v0.4s, v1.4s, v2.4s\n  ldr x0, [x1]\n  ret",
  "RISC-V": "addi s0, s0, 1\nvadd.vv v1, v2, v3",
  "ours in a comment": "// v_mov_b32 v0, 0\n/*\ns_endpgm\n*/\nnop",
  "ours in a C string": 'asm volatile(\n  "s_waitcnt vmcnt(0)\\n"\n);\nv_add_f32(a, b);',
  SP3: "shader main\n  v_mov_b32 v0, 0\nend",
  "an x86 listing": "\na.out:\tfile format elf64-x86-64\n",
};

for (const [name, text] of Object.entries(OURS)) {
  test(`takes ${name}`, () => assert.equal(isAmdgpu("/k.S", text), true));
}
for (const [name, text] of Object.entries(THEIRS)) {
  test(`leaves ${name}`, () => assert.equal(isAmdgpu("/k.inc", text), false));
}

test("takes every example", () => {
  const folder = resolve(__dirname, "../../../../examples");
  const names = readdirSync(folder).filter((name) => name.endsWith(".s"));
  assert.ok(names.length > 0);
  for (const name of names)
    assert.ok(isAmdgpu(name, readFileSync(resolve(folder, name), "utf8")), name);
});

test("takes plain text only if it is a listing", () => {
  assert.equal(isAmdgpu("/out.txt", LISTING), true);
  assert.equal(isAmdgpu("/notes.txt", "Try this:\ns_nop 0\n"), false);
});

test("takes an untitled buffer unless it only quotes assembly", () => {
  assert.equal(isAmdgpuBuffer("N = 4\n.text\nk:\n  v_mov_b32 v0, N\n"), true);
  assert.equal(isAmdgpuBuffer("Hello,\nplease try\ns_nop 0\nthanks"), false);
  assert.equal(isAmdgpuBuffer(""), false);
});

test("reads assembly whoever has claimed it, and no other language's files", () => {
  assert.equal(isCandidate("/k.S", "arm"), true);
  assert.equal(isCandidate("/k.inc", "php"), true);
  assert.equal(isCandidate("/k.md", "markdown"), false);
});

test("matches associations as VS Code does", () => {
  assert.equal(isAssociated("/src/k.S", ["*.s"]), true);
  assert.equal(isAssociated("/src/.arm/k.s", ["**/.arm/*.s"]), true);
  assert.equal(isAssociated("/c:/src/k.s", ["C:/src/*.{s,inc}"]), true);
  assert.equal(isAssociated("/src/k.s", ["*.inc", "**/arm/*.s"]), false);
});

test("is not slowed by a long string that never ends", () => {
  const start = Date.now();
  assert.equal(isAmdgpu("/k.s", `"${'\\"'.repeat(200_000)}\ns_endpgm`), true);
  assert.ok(Date.now() - start < 5000);
});
