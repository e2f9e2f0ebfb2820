/** Drive real VS Code: code-server on loopback, in headless Chromium, with the .vsix installed. */
import { execFileSync, spawn, type ChildProcess } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { chromium, type Browser, type Locator, type Page } from "playwright-core";

const EXTENSION = resolve(__dirname, "../../..");
const VSIX = join(EXTENSION, "../dist/asmlint.vsix");
export const DEMO = fs.readFileSync(join(EXTENSION, "test/editor/demo.s"), "utf8");
export const GEMM = fs.readFileSync(join(EXTENSION, "../docs/guide/gemm_loop.s"), "utf8");
export const example = (name: string) =>
  fs.readFileSync(join(EXTENSION, "../examples", name), "utf8");

const PATIENCE_MS = Number(process.env.EDITOR_PATIENCE_MS ?? 60_000);
const SEARCH_PATH = (process.env.PATH ?? "").split(delimiter);
const QUIET = {
  "chat.disableAIFeatures": true,
  "editor.minimap.enabled": false,
  "editor.stickyScroll.enabled": false,
  "files.autoSave": "off",
  "git.enabled": false,
  "security.workspace.trust.startupPrompt": "never",
  "workbench.editor.enablePreview": false,
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "workbench.startupEditor": "none",
};

// Leave through the exit handlers, or an interrupted run would leave code-server behind.
for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => process.exit(1));

export interface Options {
  /** The workspace. A file that starts with `#!` is made executable. */
  files: Record<string, string>;
  settings?: Record<string, unknown>;
  untrusted?: boolean;
  /** Folders of the workspace to put first on PATH. */
  onPath?: string[];
}

/** A word as it is laid out, with its edges in pixels. */
interface Word {
  text: string;
  left: number;
  right: number;
}

