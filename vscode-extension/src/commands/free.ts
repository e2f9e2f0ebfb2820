/** List the registers that are free over the selected lines, and copy the one that is picked. */
import * as vscode from "vscode";
import { activeEditor } from "../language";
import type { FreeRun, Server } from "../server";

function heading({ file, allocated }: FreeRun): string {
  return allocated ? file : `${file} beyond the allocation`;
}

export async function showFreeRegisters(server: Server): Promise<void> {
  const { document, selection } = activeEditor();
  const { start, end } = selection;
  // A selection of whole lines ends at the start of the next.
  const last = end.line - Number(end.line > start.line && end.character === 0);
  const runs = await server.freeRegisters(document.uri, start.line, last);
  runs.sort((one, other) => Number(other.allocated) - Number(one.allocated));
  const items = runs.flatMap((run, place): vscode.QuickPickItem[] => {
    const item = { label: run.text, description: `${run.length} free` };
    const before = runs[place - 1];
    if (before && heading(before) === heading(run)) return [item];
    return [{ label: heading(run), kind: vscode.QuickPickItemKind.Separator }, item];
  });
  const lines = last > start.line ? `lines ${start.line + 1}-${last + 1}` : `line ${last + 1}`;
  if (!items.length) throw new Error(`No register is known to be free over ${lines}.`);
  const picked = await vscode.window.showQuickPick(items, {
    title: `Registers that are free over ${lines}`,
    placeHolder: "Pick a range to copy it",
  });
  if (picked) await vscode.env.clipboard.writeText(picked.label);
}
