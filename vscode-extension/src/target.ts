/** The status bar item that shows a file's target, and the list that changes it. */
import * as vscode from "vscode";
import { activeDocument } from "./language";
import type { FileStatus, Server } from "./server";
import { literal } from "./text";

function appearance(server: Server, uri: vscode.Uri) {
  if (server.state === "stopped") {
    const tooltip = "The asmlint server is not running. Click to start it.";
    return { text: "$(error) asmlint", tooltip, command: "asmlint.restart" };
  }
  const status = server.statusOf(uri);
  if (!status) {
    return {
      text: "$(sync~spin) asmlint",
      tooltip: "asmlint is starting",
      command: "asmlint.showLog",
    };
  }
  const { target, checking, through } = status;
  const icon = checking ? "sync~spin" : target ? "chip" : "warning";
  const lines = [
    target ? `The target is ${target}. Click to change it.` : "Click to give this file a target.",
    through && `Checked through ${vscode.workspace.asRelativePath(vscode.Uri.parse(through))}.`,
    checking && "The slower checks are still running.",
  ];
  return {
    text: `$(${icon}) ${literal(target ?? "No target")}`,
    tooltip: literal(lines.filter(Boolean).join("\n")),
    command: "asmlint.selectTarget",
  };
}

export function showTarget(server: Server): vscode.Disposable {
  const item = vscode.window.createStatusBarItem("target", vscode.StatusBarAlignment.Right, 100);
  item.name = "asmlint Target";

  function update(): void {
    const document = activeDocument();
    if (!document) return item.hide();
    Object.assign(item, appearance(server, document.uri));
    item.show();
  }

  update();
  return vscode.Disposable.from(
    item,
    server.onDidChange(update),
    vscode.window.onDidChangeActiveTextEditor(update),
    vscode.workspace.onDidOpenTextDocument(update),
  );
}

export async function selectTarget(server: Server): Promise<void> {
  const document = activeDocument();
  const status = document && server.statusOf(document.uri);
  if (!status) throw new Error("Open an AMDGPU file, and wait for asmlint to check it.");
  const picked = await pickTarget(status, "The target to write into this file");
  if (picked) await server.setTarget(document.uri, picked);
}

/** Ask for one of all the targets. The file's own comes first. */
export async function pickTarget(
  { target, targets }: FileStatus,
  placeHolder: string,
): Promise<string | undefined> {
  const items = [...new Set([...(target ? [target] : []), ...targets])].map((label) => ({
    label,
    description: label === target ? "current" : "",
  }));
  return (await vscode.window.showQuickPick(items, { placeHolder }))?.label;
}
