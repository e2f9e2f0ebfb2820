/** A read-only view of a file with its macros, conditionals and includes carried out. */
import { posix } from "node:path";
import * as vscode from "vscode";
import { activeDocument } from "../language";
import type { Server } from "../server";
import { asComments, messageOf } from "../text";

const SCHEME = "asmlint-expanded";

function viewOf(source: vscode.Uri): vscode.Uri {
  // The suffix gives the view its language.
  const path = `/${posix.parse(source.path).name}.expanded.amdgcn`;
  return vscode.Uri.from({ scheme: SCHEME, path, query: source.toString() });
}

export function provideExpanded(server: Server): vscode.Disposable {
  const stale = new vscode.EventEmitter<vscode.Uri>();

  async function provideTextDocumentContent(view: vscode.Uri): Promise<string> {
    try {
      const { text, problems } = await server.expand(vscode.Uri.parse(view.query));
      return problems.length
        ? asComments(["This expansion is incomplete:", ...problems]) + text
        : text;
    } catch (error) {
      return asComments([messageOf(error)]);
    }
  }

  return vscode.Disposable.from(
    stale,
    vscode.workspace.registerTextDocumentContentProvider(SCHEME, {
      onDidChange: stale.event,
      provideTextDocumentContent,
    }),
    // VS Code asks again only for a view that is open.
    server.onDidChange((status) => {
      if (status && !status.checking) stale.fire(viewOf(vscode.Uri.parse(status.uri)));
    }),
  );
}

/** The button in an editor's title passes that editor's file, which need not be the active one. */
export async function showExpanded(clicked?: unknown): Promise<void> {
  const source = clicked instanceof vscode.Uri ? clicked : activeDocument()?.uri;
  if (!source) throw new Error("Open an AMDGPU file first.");
  await vscode.window.showTextDocument(viewOf(source), {
    viewColumn: vscode.ViewColumn.Beside,
    preserveFocus: true,
  });
}
