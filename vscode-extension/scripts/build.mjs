// Bundles the client into dist/, with the licences of the packages that end up in it.
import { copyFileSync, cpSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { build } from "esbuild";

const { metafile } = await build({
  entryPoints: ["src/extension.ts"],
  outfile: "dist/extension.js",
  bundle: true,
  minify: true,
  keepNames: true,
  platform: "node",
  target: "node20",
  external: ["vscode"],
  metafile: true,
});

function notice(folder) {
  const { name, version } = JSON.parse(readFileSync(`${folder}/package.json`, "utf8"));
  const licence = readdirSync(folder).find((file) => /^licen[cs]e/i.test(file));
  if (!licence) throw new Error(`${name} has no licence file to ship`);
  return `==== ${name} ${version} ====\n\n${readFileSync(`${folder}/${licence}`, "utf8")}`;
}

const packages = Object.keys(metafile.inputs).flatMap(
  (file) => file.match(/^.*node_modules\/(?:@[^/]+\/)?[^/]+/) ?? [],
);
const notices = [
  "The licences of the Python packages are in server/libs/*.dist-info.\n",
  ...[...new Set(packages)].sort().map(notice),
];
writeFileSync("dist/THIRD-PARTY-NOTICES.txt", notices.join("\n"));
copyFileSync("../LICENSE", "dist/LICENSE.txt");

// VS Code's page for an extension loads pictures only from the web, and would show these broken.
// The Markdown preview loads them from disk, so a command opens a whole copy there.
const pointer = "For this page with its pictures, run **asmlint: Show README with Pictures**.\n\n";
const readme = readFileSync("README.md", "utf8");
writeFileSync("dist/README.md", readme.replace(/^!\[.*\s+/m, pointer).replace(/^!\[.*\s+/gm, ""));
cpSync("pictures", "dist/illustrated/pictures", { recursive: true });
writeFileSync("dist/illustrated/asmlint.md", readme);
