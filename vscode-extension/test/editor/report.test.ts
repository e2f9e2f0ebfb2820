/** The page that `asmlint report` writes, in real Chromium. */
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, before, it } from "node:test";
import { pathToFileURL } from "node:url";
import type { Browser, BrowserContextOptions, Locator, Page } from "playwright-core";
import { eventually, GEMM, launchChromium, program } from "./driver";

const HEADER = "; asmlint: target=gfx942 workgroup-size=64\n";
const folder = fs.mkdtempSync(join(tmpdir(), "asmlint-"));
let browser: Browser;

before(async () => {
  browser = await launchChromium();
});
after(async () => {
  await browser.close();
  fs.rmSync(folder, { recursive: true });
});

/** Open a text's report, which must ask for no other file and break no rule of its own policy. */
async function open(text: string, options: BrowserContextOptions = {}): Promise<Page> {
  const file = join(folder, "report.html");
  const flags = ["report", "-", "--isolated", "--output-format=html", "-o", file];
  execFileSync(process.env.ASMLINT ?? program("asmlint"), flags, { input: text });
  const page = await browser.newPage(options);
  const events: string[] = [];
  page.on("request", (request) => events.push(request.url()));
  page.on("console", (message) => events.push(message.text()));
  await page.goto(pathToFileURL(file).href);
  assert.deepEqual(events, [page.url()]);
  return page;
}

async function isInView(locator: Locator): Promise<boolean> {
  const box = await locator.boundingBox();
  return !!box && box.y >= 0 && box.y + box.height <= locator.page().viewportSize()!.height;
}

async function brightness(page: Page, property: string): Promise<number> {
  const colour = await page.evaluate<string>(`getComputedStyle(document.body).${property}`);
  return Math.max(...colour.match(/\d+/g)!.map(Number));
}

it("leads from the costliest line to the listing, and from there to a heat map", async () => {
  const page = await open(GEMM);
  await page.locator("table a").first().click();
  assert.match(await page.locator(":target").innerText(), /memory stall \d+\s+s_waitcnt vmcnt/);
  assert.ok(await isInView(page.locator(":target")));
  await page.locator(".listing a", { hasText: "4-way" }).first().click();
  const lanes = page.locator(":target .map .heat2");
  assert.equal(await lanes.count(), 64);
  assert.ok(await isInView(lanes.first()));
  assert.match(await page.locator(".advice").innerText(), /Pad each row of 128 bytes to 160/);
});

it("follows a light or dark preference", async () => {
  const page = await open(GEMM, { colorScheme: "light" });
  assert.ok((await brightness(page, "backgroundColor")) > (await brightness(page, "color")) + 150);
  await page.emulateMedia({ colorScheme: "dark" });
  assert.ok((await brightness(page, "color")) > (await brightness(page, "backgroundColor")) + 150);
});

it("fits a narrow window", async () => {
  const page = await open(GEMM, { viewport: { width: 400, height: 800 } });
  assert.equal(await page.evaluate("document.documentElement.scrollWidth"), 400);
});

it("marks a bank that takes all of a buffer's load", async () => {
  const page = await open(`${HEADER}v_lshlrev_b32 v1, 7, v0\nds_read_b32 v2, v1 offset:8\n`);
  assert.match(await page.locator(".buffer summary").innerText(), /IMBALANCED on bank 2$/);
  assert.deepEqual(await page.locator(".load .heavy").allTextContents(), [
    "bank 2: 64 dwords, imbalanced",
  ]);
});

it("shows markup in the source as text", async () => {
  const comment = '; </span></p><script>document.title = "ran"</script><img src="x"> &amp;';
  const page = await open(`${HEADER}"<i>name</i>":\ns_nop 1 ${comment}\n`);
  assert.equal(await page.locator("#L3 > :last-child").innerText(), `s_nop 1 ${comment}`);
  assert.match(await page.locator("h2").first().innerText(), /<i>name<\/i>/);
  assert.equal(await page.locator("script, img, h2 i").count(), 0);
  assert.equal(await page.title(), "<stdin>: asmlint report");
});

it("reaches the far end of 10,000 lines without laying out the middle", async () => {
  const reads = Array.from(
    { length: 2500 },
    (_, n) =>
      `ds_read_b32 v2, v1 offset:${4 * n}\ns_waitcnt lgkmcnt(0)\nv_mov_b32 v3, v2\ns_nop 0\n`,
  );
  const page = await open(
    `${HEADER}v_lshlrev_b32 v1, 3, v0\n${reads.join("")}again:\ns_nop 15\ns_cbranch_scc1 again\n`,
  );
  assert.ok((await page.locator(".access .banks").count()) <= 32);
  await page.locator("table a").first().click();
  await eventually(() => isInView(page.locator("#L10004")));
  const laidOut = "document.getElementById('L5000').checkVisibility({contentVisibilityAuto: true})";
  assert.equal(await page.evaluate(laidOut), false);
});
