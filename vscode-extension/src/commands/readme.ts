/** Show the README with its pictures, which VS Code's page for an extension takes only from the web. */
import * as vscode from "vscode";

export async function showReadme(extension: vscode.Uri): Promise<void> {
  const page = vscode.Uri.joinPath(extension, "dist/illustrated/asmlint.md");
  await vscode.commands.executeCommand("markdown.showPreview", page);
}
