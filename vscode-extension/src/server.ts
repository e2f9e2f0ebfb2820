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
  /** An installed server of an older release leaves this out. */
  includes?: string[];
}

export interface Occupancy {
  kernel: string;
  firstLine: number;
  lastLine: number;
  wavesPerSimd: number;
  mostWavesPerSimd: number;
  explanation: string;
}

export interface FreeRun {
  file: string;
  text: string;
  length: number;
  allocated: boolean;
}

export interface Path {
  code: string;
  steps: { location: lsp.Location; message: string; text: string }[];
}

export interface Expansion {
  text: string;
  problems: string[];
}

const RUN = "asmlint.server.run";
const section = () => vscode.workspace.getConfiguration("asmlint");

export class Server {
  state: "idle" | "starting" | "running" | "stopped" = "idle";
  private client: lsp.LanguageClient | undefined;
  private initial: object = {};
  private turn = Promise.resolve();
  private readonly files = new Map<string, FileStatus>();
  private readonly changed = new vscode.EventEmitter<FileStatus | undefined>();
  /** Fires with a file's new status, or with nothing when the server's own state changes. */
  readonly onDidChange = this.changed.event;
  /** Called before a request whose answer may edit other files than its own. */
  beforeEdit = () => Promise.resolve();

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

  /** Wait until the server has read a file. */
  firstStatusOf(uri: vscode.Uri): Promise<FileStatus> {
    return new Promise((resolve, reject) => {
      const look = () => {
        const status = this.statusOf(uri);
        if (status) resolve(status);
        else if (this.state === "stopped") reject(new Error("The asmlint server is not running."));
        else return;
        listener.dispose();
      };
      const listener = this.onDidChange(look);
      look();
    });
  }

  statusOf(uri: vscode.Uri): FileStatus | undefined {
    return this.files.get(uri.toString());
  }

  /** The files that the open kernels include. */
  get included(): vscode.Uri[] {
    const all = [...this.files.values()].flatMap(({ includes }) => includes ?? []);
    return [...new Set(all)].map((uri) => vscode.Uri.parse(uri));
  }

  forget(uri: vscode.Uri): void {
    this.files.delete(uri.toString());
  }

  async sendSettings(): Promise<void> {
    await this.turn;
    if (!this.client?.needsStop()) return;
    const settings = { asmlint: serverSettings(section(), this.initial) };
    await this.client.sendNotification(lsp.DidChangeConfigurationNotification.type, { settings });
  }

  /** Tell of a buffer in another language. With no text, the file on disk counts again. */
  async sendUnsaved({ uri, version }: vscode.TextDocument, text: string | null): Promise<void> {
    if (this.state !== "running") return;
    await this.client?.sendNotification("asmlint/unsaved", { uri: uri.toString(), version, text });
  }

  expand(uri: vscode.Uri): Promise<Expansion> {
    return this.ask("expand", uri);
  }

  /** A whole HTML page. */
  async report(uri: vscode.Uri): Promise<string> {
    return (await this.ask<{ html: string }>("report", uri)).html;
  }

  occupancy(uri: vscode.Uri): Promise<Occupancy[]> {
    return this.ask("occupancy", uri);
  }

  freeRegisters(uri: vscode.Uri, firstLine: number, lastLine: number): Promise<FreeRun[]> {
    return this.execute("freeRegisters", [uri.toString(), firstLine, lastLine]);
  }

  paths(uri: vscode.Uri, line: number): Promise<Path[]> {
    return this.execute("paths", [uri.toString(), line]);
  }

  async setTarget(uri: vscode.Uri, target: string): Promise<void> {
    await this.beforeEdit();
    await this.execute("setTarget", [uri.toString(), target]);
  }

  async newKernel(uri: vscode.Uri, target: string): Promise<void> {
    await this.execute("newKernel", [uri.toString(), target]);
  }

  /** Run a kernel's launches, until they end, the user cancels them or the file is edited. */
  async run(args: unknown[]): Promise<void> {
    const location = vscode.ProgressLocation.Notification;
    const progress = { location, title: "Running on the CPU", cancellable: true };
    await vscode.window.withProgress(progress, (_, token) =>
      this.execute("run", args, token).catch((error: unknown) => {
        if (token.isCancellationRequested) return;
        throw isOvertaken(error) ? new Error("The run was stopped by an edit.") : error;
      }),
    );
  }

  /** Ask about a whole file, and again if an edit overtakes the question. */
  private async ask<Answer>(name: string, uri: vscode.Uri): Promise<Answer> {
    for (;;) {
      try {
        const answer = await this.execute<Answer | null>(name, [uri.toString()]);
        if (answer === null) throw new Error("This file was not checked; see its problems.");
        return answer;
      } catch (error) {
        if (!isOvertaken(error)) throw error;
      }
    }
  }

  private async execute<Answer>(
    name: string,
    args: unknown[],
    token?: vscode.CancellationToken,
  ): Promise<Answer> {
    await this.turn;
    if (!this.client?.needsStop()) throw new Error("The asmlint server is not running.");
    const params = { command: `asmlint.server.${name}`, arguments: args };
    return (await this.client.sendRequest(lsp.ExecuteCommandRequest.type, params, token)) as Answer;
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
        initializationOptions: () => (this.initial = serverSettings(section())),
        middleware: {
          provideRenameEdits: async (document, position, name, token, next) => {
            await this.beforeEdit();
            return next(document, position, name, token);
          },
          executeCommand: (command, args, next): unknown =>
            command === RUN
              ? vscode.commands.executeCommand("asmlint.run", ...(args as unknown[]))
              : next(command, args),
        },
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

function isOvertaken(error: unknown): boolean {
  return error instanceof lsp.ResponseError && error.code === lsp.LSPErrorCodes.ContentModified;
}

/** The server's messages quote settings, which an untrusted workspace can write. */
function showMessage({ type, message }: lsp.ShowMessageParams): void {
  if (type === lsp.MessageType.Error) void vscode.window.showErrorMessage(literal(message));
  else if (type === lsp.MessageType.Warning)
    void vscode.window.showWarningMessage(literal(message));
  else void vscode.window.showInformationMessage(literal(message));
}
