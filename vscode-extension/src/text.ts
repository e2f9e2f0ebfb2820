/** Keep text from files and settings from being read as markup or as code. */

/** Notifications turn `[a](command:b)` into a link, and labels turn `$(a)` into an icon. */
export function literal(text: string): string {
  return text.replace(/([\]$])\(/g, "$1\u200b(");
}

export function asComments(lines: string[]): string {
  return lines
    .flatMap((line) => line.split(/\r\n?|\n/))
    .map((line) => `; ${line}\n`)
    .join("");
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