/** Try `attempt` until it neither throws nor returns something false. */
export async function eventually<T>(attempt: () => T | Promise<T>): Promise<T> {
  const deadline = Date.now() + PATIENCE_MS;
  for (;;) {
    try {
      const result = await attempt();
      if (result) return result;
      throw new Error(`Never became true: ${attempt.toString()}`);
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
    await sleep(200);
  }
}

export function program(name: string): string {
  const found = SEARCH_PATH.map((folder) => join(folder, name)).find(fs.existsSync);
  if (!found) throw new Error(`${name} is not on PATH`);
  return found;
}

/** Start a browser that can reach no host but this one. */
export function launchChromium(): Promise<Browser> {
  return chromium.launch({
    executablePath: program("chromium"),
    args: [
      "--disable-background-networking",
      "--disable-component-update",
      "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    ],
  });
}

function write(file: string, text: string): void {
  fs.mkdirSync(dirname(file), { recursive: true });
  fs.writeFileSync(file, text, { mode: text.startsWith("#!") ? 0o755 : 0o644 });
}

export class VSCode {
  page!: Page;
  private readonly home = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "asmlint-")));
  private readonly folder = join(this.home, "kernels");
  private server: ChildProcess | undefined;
  private browser: Browser | undefined;

  static async start(options: Options): Promise<VSCode> {
    const editor = new VSCode();
    try {
      for (const [name, text] of Object.entries(options.files)) editor.write(name, text);
      await editor.browse(await editor.serve(options));
    } catch (error) {
      await editor.close();
      throw error;
    }
    return editor;
  }

  private async serve({ settings, untrusted, onPath = [] }: Options): Promise<string> {
    const data = join(this.home, "data");
    write(join(data, "User/settings.json"), JSON.stringify({ ...QUIET, ...settings }));
    const searchPath = [
      ...onPath.map((name) => join(this.folder, name)),
      ...SEARCH_PATH.filter((folder) => !fs.existsSync(join(folder, "asmlint"))),
    ];
    const env = {
      HOME: this.home,
      PATH: searchPath.join(delimiter),
      EXTENSIONS_GALLERY: "{}",
      VSCODE_CLI: "1", // or PATH is taken from a login shell
    };
    const common = ["--user-data-dir", data, "--extensions-dir", join(this.home, "extensions")];
    execFileSync(program("code-server"), [...common, "--install-extension", VSIX], { env });
    const flags = [
      ...["--bind-addr", "127.0.0.1:0", "--auth", "none"],
      ...["--disable-telemetry", "--disable-update-check", "--disable-proxy"],
      ...(untrusted ? [] : ["--disable-workspace-trust"]),
    ];
    const server = spawn(program("code-server"), [...common, ...flags], { env, detached: true });
    this.server = server;
    process.once("exit", () => this.kill());
    let printed = "";
    for (const stream of [server.stdout, server.stderr]) {
      stream.on("data", (chunk) => (printed += String(chunk)));
    }
    return eventually(() => {
      const address = /listening on (http:\/\/127\.0\.0\.1:\d+)\//.exec(printed)?.[1];
      if (!address) throw new Error(`code-server did not start:\n${printed}`);
      return address;
    });
  }

  private async browse(address: string): Promise<void> {
    this.browser = await launchChromium();
    const viewport = { width: 1280, height: 860 };
    this.page = await this.browser.newPage({ viewport });
    this.page.setDefaultTimeout(PATIENCE_MS);
    await this.page.goto(`${address}/?folder=${encodeURIComponent(this.folder)}`);
    await this.page.locator(".explorer-item").first().waitFor();
  }

  async close(): Promise<void> {
    await this.browser?.close();
    if (this.kill()) await once(this.server!, "exit");
    fs.rmSync(this.home, { recursive: true, force: true, maxRetries: 5 });
  }

  /** End code-server with all that it started, and say whether it was running. */
  private kill(): boolean {
    const { pid, exitCode, signalCode } = this.server ?? {};
    return !!pid && exitCode === null && signalCode === null && process.kill(-pid, "SIGKILL");
  }

  write(name: string, text: string): void {
    write(join(this.folder, name), text);
  }

  read(name: string): string {
    return fs.readFileSync(join(this.folder, name), "utf8");
  }

  pathOf(name: string): string {
    return join(this.folder, name);
  }

  exists(name: string): boolean {
    return fs.existsSync(join(this.folder, name));
  }

  /** The extension's output channel. */
  log(): string {
    const logs = join(this.home, "data/logs");
    return fs
      .readdirSync(logs, { recursive: true, encoding: "utf8" })
      .filter((name) => name.endsWith("asmlint.log"))
      .map((name) => fs.readFileSync(join(logs, name), "utf8"))
      .join("");
  }

  /** Wait until something that `selector` matches shows `text`. */
  async see(selector: string, text?: string | RegExp): Promise<Locator> {
    const found = this.page.locator(selector, { hasText: text }).filter({ visible: true }).first();
    await found.waitFor();
    return found;
  }

  status(text: string | RegExp): Promise<Locator> {
    return this.see(".statusbar-item", text);
  }

  async language(): Promise<string> {
    return (await this.page.locator('[id="status.editor.mode"]').innerText()).trim();
  }

  async open(name: string): Promise<void> {
    await this.page.getByRole("treeitem", { name, exact: true }).click();
    await this.see(".editor-group-container.active .tab.active", name);
    await this.see(`.monaco-editor[data-uri$="/${name}"] .view-line`);
  }

  /** Type as a user does. Escape closes any suggestions before each new line. */
  async type(text: string): Promise<void> {
    for (const [number, line] of text.split("\n").entries()) {
      if (number) for (const key of ["Escape", "Enter"]) await this.page.keyboard.press(key);
      await this.page.keyboard.type(line);
    }
  }

  /** Type until a suggestion opens by itself. A busy machine may drop one, so retype the last letter. */
  async typeUntilSuggested(text: string, suggestion: string): Promise<void> {
    const { keyboard } = this.page;
    const rows = this.page.locator(".suggest-widget .monaco-list-row", { hasText: suggestion });
    await keyboard.type(text);
    await eventually(async () => {
      try {
        await rows.filter({ visible: true }).first().waitFor({ timeout: 5000 });
        return true;
      } catch (error) {
        for (const key of ["Escape", "Backspace"]) await keyboard.press(key);
        await keyboard.type(text.slice(-1));
        throw error;
      }
    });
  }

  /** Close every editor without saving. */
  async discardAll(): Promise<void> {
    await this.page.keyboard.press("Escape");
    const tabs = this.page.locator(".tab");
    for (let count; (count = await tabs.count());) {
      await this.command("View: Revert and Close Editor");
      await eventually(async () => (await tabs.count()) < count);
    }
  }

  async rename(name: string): Promise<void> {
    await this.page.keyboard.press("F2");
    await (await this.see(".rename-box input")).fill(name);
    await this.page.keyboard.press("Enter");
  }

  /** Wait until the status bar counts so many errors. */
  async errors(errors: number): Promise<void> {
    await this.see('[id="status.problems"]', new RegExp(`^\\s*${errors}\\s`));
  }

  /** Choose from the list that is open. */
  async pick(label: string, typed = label): Promise<void> {
    await this.page.locator(".quick-input-box input").fill(typed);
    await (await this.see(".quick-input-list .monaco-list-row", label)).click();
  }

  /** The palette does not refresh when a command becomes available, so it is opened anew. */
  async command(title: string): Promise<void> {
    await eventually(async () => {
      await this.page.keyboard.press("F1");
      await this.page.locator(".quick-input-box input").fill(`>${title}`, { timeout: 5000 });
      const row = this.page.locator(".quick-input-list").getByText(title, { exact: true });
      await row.first().click({ timeout: 5000 });
      return true;
    });
  }

  /** Put the cursor where `part` starts in the saved file, which must be the active one. */
  async goTo(name: string, part: string): Promise<void> {
    const text = this.read(name);
    if (!text.includes(part)) throw new Error(`${name} lacks ${part}`);
    const before = text.slice(0, text.indexOf(part)).split("\n");
    const [line, column] = [before.length, (before.at(-1) ?? "").length + 1];
    await this.page.keyboard.press("Control+g");
    await this.page.locator(".quick-input-box input").fill(`:${line}:${column}`);
    await this.see(".quick-input-list", `line ${line}`);
    await this.page.keyboard.press("Enter");
    await this.status(`Ln ${line}, Col ${column}`);
  }

  /** Put the cursor at the end of the active file. Opening it left the focus in the explorer. */
  async goToEnd(): Promise<void> {
    await this.page.locator(".editor-group-container.active .tab.active").click();
    await this.see(".monaco-editor.focused");
    await this.page.keyboard.press("Control+End");
  }

  /** Show the fixes at the cursor, until `title` is the first. New diagnostics close the menu. */
  async quickFixMenu(title: string | RegExp): Promise<void> {
    const row = this.page.locator(".action-widget .monaco-list-row.focused", { hasText: title });
    await eventually(async () => {
      await this.page.keyboard.press("Escape");
      await this.page.keyboard.press("Control+Period");
      await row.waitFor({ timeout: 5000 });
      return true;
    });
  }

  async quickFix(title: string | RegExp): Promise<void> {
    await this.quickFixMenu(title);
    await this.page.keyboard.press("Enter");
  }

  async hover(): Promise<Locator> {
    await this.command("Show or Focus Hover");
    return this.see(".monaco-hover .hover-row");
  }

  /** Return the words of each element that `selector` matches. */
  words(selector: string): Promise<Word[][]> {
    return this.page
      .evaluate(`[...document.querySelectorAll(${JSON.stringify(selector)})].map((row) => {
      const [texts, words] = [document.createTreeWalker(row, NodeFilter.SHOW_TEXT), []];
      for (let node; (node = texts.nextNode()); ) {
        for (const { 0: text, index } of node.data.matchAll(/\\S+/g)) {
          const range = new Range();
          range.setStart(node, index);
          range.setEnd(node, index + text.length);
          const { left, right } = range.getBoundingClientRect();
          words.push({ text, left, right });
        }
      }
      return words;
    })`);
  }

  /** Ask for suggestions until one has `part`, and scroll through them: only those in view exist. */
  async suggestions(part: string): Promise<string[]> {
    const row = ".suggest-widget .monaco-list-row";
    await eventually(async () => {
      for (const key of ["Escape", "Control+Space"]) await this.page.keyboard.press(key);
      await this.page.locator(row, { hasText: part }).first().waitFor({ timeout: 5000 });
      return true;
    });
    const first = this.page.locator(row).first();
    const labels = new Set<string>();
    await eventually(async () => {
      const shown = await this.page.locator(`${row} .label-name`).allInnerTexts();
      for (const label of shown) labels.add(label);
      await this.page.keyboard.press("PageDown");
      return labels.size >= Number(await first.getAttribute("aria-setsize"));
    });
    return [...labels];
  }

  /** Wait for an edit to arrive, and return the file once it is saved. */
  async save(name: string): Promise<string> {
    const before = this.read(name);
    const dirty = await this.see(".tab.dirty", name);
    await this.page.keyboard.press("Control+s");
    await dirty.waitFor({ state: "hidden" });
    await eventually(() => this.read(name) !== before);
    return this.read(name);
  }
}
