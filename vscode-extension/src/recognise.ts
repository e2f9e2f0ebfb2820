/** Tell AMDGPU assembly from the other languages that share its file names. */
import { minimatch } from "minimatch";

const ASSEMBLY_NAME = /\.(?:s|asm|inc)$/i;
const LISTING_NAME = /\.(?:dis|disasm|dump|isa|lst|objdump)$/i;
const LISTING = /^\s{0,8}\S.*:[ \t]+file format elf64-amdgpu\b/i;
const OWN_COMMENT = /(?:;|\/\/)[ \t]*asmlint:/;
const COMMENT = /\/\*[^]*?(?:\*\/|$)|(?:;|\/\/).*|"(?:[^"\\\n]|\\.)*"?/g;
const LABEL = /^[\w.$]+:\s*/;
const STATEMENT = /^(?:\.[a-z]|[\w.$]+\s*=\s*[\w(.-]+(?:\s*[-+*<]|$))/i;
const DIRECTIVE = /^\.(?:amd(?:gcn|hsa|gpu|_kernel)_|hsa_code_object_)|\.amdgcn\.[a-z]/;
const FAMILY = /^(?:[sv]|ds|t?buffer|global|flat|scratch)_/i;
const TYPED =
  /_(?:(?:bf|[biuf])(?:8|16|24|32|64|96|128)|dword(?:x\d+)?|[us]?(?:byte|short))(?:_|$)/i;
const CONTROL = /^s_(?:waitcnt|nop|barrier|endpgm|branch|cbranch_\w+|setprio)$/i;
/** What follows a name that is being defined or called, in other assemblers and in C. */
const NOT_OPERANDS = /^(?:[=:(,.]|(?:equ|d[bwdq]|res[bwdq]|times|proc|macro)\b)/i;
const SP3 = /^(?:shader\s+\w+$|var\s+\w+\s*=)/;
const FOREIGN =
  /%[re](?:[a-d]x|[sb]p|[sd]i)\b|^\w+\s+(?:[re][a-d]x|[xw]\d+|v\d+\.\w+),|^(?:ret[ql]?|blr|bx\s+lr)$/i;

/** Whether a file is worth reading, given its path and the language that it has now. */
export function isCandidate(path: string, languageId: string): boolean {
  return ASSEMBLY_NAME.test(path) || LISTING_NAME.test(path) || languageId === "plaintext";
}

export function hasAssemblyName(path: string): boolean {
  return ASSEMBLY_NAME.test(path);
}

/** An untitled buffer can be anything, so prose or a program that quotes assembly must not count. */
export function isAmdgpuBuffer(text: string): boolean {
  const statements = statementsOf(text).filter(Boolean);
  const start = statements.slice(0, 10);
  const fitting = start.filter((one) => STATEMENT.test(one) || FAMILY.test(one));
  return (
    LISTING.test(text.slice(0, 2000)) ||
    (2 * fitting.length >= start.length && isAmdgpu(".s", text))
  );
}

function statementsOf(text: string): string[] {
  return text
    .replace(COMMENT, " ")
    .split("\n")
    .map((line) => line.trim().replace(LABEL, ""));
}

/** Plain text may quote assembly, so under other names only a whole listing counts. */
export function isAmdgpu(path: string, text: string): boolean {
  if (LISTING.test(text.slice(0, 2000))) return true;
  if (!ASSEMBLY_NAME.test(path) && !LISTING_NAME.test(path)) return false;
  let lead = 0;
  const statements = statementsOf(text);
  for (const statement of statements) {
    if (DIRECTIVE.test(statement)) return true;
    if (SP3.test(statement)) return false;
    if (FOREIGN.test(statement)) lead -= 1;
    else if (isInstruction(statement)) lead += 1;
  }
  // The last line may be an instruction whose operands are still to be typed.
  const isBegun = isInstruction(`${statements.filter(Boolean).at(-1)} 0`);
  return lead > 0 || (lead === 0 && (isBegun || OWN_COMMENT.test(text)));
}

function isInstruction(statement: string): boolean {
  const [, mnemonic = "", operands = ""] = /^(\w+)\s*(.*)/.exec(statement) ?? [];
  if (!FAMILY.test(mnemonic) || NOT_OPERANDS.test(operands)) return false;
  return CONTROL.test(mnemonic) || (TYPED.test(mnemonic) && operands !== "");
}

/** Whether a pattern of `files.associations` covers a path, which has forward slashes. */
export function isAssociated(path: string, patterns: string[]): boolean {
  const options = { matchBase: true, nocase: true, dot: true, nonegate: true, nocomment: true };
  // A URI's path has a slash before a drive letter, and a pattern does not.
  const plain = path.replace(/^\/(?=[a-z]:)/i, "");
  return patterns.some((pattern) => minimatch(plain, pattern, options));
}
