/** Find programs by absolute path, so that the system's own search never looks in a workspace. */
import { posix, win32, type PlatformPath } from "node:path";
import type { Machine } from "./machine";

export interface Workspace {
  trusted: boolean;
  folders: string[];
}

export class Programs {
  readonly path: PlatformPath;
  /** PATH without its relative entries, and without those in an untrusted workspace. */
  readonly searchFolders: string[];

  constructor(
    private readonly machine: Machine,
    private readonly workspace: Workspace,
  ) {
    this.path = machine.windows ? win32 : posix;
    this.searchFolders = machine.searchPath
      .split(this.path.delimiter)
      .map((entry) => entry.replace(/^"(.*)"$/, "$1"))
      .filter((entry) => this.path.isAbsolute(entry) && this.isAllowed(entry));
  }

  named(name: string, folders = this.searchFolders): string[] {
    return [...new Set(folders)].flatMap((folder) => this.at(this.path.join(folder, name)));
  }

  /** A setting holds a name on PATH, or a path that may start at home or in the workspace. */
  fromSetting(value: string): string | undefined {
    if (this.path.basename(value) === value) return this.named(value)[0];
    const file = value
      .replace(/^~(?=[/\\])/, () => this.machine.home)
      .replace(/^\$\{workspaceFolder\}/, ".");
    if (this.path.isAbsolute(file)) return this.at(this.path.normalize(file))[0];
    return this.workspace.trusted ? this.named(file, this.workspace.folders)[0] : undefined;
  }

  private at(file: string): string[] {
    const program = this.machine.windows && !/\.exe$/i.test(file) ? `${file}.exe` : file;
    return this.machine.isProgram(program) && this.isAllowed(program) ? [program] : [];
  }

  private isAllowed(file: string): boolean {
    if (this.workspace.trusted) return true;
    const spellings = (name: string) => [name, this.machine.realPath(name)];
    return !this.workspace.folders
      .flatMap(spellings)
      .some((folder) => spellings(file).some((name) => this.contains(folder, name)));
  }

  private contains(folder: string, file: string): boolean {
    const relative = this.path.relative(folder, file);
    return relative.split(this.path.sep)[0] !== ".." && !this.path.isAbsolute(relative);
  }
}
