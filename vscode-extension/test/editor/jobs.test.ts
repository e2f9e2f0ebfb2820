/** A kernel author's everyday jobs, in real VS Code. */
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { after, afterEach, before, describe, it } from "node:test";
import { eventually, example, program, VSCode } from "./driver";

const ASMLINT = process.env.ASMLINT ?? program("asmlint");
const HEADER = "; asmlint: target=gfx942 workgroup-size=128\n";
const OLD = "v_rcp_f32 v5, v0\nv_mov_b32 v6, v5\n";
const NEW = "v_readfirstlane_b32 s4, v0\nv_readlane_b32 s5, v0, s4\n";
const LAYOUT = ".set next, 1\n.macro allocate name\n.set \\name, next\n.endm\n";
const USER = `${HEADER}.include "layout.inc"\nallocate tile\nv_mov_b32 v[tile], 0\n`;
const RACE = `${HEADER}s_load_dword s4, s[0:1], 0
v_lshlrev_b32 v1, 2, v0
v_xor_b32 v2, 0x100, v1
ds_write_b32 v1, v0
s_waitcnt lgkmcnt(0)
s_cmp_eq_u32 s4, 7
s_cbranch_scc1 late
s_barrier
late:
ds_read_b32 v3, v2
s_waitcnt lgkmcnt(0)
global_store_dword v1, v3, s[0:1]
`;
const GEMM = example("gemm_clean.s");
const AMDGPU = "AMDGPU Assembly";
const TARGET = '[id="asmlint.asmlint.target"]';
const ROW = ".quick-input-list .monaco-list-row";

