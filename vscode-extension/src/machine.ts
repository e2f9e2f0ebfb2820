/** What choosing a program needs from the operating system. */
import { execFile } from "node:child_process";
import { accessSync, constants, realpathSync } from "node:fs";
import { homedir } from "node:os";

export interface Machine {
  windows: boolean;
  home: string;
  searchPath: string;
  isProgram(file: string): boolean;
  realPath(file: string): string;
  /** What a program prints, or undefined if it fails. */
  output(file: string, args: string[], place: Place): Promise<string | undefined>;
}

/** The current folder and the PATH that a program runs with. */
export interface Place {
  cwd: string;
  searchPath: string;
}

export function processOptions({ cwd, searchPath }: Place) {
  // Windows spells it `Path`, and would be given both.
  const others = Object.entries(process.env).filter(([name]) => name.toUpperCase() !== "PATH");
  return { cwd, env: { ...Object.fromEntries(others), PATH: searchPath } };
}

export const thisMachine: Machine = {
  windows: process.platform === "win32",
  home: homedir(),
  searchPath: process.env.PATH ?? "",
  isProgram(file) {
    try {
      accessSync(file, constants.X_OK);
      return true;
    } catch {
      return false;
    }
  },
  realPath(file) {
    try {
      return realpathSync.native(file);
    } catch {
      return file;
    }
  },
  async output(file, args, place) {
    const options = { ...processOptions(place), timeout: 30_000, windowsHide: true };
    return new Promise<string | undefined>((resolve) => {
      execFile(file, args, options, (error, printed) => resolve(error ? undefined : printed));
    }).catch(() => undefined); // A file that is no program can make execFile itself throw.
  },
};
