/** Ask Microsoft's Python extension, if it is installed, which interpreter is selected. */
import * as vscode from "vscode";

interface Environments {
  getActiveEnvironmentPath(resource?: vscode.Uri): { path: string };
  resolveEnvironment(path: {
    path: string;
  }): Promise<{ executable: { uri?: vscode.Uri } } | undefined>;
}

const PATIENCE_MS = 5000;

async function ask(): Promise<string | undefined> {
  const extension = vscode.extensions.getExtension<{ environments: Environments }>(
    "ms-python.python",
  );
  if (!extension) return undefined;
  const { environments } = await extension.activate();
  const active = environments.getActiveEnvironmentPath(vscode.workspace.workspaceFolders?.[0]?.uri);
  return (await environments.resolveEnvironment(active))?.executable.uri?.fsPath;
}

export async function selectedPython(log: vscode.LogOutputChannel): Promise<string | undefined> {
  const late = new Promise<never>((_, reject) => {
    setTimeout(reject, PATIENCE_MS, new Error("it did not answer in time"));
  });
  return Promise.race([ask(), late]).catch((error: unknown) => {
    log.warn(`Going on without the Python extension's interpreter: ${String(error)}`);
    return undefined;
  });
}
