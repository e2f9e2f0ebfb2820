import assert from "node:assert/strict";
import { test } from "node:test";
import { serverSettings } from "../../src/settings";

test("sends what the user set for the server, and null for the rest", () => {
  const set: Record<string, unknown> = { target: "gfx942", "inlayHints.waits": false, path: "/a" };
  const sent = serverSettings({
    get: (name) => set[name] ?? "a default",
    inspect: (name) => ({ workspaceValue: set[name] }),
  });
  assert.deepEqual(sent, {
    target: "gfx942",
    workgroupSize: null,
    waveSize: null,
    select: null,
    ignore: null,
    includePaths: null,
    defines: null,
    pedantic: null,
    inlayHints: { waits: false },
  });
});

test("clears a newer setting only if the server started with it", () => {
  const unset = { get: () => "hint", inspect: () => ({}) };
  assert.equal("acceptedFindings" in serverSettings(unset), false);
  assert.equal(serverSettings(unset, { acceptedFindings: "hide" }).acceptedFindings, null);
});
