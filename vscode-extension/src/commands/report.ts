/** A file's report, in a panel that can run nothing and load nothing. */
import { posix } from "node:path";
import * as vscode from "vscode";
import { activeDocument } from "../language";
import type { Server } from "../server";
import { messageOf } from "../text";

const LOCKED: vscode.WebviewOptions = {
  enableScripts: false,
  enableForms: false,
  enableCommandUris: false,
  localResourceRoots: [],
};

export class Reports implements vscode.Disposable {
  private readonly panels = new Map<string, vscode.WebviewPanel>();
  /** The latest request for each file. An older one may be answered after it. */
  private readonly asked = new Map<string, Promise<string>>();
  private readonly saving: vscode.Disposable;

  constructor(
    private readonly server: Server,
    log: vscode.LogOutputChannel,
  ) {
    this.saving = vscode.workspace.onDidSaveTextDocument(({ uri }) => {
      this.renew(uri).catch((error: unknown) => log.error(messageOf(error)));
    });
  }

  /** A lens passes its file as a string, and the button in an editor's title as a Uri. */
  async show(clicked?: unknown): Promise<void> {
    const given = typeof clicked === "string" ? vscode.Uri.parse(clicked) : clicked;
    const source = given instanceof vscode.Uri ? given : activeDocument()?.uri;
    if (!source) throw new Error("Open an AMDGPU file first.");
    const html = await this.fetch(source);
    if (html === undefined) return;
    const panel = this.panels.get(source.toString()) ?? this.open(source);
    panel.webview.html = html;
    panel.reveal(undefined, true);
  }

  dispose(): void {
    this.saving.dispose();
    for (const panel of [...this.panels.values()]) panel.dispose();
  }

  private async renew(source: vscode.Uri): Promise<void> {
    if (!this.panels.has(source.toString())) return;
    const html = await this.fetch(source);
    const panel = this.panels.get(source.toString());
    if (panel && html !== undefined) panel.webview.html = html;
  }

  /** Return the page, or nothing if a later request has taken this one's place. */
  private async fetch(source: vscode.Uri): Promise<string | undefined> {
    const key = source.toString();
    const answer = this.server.report(source);
    this.asked.set(key, answer);
    const progress = { location: vscode.ProgressLocation.Window, title: "asmlint: estimating" };
    const html = await vscode.window.withProgress(progress, () => answer);
    if (this.asked.get(key) !== answer) return undefined;
    this.asked.delete(key);
    return html;
  }

  private open(source: vscode.Uri): vscode.WebviewPanel {
    const panel = vscode.window.createWebviewPanel(
      "asmlint.report",
      `Report: ${posix.basename(source.path)}`,
      { viewColumn: vscode.ViewColumn.Beside, preserveFocus: true },
      { ...LOCKED, enableFindWidget: true },
    );
    this.panels.set(source.toString(), panel);
    panel.onDidDispose(() => this.panels.delete(source.toString()));
    return panel;
  }
}
