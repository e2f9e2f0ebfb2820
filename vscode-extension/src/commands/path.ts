/** Step through the way to a finding: the editor follows the list. */
import * as vscode from "vscode";
import { activeEditor } from "../language";
import type { Path, Server } from "../server";
import { literal } from "../text";

async function choose(paths: Path[]): Promise<Path | undefined> {
  if (!paths.length) throw new Error("No finding on this line involves other instructions.");
  if (paths.length === 1) return paths[0];
  const items = paths.map((path) => ({ label: path.code, path }));
  return (await vscode.window.showQuickPick(items, { placeHolder: "Which finding?" }))?.path;
}

function itemsOf({ steps }: Path) {
  return steps.map(({ location, message, text }, place) => {
    const { start, end } = location.range;
    return {
      label: literal(`${place + 1}. ${message}`),
      detail: literal(`line ${start.line + 1}: ${text}`),
      uri: vscode.Uri.parse(location.uri),
      range: new vscode.Range(start.line, start.character, end.line, end.character),
    };
  });
}

export async function stepThroughPath(server: Server): Promise<void> {
  const { document, selection } = activeEditor();
  const path = await choose(await server.paths(document.uri, selection.active.line));
  if (!path) return;
  const mark = vscode.window.createTextEditorDecorationType({
    isWholeLine: true,
    backgroundColor: new vscode.ThemeColor("editor.stackFrameHighlightBackground"),
  });
  const items = itemsOf(path);
  let showing = Promise.resolve();

  async function show({ uri, range }: (typeof items)[number]): Promise<void> {
    const editor = await vscode.window.showTextDocument(uri, {
      preserveFocus: true,
      preview: true,
    });
    editor.setDecorations(mark, [range]);
    editor.revealRange(range, vscode.TextEditorRevealType.InCenter);
  }

  const picked = await vscode.window.showQuickPick(items, {
    title: `The way to ${path.code}`,
    placeHolder: "Up and Down step, Enter stays there, and Escape goes back",
    onDidSelectItem: (item: (typeof items)[number]) => {
      showing = showing.then(() => show(item)).catch(() => undefined);
    },
  });
  await showing;
  mark.dispose();
  await vscode.window.showTextDocument(picked?.uri ?? document.uri, {
    selection: picked?.range ?? selection,
  });
}
