import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { test } from "node:test";
import { loadWASM, OnigScanner, OnigString } from "vscode-oniguruma";
import { INITIAL, parseRawGrammar, Registry } from "vscode-textmate";

const FILE = resolve(__dirname, "../../../syntaxes/amdgpu.tmLanguage.json");
const grammar = new Registry({
  onigLib: loadWASM(readFileSync(require.resolve("vscode-oniguruma/release/onig.wasm"))).then(
    () => ({
      createOnigScanner: (patterns) => new OnigScanner(patterns),
      createOnigString: (text) => new OnigString(text),
    }),
  ),
  loadGrammar: () => Promise.resolve(parseRawGrammar(readFileSync(FILE, "utf8"), FILE)),
}).loadGrammar("source.amdgpu");

/** The innermost scope of each piece of text. */
async function scopes(text: string): Promise<Map<string, string | undefined>> {
  const found = new Map<string, string | undefined>();
  let state = INITIAL;
  for (const line of text.split("\n")) {
    const { tokens, ruleStack } = (await grammar)!.tokenizeLine(line, state);
    state = ruleStack;
    for (const token of tokens) {
      found.set(line.slice(token.startIndex, token.endIndex).trim(), token.scopes.at(-1));
    }
  }
  return found;
}

const INSTRUCTION = "support.function.instruction";
const CONTROL = "keyword.control.instruction";
const DIRECTIVE = "keyword.control.directive";
const REGISTER = "variable.language.register";
const MODIFIER = "support.type.modifier";
const LABEL = "entity.name.function.label";
const MACRO = "entity.name.function.macro";
const NUMBER = "constant.numeric";
const SYMBOL = "variable.other";

const CASES: [string, Record<string, string>][] = [
  [
    "v_add_f32 v0, vcc_lo, 1.5e3 ; v1",
    {
      v_add_f32: INSTRUCTION,
      v0: REGISTER,
      vcc_lo: REGISTER,
      "1.5e3": NUMBER,
      "; v1": "comment.line.semicolon",
    },
  ],
  [
    "ds_read_b64 v[v_a:v_b+1], v2x offset:0x10",
    { v: REGISTER, v_a: SYMBOL, v_b: SYMBOL, v2x: SYMBOL, offset: MODIFIER, "0x10": NUMBER },
  ],
  [".Lloop: s_waitcnt vmcnt(0)", { ".Lloop": LABEL, s_waitcnt: CONTROL, vmcnt: MODIFIER }],
  ["s_cbranch_scc1 .Lloop", { s_cbranch_scc1: CONTROL, ".Lloop": SYMBOL }],
  [
    ".set v_acc, 8\ns_k = 4",
    { ".set": DIRECTIVE, v_acc: "variable.other.constant", s_k: "variable.other.constant" },
  ],
  [
    ".macro load to\nL\\@: v_mov_b32 v[\\to], 0",
    { load: MACRO, "L\\@": LABEL, "\\to": "variable.parameter" },
  ],
  ["  load_tile 4", { load_tile: MACRO }],
  ["/* a\ns_nop 0\n*/ s_barrier", { "s_nop 0": "comment.block", s_barrier: CONTROL }],
  ['.include "a;b\ns_endpgm', { "a;b": "string.quoted.double", s_endpgm: CONTROL }],
  ["#define N 4\n# a note", { "#define": DIRECTIVE, "# a note": "comment.line.number-sign" }],
  [
    ".amdgpu_metadata\n  - .name: k\n.end_amdgpu_metadata\ns_nop 0",
    { ".name": "entity.name.tag", ".end_amdgpu_metadata": DIRECTIVE, s_nop: CONTROL },
  ],
  [
    "0000000000001a00 <gemm>:\n\ts_endpgm // 1A00: BF810000",
    { "<gemm>": LABEL, "// 1A00: BF810000": "comment.line.double-slash" },
  ],
];

for (const [text, expected] of CASES) {
  test(JSON.stringify(text), async () => {
    const found = await scopes(text);
    for (const [piece, scope] of Object.entries(expected)) {
      assert.equal(found.get(piece), `${scope}.amdgpu`, piece);
    }
  });
}
