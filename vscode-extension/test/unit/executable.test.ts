import assert from "node:assert/strict";
import { test } from "node:test";
import { chooseServer, type Wishes } from "../../src/executable";

const ASMLINT = "asmlint 0.1.0\n";
const PYTHON = "Python 3.12.1\n";

interface Scene extends Partial<Wishes> {
  /** Each program, and what it prints for --version. */
  programs: Record<string, string | undefined>;
  searchPath?: string;
  links?: Record<string, string>;
  trusted?: boolean;
  windows?: boolean;
}

async function choose(scene: Scene) {
  const { programs, searchPath = "/bin", links = {}, trusted = true, windows = false } = scene;
  const ran: string[] = [];
  const choice = await chooseServer(
    { ...scene, bundle: windows ? "C:\\bundle" : "/bundle" },
    { trusted, folders: [windows ? "c:\\Project" : "/project"] },
    {
      windows,
      searchPath,
      home: "/home/me",
      isProgram: (file) => file in programs,
      realPath: (file) => links[file] ?? file,
      output(file) {
        ran.push(file);
        return Promise.resolve(programs[file]);
      },
    },
  );
  return { ...choice, ran };
}

test("prefers the setting, then the environment, then PATH, then the bundle", async () => {
  const programs: Scene["programs"] = {
    "/home/me/asmlint": ASMLINT,
    "/env/bin/python": PYTHON,
    "/env/bin/asmlint": ASMLINT,
    "/bin/asmlint": ASMLINT,
    "/bin/python3": PYTHON,
  };
  const scene = { programs, selectedPython: "/env/bin/python" };
  assert.equal((await choose({ ...scene, path: "~/asmlint" })).command, "/home/me/asmlint");
  assert.equal((await choose(scene)).command, "/env/bin/asmlint");
  delete programs["/env/bin/asmlint"];
  assert.equal((await choose(scene)).command, "/bin/asmlint");
  delete programs["/bin/asmlint"];
  const { command, args } = await choose(scene);
  assert.deepEqual(
    [command, ...args],
    ["/env/bin/python", "-I", "-S", "/bundle/launch.py", "server"],
  );
});

test("finds a setting's program in the workspace or on PATH", async () => {
  const programs = { "/project/env/asmlint": ASMLINT, "/bin/mine": ASMLINT };
  for (const path of ["env/asmlint", "${workspaceFolder}/env/asmlint"]) {
    assert.equal((await choose({ programs, path })).command, "/project/env/asmlint");
  }
  assert.equal((await choose({ programs, path: "mine" })).command, "/bin/mine");
});

test("does not fall back from a wrong setting", async () => {
  const programs = { "/bin/asmlint": ASMLINT, "/bin/python3": PYTHON };
  await assert.rejects(
    choose({ programs, path: "/typo" }),
    /asmlint.path is "\/typo", but no such/,
  );
  await assert.rejects(choose({ programs, path: "/bin/python3" }), /does not run as asmlint/);
});

test("passes over a broken asmlint and an old Python", async () => {
  const programs = {
    "/bin/asmlint": undefined,
    "/bin/python3": "Python 3.9.6",
    "/bin/python3.11": "Python 3.11.2",
  };
  assert.equal((await choose({ programs })).command, "/bin/python3.11");
});

test("says that Python is missing or too old", async () => {
  await assert.rejects(choose({ programs: {} }), /needs Python 3.10 or later, but none was found/);
  await assert.rejects(
    choose({ programs: { "/bin/python3": "Python 3.9.6" } }),
    /but \/bin\/python3 is Python 3.9\./,
  );
});

test("never searches a relative entry of PATH", async () => {
  const programs = { asmlint: ASMLINT, "bin/asmlint": ASMLINT, "/bin/python3": PYTHON };
  assert.deepEqual((await choose({ programs, searchPath: ":.:bin:/bin" })).ran, ["/bin/python3"]);
});

test("runs nothing from an untrusted workspace, and nothing in it", async () => {
  const { ran, cwd, searchPath } = await choose({
    trusted: false,
    path: "/project/bin/asmlint",
    selectedPython: "/project/bin/python3",
    searchPath: "/project/bin:/project/..bin:/link:/other:/project2",
    links: { "/link": "/project/bin", "/other/python3": "/project/bin/python3" },
    programs: {
      "/project/bin/asmlint": ASMLINT,
      "/project/bin/python3": PYTHON,
      "/project/..bin/python3": PYTHON,
      "/link/python3": PYTHON,
      "/other/python3": PYTHON,
      "/project2/python3": PYTHON,
    },
  });
  assert.deepEqual([ran, cwd, searchPath], [["/project2/python3"], "/bundle", "/other:/project2"]);
});

test("refuses the user's own setting if it leads into an untrusted workspace", async () => {
  const programs = { "/project/env/python": PYTHON };
  for (const python of ["env/python", "${workspaceFolder}/env/python", "/project/env/python"]) {
    await assert.rejects(choose({ programs, python, trusted: false }), /untrusted workspace/);
  }
});

test("on Windows, finds an environment's script", async () => {
  const programs = { "C:\\conda\\python.exe": PYTHON, "C:\\conda\\Scripts\\asmlint.exe": ASMLINT };
  const { command } = await choose({ windows: true, programs, python: "C:/conda/python" });
  assert.equal(command, "C:\\conda\\Scripts\\asmlint.exe");
});

test("on Windows, passes over the Store's stub and an untrusted workspace in any case", async () => {
  const { ran, command } = await choose({
    windows: true,
    trusted: false,
    searchPath: '.;C:\\PROJECT\\bin;C:\\Store;"D:\\My Python"',
    programs: {
      "python.exe": PYTHON,
      "C:\\PROJECT\\bin\\python.exe": PYTHON,
      "C:\\Store\\python.exe": undefined,
      "D:\\My Python\\python.exe": PYTHON,
    },
  });
  assert.deepEqual(ran, ["C:\\Store\\python.exe", "D:\\My Python\\python.exe"]);
  assert.equal(command, ran[1]);
});
