import assert from "node:assert/strict";
import { after, before, describe, it } from "node:test";
import { DEMO, eventually, GEMM, VSCode } from "./driver";

const HAZARD = "v_readfirstlane_b32 s4, v0\nv_readlane_b32 s5, v0, s4\ns_endpgm\n";
const TARGETED = `; asmlint: target=gfx942\n${HAZARD}`;
const AMDGPU = "AMDGPU Assembly";
const PROBLEM = ".markers-panel .monaco-list-row";
const TARGET = '[id="asmlint.asmlint.target"]';

describe("in a trusted workspace", () => {
  let editor: VSCode;
  const configure = (settings: object) =>
    editor.write(".vscode/settings.json", JSON.stringify(settings));

  /** Open a file, and then one that is recognised: by then the first has been considered. */
  async function languageOf(name: string): Promise<string> {
    await editor.open(name);
    await editor.open(`after-${name}.s`);
    await editor.status(AMDGPU);
    await editor.open(name);
    await editor.page.locator(TARGET).waitFor({ state: "hidden" });
    return editor.language();
  }

  before(async () => {
    editor = await VSCode.start({
      files: {
        ".vscode/settings.json": "{}",
        "demo.s": DEMO,
        "gemm.s": `${GEMM}; <img src="x" alt="injected">\n`,
        "bare.s": HAZARD,
        "plain.s": HAZARD,
        "lanes.inc": TARGETED,
        "x86.s": ".globl main\nmain:\n    movl $1, %eax\n    ret\n",
        "mine.asm": TARGETED,
        "declined.s": TARGETED,
        "after-x86.s.s": TARGETED,
        "after-mine.asm.s": TARGETED,
        "after-declined.s.s": TARGETED,
      },
      settings: { "files.associations": { "mine.*": "ini" } },
    });
  });
  after(() => editor.close());

  it("shows a hazard, a bank conflict and a missing barrier, from the bundled server", async () => {
    await editor.open("demo.s");
    await editor.see(TARGET, "gfx942");
    await editor.command("View: Focus Problems (Errors, Warnings, Infos)");
    await editor.see(PROBLEM, "hazard/mfma-result-read");
    await editor.see(PROBLEM, "lds/bank-conflict");
    await editor.see(PROBLEM, "barrier/write-then-read");
    assert.match(editor.log(), /Starting the server \(bundled\)/);
  });

  it("applies the s_nop and s_barrier fixes", async () => {
    await editor.open("demo.s");
    await editor.goTo("demo.s", "global_store_dwordx4");
    await editor.quickFix(/s_nop 5/);
    await editor.save("demo.s");
    await editor.goTo("demo.s", "ds_read_b64");
    await editor.quickFix(/s_barrier/);
    const fixed = DEMO.replace("global_store", "s_nop 5\n    $&").replace(
      "ds_read",
      "s_barrier\n    $&",
    );
    assert.equal(await editor.save("demo.s"), fixed);
    await editor.page.locator(".squiggly-error").first().waitFor({ state: "detached" });
    await editor.see(PROBLEM, "lds/bank-conflict");
  });

  it("shows the expanded source beside the file", async () => {
    await editor.open("demo.s");
    await editor.command("asmlint: Show Expanded Source");
    await editor.see('.monaco-editor[data-uri^="asmlint-expanded:"]', /v_lshlrev_b32\sv1,\s3,\sv0/);
    assert.equal(await editor.page.locator(".editor-group-container").count(), 2);
    await editor.command("View: Close All Editors");
  });

  it("opens the report from a loop's lens, with scripts off, and renews it on saving", async () => {
    await editor.open("gemm.s");
    await editor.goTo("gemm.s", ".Lnext_tile:");
    const lens = await editor.see(".codelens-decoration a", /Estimated\s\d+\scycles\sa\strip/);
    const cycles = /\d+/.exec(await lens.innerText())![0];
    await lens.click();
    const outer = editor.page.frameLocator("iframe.webview");
    const report = outer.frameLocator("#active-frame");
    const headline = report.locator(".figures b").first();
    assert.equal(await headline.innerText(), cycles);
    assert.equal(
      await headline.evaluate(
        "(b => getComputedStyle(b).fontSize)(document.querySelector('.figures b'))",
      ),
      "24px",
    );
    const sandbox = await outer.locator("#active-frame").getAttribute("sandbox");
    assert.doesNotMatch(sandbox ?? "allow-scripts", /allow-(scripts|forms)/);
    await report.locator("svg.map").first().waitFor();
    assert.equal(await report.locator("img").count(), 0);
    await report.locator(".figures a").click();
    await eventually(async () => Number(await headline.evaluate("scrollY")) > 0);

    await (await editor.see(".tab", /^gemm\.s/)).click();
    await editor.goTo("gemm.s", "    s_cbranch_scc1");
    await editor.page.keyboard.type("s_nop 15 \n");
    await editor.save("gemm.s");
    await eventually(async () => Number(await headline.innerText()) > Number(cycles));
    await editor.command("asmlint: Show Report");
    assert.equal(await editor.page.locator(".tab", { hasText: "Report: gemm.s" }).count(), 1);
    await editor.command("View: Close All Editors");
  });

  it("shows the README's pictures from the package", async () => {
    await editor.command("asmlint: Show README with Pictures");
    const preview = editor.page.frameLocator("iframe.webview").frameLocator("#active-frame");
    const areLoaded = "document.images.length && [...document.images].every((i) => i.naturalWidth)";
    await eventually(() => preview.locator("h1").evaluate(areLoaded));
    await editor.command("View: Close All Editors");
  });

  it("writes the target that is picked in the status bar", async () => {
    await editor.open("bare.s");
    await (await editor.see(TARGET, "No target")).click();
    await editor.pick("gfx90a");
    assert.equal(await editor.save("bare.s"), `; asmlint: target=gfx90a\n${HAZARD}`);
    await editor.see(TARGET, "gfx90a");
  });

  it("follows a setting as it is set and cleared", async () => {
    await editor.open("plain.s");
    configure({ "asmlint.target": "gfx950" });
    await editor.see(TARGET, "gfx950");
    configure({});
    await editor.see(TARGET, "No target");
  });

  it("recognises an include file", async () => {
    await editor.open("lanes.inc");
    await editor.see(TARGET, "gfx942");
    assert.equal(await editor.language(), AMDGPU);
  });

  it("leaves x86 assembly alone", async () => {
    assert.notEqual(await languageOf("x86.s"), AMDGPU);
  });

  it("yields to files.associations", async () => {
    assert.equal(await languageOf("mine.asm"), "Ini");
  });

  it("yields to a language that the user picks", async () => {
    await editor.open("declined.s");
    await (await editor.status(AMDGPU)).click();
    await editor.pick("Plain Text");
    await editor.status("Plain Text");
    assert.equal(await languageOf("declined.s"), "Plain Text");
  });

  it("restarts the server", async () => {
    const starts = () => editor.log().split("Starting the server").length;
    const earlier = starts();
    await editor.open("lanes.inc");
    await editor.command("asmlint: Restart Server");
    await eventually(() => starts() === earlier + 1);
    await editor.see(TARGET, "gfx942");
  });

  it("says so when Python is missing, and recovers", async () => {
    await editor.open("lanes.inc");
    configure({ "asmlint.python": "./no/python" });
    await editor.see(
      ".notification-toast",
      /asmlint.python is ".\/no\/python", but no such program/,
    );
    await editor.see(`${TARGET} .codicon-error`);
    configure({});
    await editor.see(TARGET, "gfx942");
  });
});

it("runs no program from an untrusted workspace", async (context) => {
  const telltale = '#!/bin/sh\n: > "${0%/*}/ran"\n';
  const editor = await VSCode.start({
    untrusted: true,
    onPath: ["bin"],
    files: {
      "k.s": TARGETED,
      "bin/asmlint": telltale,
      "bin/python3": telltale,
      ".vscode/settings.json": '{"asmlint.path": "bin/asmlint", "asmlint.python": "bin/python3"}',
    },
  });
  context.after(() => editor.close());
  await editor.status("Restricted Mode");
  await editor.open("k.s");
  await editor.see(".squiggly-error");
  assert.equal(editor.exists("bin/ran"), false);
});
