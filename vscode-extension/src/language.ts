/** Which documents are this extension's. */
import * as vscode from "vscode";

export const LANGUAGE = "amdgpu";

/** Not the expanded source or the old side of a diff, whose findings would only repeat. */
export const CHECKED = ["file", "untitled"].map((scheme) => ({ scheme, language: LANGUAGE }));

export function isChecked(document: vscode.TextDocument): boolean {
  return vscode.languages.match(CHECKED, document) > 0;
}

export function activeDocument(): vscode.TextDocument | undefined {
  const document = vscode.window.activeTextEditor?.document;
  return document && isChecked(document) ? document : undefined;
}

export function activeEditor(): vscode.TextEditor {
  const editor = vscode.window.activeTextEditor;
  if (!editor || !isChecked(editor.document)) throw new Error("Open an AMDGPU file first.");
  return editor;
}
