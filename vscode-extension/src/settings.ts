/** The settings that the server is sent. */

/** The part of VS Code's WorkspaceConfiguration that is needed here. */
export interface Section {
  get(name: string): unknown;
  inspect(name: string): { globalValue?: unknown; workspaceValue?: unknown } | undefined;
}

const PLAIN = [
  "target",
  "workgroupSize",
  "waveSize",
  "select",
  "ignore",
  "includePaths",
  "defines",
  "pedantic",
];
/** An installed server of an older release complains of these, even if they are null. */
const NEWER = ["acceptedFindings"];
const HINTS = ["registers", "conflicts", "waits", "liveRegisters"];

/** What the user has not set is null, so that it neither hides another source nor lingers. */
export function serverSettings(section: Section, initial: object = {}): Record<string, unknown> {
  function given(name: string): unknown {
    const found = section.inspect(name);
    const isSet = found?.globalValue !== undefined || found?.workspaceValue !== undefined;
    return isSet ? section.get(name) : null;
  }
  const hints = HINTS.map((name) => [name, given(`inlayHints.${name}`)] as const);
  const newer = NEWER.filter((name) => given(name) !== null || name in initial);
  return {
    ...Object.fromEntries([...PLAIN, ...newer].map((name) => [name, given(name)])),
    inlayHints: Object.fromEntries(hints.filter(([, value]) => value !== null)),
  };
}
