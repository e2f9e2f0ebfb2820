/** Choose the server to run: the setting, the Python environment, PATH, then the bundled one. */
import type { Machine, Place } from "./machine";
import { Programs, type Workspace } from "./programs";

export interface Wishes {
  /** The settings `asmlint.path` and `asmlint.python`. */
  path?: string;
  python?: string;
  /** The interpreter selected in the Python extension. */
  selectedPython?: string;
  /** The folder of the bundled server. */
  bundle: string;
}

export interface Choice extends Place {
  origin: "setting" | "Python environment" | "PATH" | "bundled";
  command: string;
  args: string[];
}

/** Its message tells the user what to do, and `setting` is where to do it. */
export class NoServer extends Error {
  constructor(
    message: string,
    readonly setting: string,
  ) {
    super(message);
  }
}

const OLDEST_MINOR = 10;
const NEED = `asmlint needs Python 3.${OLDEST_MINOR} or later`;
// The system's python3 is too old on macOS and RHEL, where a newer one has a longer name.
const VERSIONED = [14, 13, 12, 11, 10].map((minor) => `python3.${minor}`);

export async function chooseServer(
  wishes: Wishes,
  workspace: Workspace,
  machine: Machine,
): Promise<Choice> {
  const programs = new Programs(machine, workspace);
  const { path } = programs;
  const place = {
    // Version managers such as pyenv let a file in the current folder pick the interpreter.
    cwd: (workspace.trusted && workspace.folders[0]) || wishes.bundle,
    searchPath: programs.searchFolders.join(path.delimiter),
  };
  const untrusted = workspace.trusted ? "" : " Programs in an untrusted workspace are not run.";

  function required(setting: string, value: string): string {
    const found = programs.fromSetting(value);
    if (found) return found;
    throw new NoServer(
      `${setting} is "${value}", but no such program was found.${untrusted}`,
      setting,
    );
  }

  async function installed(origin: Choice["origin"], candidates: string[]) {
    for (const command of candidates) {
      const version = await machine.output(command, ["--version"], place);
      if (version?.startsWith("asmlint ")) return { ...place, origin, command, args: ["server"] };
    }
    return undefined;
  }

  async function bundled(pythons: string[]): Promise<Choice> {
    let tooOld: string | undefined;
    for (const command of pythons) {
      const printed = await machine.output(command, ["--version"], place);
      const version = /^Python 3\.(\d+)/.exec(printed ?? "");
      if (!version) continue;
      if (Number(version[1]) >= OLDEST_MINOR) {
        const args = ["-I", "-S", path.join(wishes.bundle, "launch.py"), "server"];
        return { ...place, origin: "bundled", command, args };
      }
      tooOld ??= `${command} is ${version[0]}`;
    }
    const fault = tooOld ?? (wishes.python ? `${pythons[0]} is not Python 3` : "none was found");
    const advice = "Install it, or give its path in the setting asmlint.python.";
    throw new NoServer(`${NEED}, but ${fault}. ${advice}${untrusted}`, "asmlint.python");
  }

  if (workspace.trusted && wishes.path) {
    const command = required("asmlint.path", wishes.path);
    const choice = await installed("setting", [command]);
    if (choice) return choice;
    throw new NoServer(
      `asmlint.path names ${command}, which does not run as asmlint.`,
      "asmlint.path",
    );
  }

  const named = wishes.python ? required("asmlint.python", wishes.python) : undefined;
  const selected = workspace.trusted && wishes.selectedPython;
  const python = named ?? (selected ? programs.fromSetting(selected) : undefined);
  if (workspace.trusted) {
    const beside = python ? [path.dirname(python), path.join(python, "..", "Scripts")] : [];
    const choice =
      (await installed("Python environment", programs.named("asmlint", beside))) ??
      (await installed("PATH", programs.named("asmlint")));
    if (choice) return choice;
  }

  if (named) return bundled([named]);
  const names = machine.windows ? ["py", "python", "python3"] : ["python3", "python", ...VERSIONED];
  const onPath = names.flatMap((name) => programs.named(name));
  return bundled(python ? [python, ...onPath] : onPath);
}
