/** Lenses and quick fixes that lead to this extension's own commands. */
import * as vscode from "vscode";
import { CHECKED } from "./language";
import { canStartIn } from "./commands/start";

const ASSEMBLY = [...CHECKED, { scheme: "file", pattern: "**/*.{s,S,asm}" }];

function provideCodeLenses(document: vscode.TextDocument): vscode.CodeLens[] {
  const title = "New AMDGPU kernel";
  const command = { title, command: "asmlint.newKernel", arguments: [document.uri] };
  return canStartIn(document) ? [new vscode.CodeLens(new vscode.Range(0, 0, 0, 0), command)] : [];
}

function provideCodeActions(
  _document: vscode.TextDocument,
  _range: vscode.Range,
  context: vscode.CodeActionContext,
): vscode.CodeAction[] {
  const own = context.diagnostics.filter(({ source }) => source === "asmlint");
  const diagnostics = own.filter(({ message }) => message.includes("pick one with the quick fix"));
  const offers: vscode.CodeAction[] = [];
  if (diagnostics.length) {
    const command = { title: "Select a target...", command: "asmlint.selectTarget" };
    const kind = vscode.CodeActionKind.QuickFix;
    offers.push({ title: command.title, command, kind, diagnostics, isPreferred: true });
  }
  if (own.some(({ relatedInformation }) => relatedInformation?.length)) {
    const command = { title: "Step through the path", command: "asmlint.stepThroughPath" };
    offers.push({ title: command.title, command, kind: vscode.CodeActionKind.Empty });
  }
  return offers;
}

export function offerCommands(): vscode.Disposable {
  return vscode.Disposable.from(
    vscode.languages.registerCodeLensProvider(ASSEMBLY, { provideCodeLenses }),
    vscode.languages.registerCodeActionsProvider(CHECKED, { provideCodeActions }),
  );
}
