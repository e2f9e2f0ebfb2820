/** Connect the parts. The server starts only once an AMDGPU file is open. */
import * as vscode from "vscode";
import { provideExpanded, showExpanded } from "./commands/expanded";
import { showFreeRegisters } from "./commands/free";
import { stepThroughPath } from "./commands/path";
import { showReadme } from "./commands/readme";
import { Reports } from "./commands/report";
import { newKernel } from "./commands/start";
import { detectByContent } from "./detection";
import { activeEditor, isChecked } from "./language";
import { showOccupancy } from "./occupancy";
import { offerCommands } from "./offers";
import { Server } from "./server";
import { selectTarget, showTarget } from "./target";
import { literal, messageOf } from "./text";
import { followUnsaved } from "./unsaved";

let active: Server | undefined;

function command(name: string, run: (...args: unknown[]) => unknown): vscode.Disposable {
  return vscode.commands.registerCommand(name, async (...args: unknown[]) => {
    try {
      await run(...args);
    } catch (error) {
      void vscode.window.showErrorMessage(literal(messageOf(error)));
    }
  });
}

export function activate(context: vscode.ExtensionContext): void {
  const log = vscode.window.createOutputChannel("asmlint", { log: true });
  const server = (active = new Server(context.asAbsolutePath("dist/server"), log));
  const reports = new Reports(server, log);

  function startFor(document: vscode.TextDocument): void {
    if (server.state === "idle" && isChecked(document)) void server.restart();
  }

  function chooseAgain(): void {
    if (server.state !== "idle") void server.restart();
  }

  context.subscriptions.push(
    log,
    reports,
    showTarget(server),
    provideExpanded(server),
    showOccupancy(server),
    offerCommands(),
    followUnsaved(server),
    detectByContent(context.workspaceState, server),
    command("asmlint.newKernel", (clicked) => newKernel(server, clicked)),
    command("asmlint.showFreeRegisters", () => showFreeRegisters(server)),
    command("asmlint.stepThroughPath", () => stepThroughPath(server)),
    command("asmlint.run", (...args) =>
      server.run(args.length ? args : [activeEditor().document.uri.toString()]),
    ),
    command("asmlint.selectTarget", () => selectTarget(server)),
    command("asmlint.showExpanded", showExpanded),
    command("asmlint.showReport", (clicked) => reports.show(clicked)),
    command("asmlint.restart", () => server.restart()),
    command("asmlint.showReadme", () => showReadme(context.extensionUri)),
    command("asmlint.showLog", () => log.show()),
    vscode.workspace.onDidOpenTextDocument(startFor),
    vscode.workspace.onDidCloseTextDocument(({ uri }) => server.forget(uri)),
    vscode.workspace.onDidGrantWorkspaceTrust(chooseAgain),
    vscode.workspace.onDidChangeConfiguration((event) => {
      const affects = (name: string) => event.affectsConfiguration(name);
      if (affects("asmlint.path") || affects("asmlint.python")) chooseAgain();
      else if (affects("asmlint")) void server.sendSettings();
    }),
  );
  vscode.workspace.textDocuments.forEach(startFor);
}

export async function deactivate(): Promise<void> {
  await active?.stop();
}
