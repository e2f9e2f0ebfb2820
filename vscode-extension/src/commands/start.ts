/** Start a kernel in an empty file. */
import * as vscode from "vscode";
import { LANGUAGE } from "../language";
import { hasAssemblyName } from "../recognise";
import type { Server } from "../server";
import { pickTarget } from "../target";

export function canStartIn(document: vscode.TextDocument): boolean {
  const { uri, languageId, isUntitled, lineCount } = document;
  const isAssembly =
    uri.scheme === "file" && (languageId === LANGUAGE || hasAssemblyName(uri.path));
  return (isUntitled || isAssembly) && lineCount < 100 && !document.getText().trim();
}

/** A lens passes its file. If that or the active one has text, the kernel gets a new buffer. */
export async function newKernel(server: Server, clicked?: unknown): Promise<void> {
  const given =
    clicked instanceof vscode.Uri
      ? await vscode.workspace.openTextDocument(clicked)
      : vscode.window.activeTextEditor?.document;
  const document =
    given && canStartIn(given)
      ? await vscode.languages.setTextDocumentLanguage(given, LANGUAGE)
      : await vscode.workspace.openTextDocument({ language: LANGUAGE });
  const editor = await vscode.window.showTextDocument(document);
  const status = await server.firstStatusOf(document.uri);
  const target = await pickTarget(status, "The target of the new kernel");
  if (!target) return;
  await server.newKernel(document.uri, target);
  const body = document.positionAt(Math.max(document.getText().indexOf("s_load"), 0));
  editor.selection = new vscode.Selection(body, body);
  editor.revealRange(new vscode.Range(0, 0, 0, 0));
}
