import assert from "node:assert/strict";
import { test } from "node:test";
import { asComments, literal } from "../../src/text";

test("a link or an icon stays text, and looks the same", () => {
  const text = "[run](command:x) $(bug)";
  assert.doesNotMatch(literal(text), /\]\(|\$\(/);
  assert.equal(literal(text).replaceAll("\u200b", ""), text);
});

test("every line of a message becomes a comment", () => {
  assert.equal(asComments(["a\r\ns_endpgm", "b"]), "; a\n; s_endpgm\n; b\n");
});
