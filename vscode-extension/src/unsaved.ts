/** Keep the server from reading the disk where a buffer of another language has unsaved text. */
import * as vscode from "vscode";
import { isSameFile } from "./files";
import { isChecked } from "./language";
import { thisMachine } from "./machine";
import type { Server } from "./server";

/** Settings count as they were last saved. */
const CONFIGURATION = /\.(?:toml|json)$/i;

export function isIncluded({ uri }: vscode.TextDocument, server: Server): boolean {
  const isIt = ({ fsPath }: vscode.Uri) => isSameFile(fsPath, uri.fsPath, thisMachine);
  return uri.scheme === "file" && server.included.some(isIt);
}

function isForeignAndUnsaved(document: vscode.TextDocument): boolean {
  const { uri, isDirty, isClosed } = document;
  const isSource = uri.scheme === "file" && !CONFIGURATION.test(uri.path);
  return isSource && isDirty && !isClosed && !isChecked(document);
}

/**
 * An included file is followed as it is typed in. A rename may reach files that no open kernel
 * includes, so before it every such buffer is sent.
 */
export function followUnsaved(server: Server): vscode.Disposable {
  const sent = new Map<vscode.TextDocument, number>();

  async function update(all = false): Promise<void> {
    if (server.state !== "running") return sent.clear();
    const sending = [];
    for (const document of new Set([...sent.keys(), ...vscode.workspace.textDocuments])) {
      const isUnsaved = isForeignAndUnsaved(document);
      if (isUnsaved && sent.get(document) === document.version) continue;
      if (isUnsaved && (all || isIncluded(document, server))) {
        sent.set(document, document.version);
        sending.push(server.sendUnsaved(document, document.getText()));
      } else if (sent.delete(document)) {
        sending.push(server.sendUnsaved(document, null));
      }
    }
    await Promise.all(sending);
  }

  server.beforeEdit = () => update(true);
  const follow = () => void update();
  return vscode.Disposable.from(
    server.onDidChange(follow),
    vscode.workspace.onDidChangeTextDocument(follow),
    vscode.workspace.onDidSaveTextDocument(follow),
    vscode.workspace.onDidOpenTextDocument(follow),
    vscode.workspace.onDidCloseTextDocument(follow),
  );
}
