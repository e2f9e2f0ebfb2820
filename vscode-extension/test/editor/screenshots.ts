/** Take pictures of the editor in both themes, and renew the README's: `node screenshots.js FOLDER`. */
import { copyFileSync, mkdirSync } from "node:fs";
import { join, resolve } from "node:path";
import { DEMO, example, VSCode } from "./driver";

const PICTURES = resolve(__dirname, "../../../pictures");
const IN_README = ["fix-dark", "hover-banks-dark", "hover-value-light", "free-light"];
const THEMES = { dark: "Dark Modern", light: "Light Modern" };
const HOVERS = {
  waitcnt: "s_waitcnt vmcnt(1)",
  lds: "ds_read_b64",
  mfma: "v_mfma",
  nop: "s_nop 1",
  formula: "v_lshl_add_u32",
  value: "v[v_addr], s[s_src",
  symbol: "v_frag, 6",
  hazard: "v[v_acc:v_acc+3], s[s_dst",
};
/** A hover's parts arrive one by one, and nothing says which is the last. */
const SETTLE_MS = 1000;

async function photograph(folder: string, shade: string, theme: string): Promise<void> {
  const editor = await VSCode.start({
    files: {
      "gram.s": DEMO,
      "gemm.s": example("gemm_clean.s"),
      "gemm.launch.toml": example("gemm_clean.launch.toml"),
    },
    settings: {
      "workbench.colorTheme": theme,
      "workbench.activityBar.location": "hidden",
      "breadcrumbs.enabled": false,
      "editor.lightbulb.enabled": "off",
    },
  });
  const { page } = editor;

  async function shoot(name: string): Promise<void> {
    const path = join(folder, `${name}-${shade}.png`);
    await page.mouse.move(0, 0);
    await page.waitForTimeout(SETTLE_MS);
    await page.screenshot({ path });
    console.log(path);
  }

  try {
    await editor.open("gemm.s");
    await editor.open("gram.s");
    await page.setViewportSize({ width: 1000, height: 860 });
    await editor.command("View: Close Primary Side Bar");
    await editor.see(".squiggly-error");
    await editor.see(".statusbar-item .codicon-chip");
    await shoot("hints");
    for (const [name, part] of Object.entries(HOVERS)) {
      await editor.goTo("gram.s", part);
      await editor.hover();
      await shoot(`hover-${name}`);
      await page.keyboard.press("Escape");
    }
    await editor.quickFixMenu(/s_nop/);
    await shoot("fix");
    await page.keyboard.press("Escape");
    await editor.command("View: Focus Problems (Errors, Warnings, Infos)");
    await editor.goTo("gram.s", HOVERS.lds);
    await shoot("diagnostics");
    // Without the barrier's finding above it, the picture of the banks fits in the hover.
    await editor.quickFix(/s_barrier/);
    await editor.save("gram.s");
    await editor.command("View: Toggle Panel Visibility");
    await editor.goTo("gram.s", HOVERS.lds);
    await editor.hover();
    await shoot("hover-banks");
    await (await editor.see(".tab", "gemm.s")).click();
    await editor.goTo("gemm.s", "    ds_read_b64");
    await editor.see(".codelens-decoration a", /Estimated/);
    await page.keyboard.press("Shift+ArrowDown");
    await page.keyboard.press("Shift+ArrowDown");
    await editor.command("asmlint: List Free Registers");
    await editor.see(".quick-input-title", "free");
    await shoot("free");
  } finally {
    await editor.close();
  }
}

async function main(folder = "screenshots"): Promise<void> {
  for (const [shade, theme] of Object.entries(THEMES))
    await photograph(resolve(folder), shade, theme);
  mkdirSync(PICTURES, { recursive: true });
  for (const name of IN_README)
    copyFileSync(join(folder, `${name}.png`), join(PICTURES, `${name}.png`));
}

void main(process.argv[2]);