describe("a kernel author", () => {
  let editor: VSCode;
  const configure = (settings: object) =>
    editor.write(".vscode/settings.json", JSON.stringify(settings));

  before(async () => {
    editor = await VSCode.start({
      files: {
        ".vscode/settings.json": "{}",
        "env/bin/python": "#!/bin/sh\n",
        "env/bin/asmlint": `#!/bin/sh\nexec "${ASMLINT}" "$@"\n`,
        "layout.inc": LAYOUT,
        "user.s": USER,
        "shared.h": LAYOUT,
        "sharer.s": USER.replace("layout.inc", "shared.h"),
        "known.s": HEADER + OLD,
        "empty.s": "",
        "blank.s": "",
        "target.inc": '.amdgcn_target "amdgcn-amd-amdhsa--gfx942"\n',
        "bound.s": '.include "target.inc"\ns_endpgm\n',
        "slots.inc": ".set slot, 1\n",
        "slotted.s": `${HEADER}.include "slots.inc"\nv_rcp_f32 v5, v0\nv_mov_b32 v6, v[slot]\n`,
        "synced.s": `${HEADER}s_endpgm\n`,
        "named.s": `${HEADER}.set v_acc0, 16\ns_endpgm\n`,
        "bare.s": NEW,
        "gemm.s": GEMM,
        "gemm.launch.toml": example("gemm_clean.launch.toml").replace("[3, 2]", "[3, 3]"),
        "race.s": RACE,
        "rows.s": `${HEADER}PITCH = 128\nv_mul_u32_u24 v1, PITCH, v0\nds_read_b32 v2, v1\n`,
        "asmlint.toml": "",
      },
    });
  });
  afterEach(() => editor.discardAll());
  after(() => editor.close());

  it("writes a kernel from an empty file", async () => {
    await editor.open("empty.s");
    await (await editor.see(".codelens-decoration a", /New\sAMDGPU\skernel/)).click();
    await editor.pick("gfx1036");
    await editor.see(TARGET, "gfx1036");
    await editor.status("16/16 waves");
    await editor.errors(0);
    assert.match(await editor.save("empty.s"), /^empty:$[^]*\.amdhsa_wavefront_size32 1$/m);
    await editor.goTo("empty.s", "global_store");
    await editor.type("global_load_dword v3, v2, s[4:5]\nv_add_nc_u32 v1, v1, v3\n");
    await editor.errors(1);
    await editor.page.keyboard.press("ArrowUp");
    await editor.quickFix(/s_waitcnt vmcnt\(0\)/);
    await editor.errors(0);
  });

  it("has an untitled buffer recognised at its first instruction", async () => {
    await editor.command("File: New Untitled Text File");
    await editor.see(".tab.active", "Untitled");
    await editor.type("v_mov_b32");
    await editor.status(AMDGPU);
  });

  it("has an empty file recognised at its first instruction", async () => {
    await editor.open("blank.s");
    await editor.goToEnd();
    await editor.type("v_mov_b32");
    await editor.status(AMDGPU);
  });

  it("gets a new line from Enter after a mnemonic", async () => {
    await editor.open("synced.s");
    await editor.see(TARGET, "gfx942");
    await editor.goTo("synced.s", "s_endpgm");
    await editor.page.keyboard.press("Control+Shift+Enter");
    await editor.typeUntilSuggested("s_barrie", "s_barrier");
    await editor.page.keyboard.type("r\n");
    assert.match(await editor.save("synced.s"), /^s_barrier\n\ns_endpgm/m);
  });

  it("gets a new line from Enter after a register", async () => {
    await editor.open("named.s");
    await editor.see(TARGET, "gfx942");
    await editor.goTo("named.s", "s_endpgm");
    await editor.page.keyboard.press("Control+Shift+Enter");
    await editor.typeUntilSuggested("v_mov_b32 v9, v", "v_acc0");
    await editor.page.keyboard.type("0\n");
    assert.match(await editor.save("named.s"), /^v_mov_b32 v9, v0\n\ns_endpgm/m);
  });

  it("has a kernel checked against the unsaved text of its include", async () => {
    await editor.open("slotted.s");
    await editor.see(TARGET, "gfx942");
    await editor.open("slots.inc");
    await editor.goToEnd();
    await editor.type("slot = 5");
    await editor.open("slotted.s");
    await editor.see('.monaco-editor[data-uri$="/slotted.s"] .squiggly-error');
  });

  it("renames a macro of an include that has unsaved text", async () => {
    await editor.open("user.s");
    await editor.see(TARGET, "gfx942");
    await editor.goTo("user.s", "allocate");
    await editor.page.keyboard.press("F12");
    await editor.see(".tab.active", "layout.inc");
    await editor.goTo("layout.inc", ".set next");
    await editor.type("; new\n");
    const language = await editor.language();
    await editor.open("user.s");
    await editor.goTo("user.s", "allocate");
    await editor.rename("reserve");
    await eventually(() => editor.read("layout.inc") !== LAYOUT);
    assert.equal(editor.read("layout.inc"), `; new\n${LAYOUT.replace("allocate", "reserve")}`);
    assert.equal(language, AMDGPU);
  });

  it("does so too in an include that keeps another language", async () => {
    await editor.open("shared.h");
    await editor.goTo("shared.h", ".set next");
    await editor.type("\n");
    await editor.open("sharer.s");
    await editor.see(TARGET, "gfx942");
    await editor.goTo("sharer.s", "allocate");
    await editor.rename("reserve");
    await eventually(() => editor.read("shared.h") !== LAYOUT);
    assert.equal(editor.read("shared.h"), `\n${LAYOUT.replace("allocate", "reserve")}`);
    await editor.open("shared.h");
    await editor.status("C++");
  });

  it("cannot rename a symbol to a modifier", async () => {
    await editor.open("rows.s");
    await editor.see(TARGET, "gfx942");
    for (const modifier of ["glc", "lds", "offen"]) {
      await editor.goTo("rows.s", "PITCH");
      await editor.rename(modifier);
      await editor.see(".notification-toast", `\`${modifier}\` is a modifier`);
    }
  });

  it("pads a buffer with a quick fix", async () => {
    await editor.open("rows.s");
    await editor.goTo("rows.s", "ds_read");
    await editor.quickFix(/pad each row of 128 bytes to 132/);
    assert.match(await editor.save("rows.s"), /^PITCH = 132$/m);
  });

  it("gets the picker from the finding that no target is named", async () => {
    await editor.open("bare.s");
    await editor.see(TARGET, "No target");
    await editor.goTo("bare.s", "v_read");
    await editor.page.keyboard.press("F8");
    const message = await editor.see(".marker-widget", "no target is named");
    assert.doesNotMatch(await message.innerText(), /--target/);
    await editor.quickFix(/Select a target/);
    await editor.pick("gfx1151");
    assert.equal(await editor.save("bare.s"), `; asmlint: target=gfx1151\n${NEW}`);
  });

  it("changes .amdgcn_target with the picker", async () => {
    await editor.open("gemm.s");
    await (await editor.see(TARGET, "gfx942")).click();
    await editor.pick("gfx950");
    assert.equal(await editor.save("gemm.s"), GEMM.replace("gfx942", "gfx950"));
  });

  it("is told that the picker would contradict an include", async () => {
    await editor.open("bound.s");
    await (await editor.see(TARGET, "gfx942")).click();
    await editor.pick("gfx950");
    await editor.see(".notification-toast", "in target.inc names gfx942; change it there");
    assert.equal(await editor.page.locator(".tab.dirty").count(), 0);
  });

  it("gets one error for a half-typed descriptor", async () => {
    await editor.open("gemm.s");
    await editor.goTo("gemm.s", ".text");
    await editor.type(".amdhsa_kernel\n");
    await editor.errors(1);
  });

  it("lists the registers that are free over a selection", async () => {
    await editor.open("gemm.s");
    await editor.goTo("gemm.s", "    ds_read_b64 v[12:13]");
    for (let line = 0; line < 2; line++) await editor.page.keyboard.press("Shift+ArrowDown");
    await editor.command("asmlint: List Free Registers");
    await editor.see(".quick-input-title", "lines 70-71");
    await editor.see(ROW, /^v\[0:3\]\s*4 free/);
  });

  it("steps through a finding's path", async () => {
    await editor.open("race.s");
    await editor.see(".squiggly-error");
    await editor.goTo("race.s", "ds_read");
    await editor.command("asmlint: Step Through the Finding's Path");
    await editor.see(`${ROW}.focused`, "= 7");
    await editor.page.keyboard.press("ArrowDown");
    await editor.see(`${ROW}.focused`, "s_cbranch_scc1 late");
    await editor.page.keyboard.press("Enter");
    await editor.status("Ln 8,");
  });

  it("tells new findings from those that the baseline accepts", async () => {
    editor.write("asmlint.toml", 'baseline = "accepted.json"\n');
    execFileSync(ASMLINT, [editor.pathOf("known.s"), "--write-baseline"], { stdio: "ignore" });
    editor.write("known.s", HEADER + NEW + OLD);
    await editor.open("known.s");
    await editor.see(".squiggly-hint");
    await editor.errors(1);
    configure({ "asmlint.acceptedFindings": "show" });
    await editor.errors(2);
    configure({ "asmlint.acceptedFindings": "hide" });
    await editor.errors(1);
    assert.equal(await editor.page.locator(".squiggly-hint").count(), 0);
  });

  it("reads of a mistake in asmlint.toml in the expanded view", async () => {
    editor.write("asmlint.toml", "targt = 1\n");
    await editor.open("race.s");
    await editor.command("asmlint: Show Expanded Source");
    const view = '.monaco-editor[data-uri^="asmlint-expanded:"]';
    await editor.see(view, /because\sof\sits\sconfiguration/);
    editor.write("asmlint.toml", "");
    await editor.see(view, /ds_read_b32/);
  });

  it("runs a kernel from its lens, with the server of the chosen interpreter", async () => {
    editor.write("asmlint.toml", "");
    configure({ "asmlint.python": "env/bin/python" });
    await eventually(() => editor.log().includes("Starting the server (Python environment)"));
    await editor.open("gemm.s");
    await editor.goTo("gemm.s", "gemm:");
    await (await editor.see(".codelens-decoration a", /Run\son\sthe\sCPU/)).click();
    await editor.see(".notification-toast", "wave instructions on the CPU");
    await editor.command("View: Focus Problems (Errors, Warnings, Infos)");
    await editor.see(".markers-panel .monaco-list-row", "run/out-of-bounds");
  });
});
