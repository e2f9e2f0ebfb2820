/** The status bar item with the occupancy of the kernel at the cursor. */
import * as vscode from "vscode";
import { activeDocument } from "./language";
import type { FileStatus, Occupancy, Server } from "./server";
import { literal } from "./text";

export function showOccupancy(server: Server): vscode.Disposable {
  const item = vscode.window.createStatusBarItem(
    "occupancy",
    vscode.StatusBarAlignment.Right,
    100.1,
  );
  item.name = "asmlint Occupancy";
  item.command = "asmlint.showReport";
  /** The figures stay while an edit is checked, so that the bar does not flicker. */
  const known = new WeakMap<vscode.TextDocument, Occupancy[]>();
  const asked = new WeakMap<vscode.TextDocument, FileStatus>();

  async function ask(document: vscode.TextDocument, status: FileStatus): Promise<void> {
    asked.set(document, status);
    const kernels = await server.occupancy(document.uri).catch(() => []);
    if (asked.get(document) !== status) return;
    known.set(document, kernels);
    update();
  }

  function update(): void {
    const document = activeDocument();
    const status = document && server.statusOf(document.uri);
    if (status && !status.checking && asked.get(document) !== status) void ask(document, status);
    const kernels = (status && known.get(document)) ?? [];
    const line = vscode.window.activeTextEditor?.selection.active.line ?? 0;
    const here = kernels.filter(({ firstLine }) => firstLine <= line).at(-1) ?? kernels[0];
    if (!here) return item.hide();
    item.text = `${here.wavesPerSimd}/${here.mostWavesPerSimd} waves`;
    const name = here.kernel ? `${here.kernel}: ` : "";
    item.tooltip = literal(`${name}${here.explanation} Click for the report.`);
    item.show();
  }

  return vscode.Disposable.from(
    item,
    server.onDidChange(update),
    vscode.window.onDidChangeActiveTextEditor(update),
    vscode.window.onDidChangeTextEditorSelection(update),
  );
}
