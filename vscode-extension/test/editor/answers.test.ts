/** What hovers and completion say, as real VS Code shows it, and that a slow file delays no other. */
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { after, afterEach, before, beforeEach, describe, it } from "node:test";
import { program, VSCode } from "./driver";

const ASMLINT = process.env.ASMLINT ?? program("asmlint");
const HEADER = "; asmlint: target=gfx942 workgroup-size=1024\n";
const TARGET = '[id="asmlint.asmlint.target"]';
const COLUMN_GAP = 8; // pixels; a space between words has 4
const MFMA = "v_mfma_f32_16x16x16_f16 v[8:11], v[0:1], v[2:3], 0\n";
/** Instructions for each row of that MFMA's hover. */
const CONSUMERS = {
  "VALU reads v[8:11]": [
    "v_mov_b32 v4, v8",
    "v_mov_b32 v4, v8 row_shr:1",
    "v_readfirstlane_b32 s4, v8",
  ],
  "VALU overwrites v[8:11]": ["v_mov_b32 v8, 0"],
  "vector memory, LDS or export reads v[8:11]": ["global_store_dword v0, v8, s[0:1]"],
  "MFMA has v[8:11] as a factor": ["v_mfma_f32_16x16x16_f16 v[12:15], v[8:9], v[2:3], 0"],
  "vector memory or LDS overwrites v[8:11]": ["ds_read_b32 v8, v0"],
  "MFMA has part of v[8:11] as src2": [
    "v_mfma_f32_16x16x16_f16 v[16:19], v[0:1], v[2:3], v[10:13]",
  ],
  "MFMA of another opcode has exactly v[8:11] as src2": [
    "v_mfma_f32_16x16x16_bf16 v[8:11], v[0:1], v[2:3], v[8:11]",
  ],
};
const RACE = `${HEADER}v_lshlrev_b32 v1, 2, v0
v_xor_b32 v2, 0x100, v1
ds_write_b32 v1, v0
ds_read_b32 v3, v2
`;
/** This is found in the first stage of a check, so it shows that the slow stages have begun. */
const HAZARD = "v_rcp_f32 v5, v0\nv_mov_b32 v6, v5\n";
/** Its many races take seconds. */
const RACES = `; asmlint: target=gfx942 workgroup-size=256
${HAZARD}v_lshlrev_b32 v1, 2, v0
v_xor_b32 v2, 256, v1
.rept 10000
ds_write_b32 v1, v0
s_waitcnt lgkmcnt(0)
ds_read_b32 v4, v2
s_waitcnt lgkmcnt(0)
.endr
`;
/** Its addresses, which all differ and move on each trip, take minutes. */
const SLOW = `${HEADER}${HAZARD}v_lshlrev_b32 v1, 2, v0
s_mov_b32 s4, 0
again:
.set at, 0
.rept 1500
v_xor_b32 v2, at, v1
ds_write_b32 v2, v0
ds_read_b32 v4, v2 offset:256
s_waitcnt lgkmcnt(0)
.set at, at + 4
.endr
v_add_u32 v1, 4, v1
s_add_u32 s4, s4, 1
s_cmp_lt_u32 s4, 64
s_cbranch_scc1 again
s_endpgm
`;

/** Return the wait states that the command line asks for between the MFMA and each instruction. */
function neededBefore(consumers: string[]): (number | undefined)[] {
  const input = HEADER + consumers.map((one) => `${MFMA}${one}\ns_nop 15\n`).join("");
  const flags = ["-", "--select=hazard", "--output-format=json"];
  const { stdout } = spawnSync(ASMLINT, flags, { input, encoding: "utf8" });
  const found = JSON.parse(stdout) as { line: number; data: { needed: number } }[];
  return consumers.map((_, n) => found.find(({ line }) => line === 3 * n + 3)?.data.needed);
}

function assertAssembles(target: string, lines: string[]): void {
  const flags = ["-triple=amdgcn-amd-amdhsa", `-mcpu=${target}`, "-filetype=null"];
  const input = `${lines.join("\n")}\n`;
  assert.equal(spawnSync(program("llvm-mc-22"), flags, { input, encoding: "utf8" }).stderr, "");
}

