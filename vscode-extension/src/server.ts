/** Run the language server, and speak the parts of its protocol that are asmlint's own. */
import * as vscode from "vscode";
import * as lsp from "vscode-languageclient/node";
import { chooseServer, NoServer, type Choice } from "./executable";
import { CHECKED } from "./language";
import { processOptions, thisMachine } from "./machine";
import { selectedPython } from "./python";
import { serverSettings } from "./settings";
import { literal, messageOf } from "./text";

export interface FileStatus {
  uri: string;
  target: string | null;
  targets: string[];
  checking: boolean;
  through: string | null;
}

export interface Expansion {
  text: string;
  problems: string[];
}

const section = () => vscode.workspace.getConfiguration("asmlint");

export class Server {
  state: "idle" | "starting" | "running" | "stopped" = "idle";
  private client: lsp.LanguageClient | undefined;
  private turn = Promise.resolve();
  private readonly files = new Map<string, FileStatus>();
  private readonly changed = new vscode.EventEmitter<FileStatus | undefined>();
  /** Fires with a file's new status, or with nothing when the server's own state changes. */
  readonly onDidChange = this.changed.event;

  constructor(
    private readonly bundle: string,
    private readonly log: vscode.LogOutputChannel,
  ) {}

  /** Start the server, after ending any that runs. Calls take turns, so only one ever does. */
  restart(): Promise<void> {
    this.enter("starting");
    this.turn = this.turn
      .then(() => this.end())
      .then(() => this.start())
      .catch((error: unknown) => void this.fail(error));
    return this.turn;
  }

  stop(): Promise<void> {
    return (this.turn = this.turn.then(() => this.end()));
  }

  statusOf(uri: vscode.Uri): FileStatus | undefined {
    return this.files.get(uri.toString());
  }

  forget(uri: vscode.Uri): void {
    this.files.delete(uri.toString());
  }

  async sendSettings(): Promise<void> {
    await this.turn;
    if (!this.client?.needsStop()) return;
    const settings = { asmlint: serverSettings(section()) };
    await this.client.sendNotification(lsp.DidChangeConfigurationNotification.type, { settings });
  }

  async expand(uri: vscode.Uri): Promise<Expansion> {
    return (await this.execute("asmlint.server.expand", uri.toString())) as Expansion;
  }

  /** A whole HTML page. */
  async report(uri: vscode.Uri): Promise<string | undefined> {
    const answer = await this.execute("asmlint.server.report", uri.toString());
    return (answer as { html: string } | null)?.html;
  }

  async setTarget(uri: vscode.Uri, target: string): Promise<void> {
    await this.execute("asmlint.server.setTarget", uri.toString(), target);
  }

  private async execute(command: string, ...args: string[]): Promise<unknown> {
    await this.turn;
    if (!this.client?.needsStop()) throw new Error("The asmlint server is not running.");
    return this.client.sendRequest(lsp.ExecuteCommandRequest.type, { command, arguments: args });
  }

  private async choose(): Promise<Choice> {
    const trusted = vscode.workspace.isTrusted;
    const folders = (vscode.workspace.workspaceFolders ?? [])
      .filter(({ uri }) => uri.scheme === "file")
      .map(({ uri }) => uri.fsPath);
    const path = section().get<string>("path");
    const python = section().get<string>("python");
    const selected = trusted && !path && !python ? await selectedPython(this.log) : undefined;
    const wishes = { path, python, selectedPython: selected, bundle: this.bundle };
    return chooseServer(wishes, { trusted, folders }, thisMachine);
  }

  private async start(): Promise<void> {
    this.enter("starting");
    const choice = await this.choose();
    const { command, args } = choice;
    this.log.info(`Starting the server (${choice.origin}): ${[command, ...args].join(" ")}`);
    const client = new lsp.LanguageClient(
      "asmlint",
      "asmlint",
      { command, args, options: processOptions(choice) },
      {
        documentSelector: CHECKED,
        outputChannel: this.log,
        initializationOptions: () => serverSettings(section()),
      },
    );
    client.onNotification("asmlint/status", (status: FileStatus) => {
      this.files.set(vscode.Uri.parse(status.uri).toString(), status);
      this.changed.fire(status);
    });
    client.onNotification(lsp.ShowMessageNotification.type, showMessage);
    client.onDidChangeState(({ newState }) => {
      if (this.client !== client) return;
      if (newState === lsp.State.Running) this.enter("running");
      else this.enter(newState === lsp.State.Starting ? "starting" : "stopped");
    });
    this.client = client;
    // Not awaited, so that a server that never answers can still be restarted.
    client.start().catch((error: unknown) => this.log.error(messageOf(error)));
  }

  private async end(): Promise<void> {
    const client = this.client;
    this.client = undefined;
    await client?.dispose().catch((error: unknown) => this.log.warn(messageOf(error)));
  }

  private enter(state: Server["state"]): void {
    this.state = state;
    if (state !== "running") this.files.clear();
    this.changed.fire(undefined);
  }

  private async fail(error: unknown): Promise<void> {
    this.enter("stopped");
    this.log.error(messageOf(error));
    const setting = error instanceof NoServer ? error.setting : "asmlint";
    const answer = await vscode.window.showErrorMessage(
      literal(messageOf(error)),
      "Open Settings",
      "Retry",
    );
    if (answer === "Retry") await this.restart();
    else if (answer) await vscode.commands.executeCommand("workbench.action.openSettings", setting);
  }
}

/** The server's messages quote settings, which an untrusted workspace can write. */
function showMessage({ type, message }: lsp.ShowMessageParams): void {
  if (type === lsp.MessageType.Error) void vscode.window.showErrorMessage(literal(message));
  else if (type === lsp.MessageType.Warning)
    void vscode.window.showWarningMessage(literal(message));
  else void vscode.window.showInformationMessage(literal(message));
}
