/** Choose among real programs, in folders that are laid out as on macOS and on Windows. */
import assert from "node:assert/strict";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { after, test } from "node:test";
import { chooseServer, type Wishes } from "../../src/executable";
import { isSameFile } from "../../src/files";
import { thisMachine, type Machine } from "../../src/machine";

const disk = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "asmlint-")));
after(() => fs.rmSync(disk, { recursive: true }));

function install(path: string, script: string): string {
  const file = join(disk, path);
  fs.mkdirSync(dirname(file), { recursive: true });
  fs.writeFileSync(file, `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  return file;
}

function choose(machine: Machine, folder: string, wishes: Partial<Wishes> = {}) {
  return chooseServer({ bundle: folder, ...wishes }, { trusted: true, folders: [folder] }, machine);
}

test("on macOS, passes over Apple's Python for Homebrew's, and prefers an environment", async () => {
  install("usr/bin/python3", "echo Python 3.9.6");
  install("usr/bin/python", "echo 'xcode-select: no developer tools' >&2; exit 1");
  const cellar = install("opt/homebrew/Cellar/python@3.12/bin/python3.12", "echo Python 3.12.4");
  const brewed = join(disk, "opt/homebrew/bin/python3.12");
  fs.mkdirSync(dirname(brewed));
  fs.symlinkSync(cellar, brewed);
  const home = join(disk, "Users/Zoë Q");
  const asmlint = install("Users/Zoë Q/my env/bin/asmlint", "echo asmlint 0.1.0");
  fs.symlinkSync(cellar, join(dirname(asmlint), "python"));
  const mac = { ...thisMachine, home, searchPath: `${disk}/usr/bin:${dirname(brewed)}` };
  assert.equal((await choose(mac, home)).command, brewed);
  assert.equal((await choose(mac, home, { python: "~/my env/bin/python" })).command, asmlint);
  assert.ok(isSameFile(brewed, cellar, mac));
});

test("on Windows, passes over the Store's stub for the launcher, and finds a venv", async () => {
  const onDisk = (path: string) => join(disk, path.toLowerCase().replaceAll("\\", "/"));
  const windows: Machine = {
    windows: true,
    home: "C:\\Users\\Me",
    searchPath: 'C:\\Users\\Me\\WindowsApps;"C:\\Program Files\\Launcher"',
    isProgram: (file) => thisMachine.isProgram(onDisk(file)),
    realPath: (file) => file,
    output: (file, args, place) =>
      thisMachine.output(onDisk(file), args, { ...place, cwd: onDisk(place.cwd) }),
  };
  const project = "c:\\Users\\Me";
  install("c:/users/me/windowsapps/python.exe", "echo Python was not found; exit 49");
  await assert.rejects(choose(windows, project), /none was found/);
  install("c:/program files/launcher/py.exe", "printf 'Python 3.13.1\\r\\n'");
  const { command, args } = await choose(windows, project);
  assert.deepEqual(
    [command, ...args],
    ["C:\\Program Files\\Launcher\\py.exe", "-I", "-S", `${project}\\launch.py`, "server"],
  );
  install("c:/users/me/.venv/scripts/python.exe", "printf 'Python 3.12.0\\r\\n'");
  install("c:/users/me/.venv/scripts/asmlint.exe", "printf 'asmlint 0.1.0\\r\\n'");
  const chosen = await choose(windows, project, {
    python: "${workspaceFolder}/.venv/Scripts/python",
  });
  assert.equal(chosen.command, `${project}\\.venv\\Scripts\\asmlint.exe`);
  assert.ok(isSameFile("C:\\Kernels\\K.inc", "c:\\kernels\\k.INC", windows));
});