describe("a reader of the editor's answers", () => {
  let editor: VSCode;

  async function openChecked(name: string, target = "gfx942"): Promise<void> {
    await editor.open(name);
    await editor.see(TARGET, target);
  }

  before(async () => {
    editor = await VSCode.start({
      files: {
        "mfma.s": HEADER + MFMA,
        "rows.s": `${HEADER}v_lshlrev_b32 v1, 7, v0\nds_read_b32 v2, v1\n`,
        "sizes.inc": "; Sizes\n.set TILE, 64\n",
        "tiled.s": `${HEADER}.include "sizes.inc"\nglobal_load_dword v1, v0, s[0:1] offset:TILE\n`,
        "cdna.s": HEADER,
        "rdna.s": "; asmlint: target=gfx1100\n",
        "race.s": RACE,
        "races.s": RACES,
        "slow.s": SLOW,
      },
    });
  });
  afterEach(() => editor.discardAll());
  after(() => editor.close());

  describe("on an MFMA", () => {
    beforeEach(async () => {
      await openChecked("mfma.s");
      await editor.goTo("mfma.s", "v_mfma");
      await editor.hover();
    });

    it("gets the checker's own wait states in each row", async () => {
      const rows = await editor.page.locator(".monaco-hover :is(li, tr)").allInnerTexts();
      const shown = rows.filter((row) => /^\d/.test(row));
      const needed = neededBefore(Object.values(CONSUMERS).flat());
      const expected = Object.entries(CONSUMERS).flatMap(([row, consumers]) =>
        consumers.map(() => `${needed.shift()} before ${row}`),
      );
      assert.deepEqual(new Set(shown), new Set(expected));
    });

    it("sees columns that are aligned, and further apart than words", async () => {
      const cells = await editor.words(".monaco-hover :is(th, td)");
      const gaps = cells.slice(1).map(([first], n) => first!.left - cells[n]!.at(-1)!.right);
      assert.deepEqual(
        gaps.filter((gap) => gap >= 0 && gap < COLUMN_GAP),
        [],
      );

      await editor.see(".monaco-hover .monaco-tokenized-source", "lanes");
      const words = (await editor.words(".monaco-hover .monaco-tokenized-source")).flat();
      const headings = words.filter(({ text }) => /^\d+-\d+$/.test(text));
      const starts = words.filter(({ text }) => text === "row");
      assert.equal(starts.length, 16);
      for (const [n, start] of starts.entries()) {
        assert.ok(Math.abs(start.left - headings[n % 4]!.left) < 1, `cell ${n} is out of line`);
        assert.ok(start.left - words[words.indexOf(start) - 1]!.right >= COLUMN_GAP);
      }
    });
  });

  it("reads in which file a symbol was set", async () => {
    await openChecked("tiled.s");
    await editor.goTo("tiled.s", "TILE");
    assert.match(await (await editor.hover()).innerText(), /set at sizes\.inc:2\b/);
  });

  it("cannot take the size of an encoding for that of a load", async () => {
    await openChecked("tiled.s");
    await editor.goTo("tiled.s", "global_load");
    const [heading] = (await (await editor.hover()).innerText()).split("\n");
    assert.match(heading!, /^global_load_dword: .*, encoded in 8 bytes$/);
  });

  it("gets the banks and the cure by pointing at the squiggle", async () => {
    await openChecked("rows.s");
    await (await editor.see(".squiggly-info, .squiggly-warning")).hover({ force: true });
    const hover = await editor.see(".monaco-hover", "Register v1");
    await editor.see(".monaco-hover .monaco-tokenized-source");
    assert.match(await hover.innerText(), /words\swanted\sat\sonce[^]*Cure/);
  });

  it("is offered only the hwreg names that the target has", async () => {
    await openChecked("cdna.s");
    await editor.goToEnd();
    await editor.type("s_getreg_b32 s0, hwreg(HW_");
    const names = await editor.suggestions("HW_REG_");
    assert.ok(names.includes("HW_REG_XCC_ID"), names.join());
    assertAssembles(
      "gfx942",
      names.map((name) => `s_getreg_b32 s0, hwreg(${name})`),
    );
  });

  it("is offered no name that is internal to LLVM", async () => {
    await openChecked("rdna.s", "gfx1100");
    await editor.goToEnd();
    await editor.type("v_sqrt_f1");
    const names = await editor.suggestions("v_sqrt_f16");
    assert.doesNotMatch(names.join(), /_(?:fake|t)16/);
    assertAssembles(
      "gfx1100",
      names.map((name) => `${name} v0.l, v1.l`),
    );
  });

  describe("with a slow file", () => {
    const PROBLEM = ".markers-panel .monaco-list-row";
    const CHECKING = `${TARGET} .codicon-sync`;

    async function startSlowCheck(name: string): Promise<void> {
      await editor.command("View: Focus Problems (Errors, Warnings, Infos)");
      await openChecked(name);
      await editor.see(PROBLEM, "hazard/");
    }

    it("gets the last findings of another file first", async () => {
      await startSlowCheck("slow.s");
      await editor.open("race.s");
      await editor.see(PROBLEM, /barrier\/write-then-read.*Ln 5,/);
      await openChecked("slow.s");
      assert.ok(await editor.page.locator(CHECKING).count(), "slow.s was finished first");
    });

    it("gets them after closing it too", async () => {
      await startSlowCheck("races.s");
      await editor.discardAll();
      await editor.open("race.s");
      await editor.see(PROBLEM, /barrier\/write-then-read.*Ln 5,/);
      assert.equal(await editor.page.locator(PROBLEM, { hasText: "races.s" }).count(), 0);
    });
  });
});
