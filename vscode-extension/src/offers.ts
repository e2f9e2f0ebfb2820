/** Lenses and quick fixes that lead to this extension's own commands. */
import * as vscode from "vscode";
import { CHECKED } from "./language";
import { canStartIn } from "./start";

const ASSEMBLY = [...CHECKED, { scheme: "file", pattern: "**/*.{s,S,asm}" }];

function provideCodeLenses(document: vscode.TextDocument): vscode.CodeLens[] {
  const title = "New AMDGPU kernel";
  const command = { title, command: "asmlint.newKernel", arguments: [document.uri] };
  return canStartIn(document) ? [new vscode.CodeLens(new vscode.Range(0, 0, 0, 0), command)] : [];
}

function action(title: string, command: string, kind: vscode.CodeActionKind, isPreferred = false) {
  return Object.assign(new vscode.CodeAction(title, kind), {
    command: { title, command },
    isPreferred,
  });
}

function provideCodeActions(
  _document: vscode.TextDocument,
  _range: vscode.Range,
  { diagnostics }: vscode.CodeActionContext,
): vscode.CodeAction[] {
  const own = diagnostics.filter(({ source }) => source === "asmlint");
  const { QuickFix, Empty } = vscode.CodeActionKind;
  const offers = [];
  if (own.some(({ message }) => message.includes("pick one with the quick fix"))) {
    offers.push(action("Select a target...", "asmlint.selectTarget", QuickFix, true));
  }
  if (own.some(({ relatedInformation }) => relatedInformation?.length)) {
    offers.push(action("Step through the path", "asmlint.stepThroughPath", Empty));
  }
  return offers;
}

export function offerCommands(): vscode.Disposable {
  return vscode.Disposable.from(
    vscode.languages.registerCodeLensProvider(ASSEMBLY, { provideCodeLenses }),
    vscode.languages.registerCodeActionsProvider(CHECKED, { provideCodeActions }),
  );
}
