"""Run LLVM's hazard passes, or its wait counter pass, on whole functions."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from .llvm import TRIPLE, run, target_flags
from .mir import LABEL, MARK, translate

HAZARDS = "post-RA-hazard-rec,amdgpu-wait-sgpr-hazards"
WAITS = "si-insert-waitcnts"

# LLVM adds these after the passes in question. It sets expert scheduling mode within one.
_LATER = ("s_delay_alu", "s_clause", "s_set_vgpr_msb", "s_code_end")
_EXPERT = "HW_REG_WAVE_SCHED_MODE"
_CALLS = ("s_swappc_b64", "s_swap_pc_i64")
_RETURNS = ("s_setpc_b64", "s_set_pc_i64")
_NO_FALLTHROUGH = ("s_branch", "s_endpgm", *_RETURNS)
_LONG_BRANCH = re.compile(r"(\.LBB\w+)-\.Lpost_")
_METADATA = re.compile(r"^\s*\.amdgpu_metadata\b.*?\.end_amdgpu_metadata", re.S | re.M)

# For each line, what LLVM puts just before it, in MIR. A line that it changes has its new form too.
Additions = dict[int, list[str]]


@dataclass
class Function:
    """Instructions by their line numbers, and the line that follows each label."""

    is_kernel: bool = True
    is_expert: bool = False
    code: dict[int, str] = field(default_factory=dict)
    labels: dict[str, int] = field(default_factory=dict)

    def after(self, line: int) -> int | None:
        """Return the next line that has an instruction."""
        return next((number for number in self.code if number > line), None)


def read_functions(text: str) -> list[Function]:
    """Split a compiler's output into its functions. Text with no `.type` is one kernel."""
    text = _METADATA.sub(lambda found: "\n" * found[0].count("\n"), text)
    names = set(re.findall(r"^\s*\.type\s+(\S+?),\s*@function", text, re.M))
    kernels = set(re.findall(r"^\s*\.amdhsa_kernel\s+(\S+)", text, re.M))
    functions, waiting, far = [Function()], [], ""
    for number, line in enumerate(text.split("\n"), 1):
        line = line.partition(";")[0].strip()
        if found := _LONG_BRANCH.search(line):
            far = found[1]
        if far and line.startswith((*_RETURNS, "s_add_pc_i64")):
            line, far = f"s_branch {far}", ""
        if line.endswith(":"):
            waiting.append(line[:-1])
            functions += [Function(line[:-1] in kernels)] * (line[:-1] in names)
        elif _EXPERT in line:
            functions[-1].is_expert = True
        elif re.match(r"[a-z]", line) and not line.startswith(_LATER):
            # The verifier wants to know which array an indexed move is in, and the text lacks that.
            functions[-1].code[number] = re.sub(r"^v_movrel[sd]_", "v_mov_", line)
            functions[-1].labels |= dict.fromkeys(waiting, number)
            waiting = []
    return [function for function in functions if function.code]


class Oracle:
    """Answers for one processor and wave size, and remembers the MIR of each instruction."""

    def __init__(self, subtarget: str, wave_size: int, names_halves: bool = False) -> None:
        self._subtarget = subtarget
        self._features = f"wavefrontsize{wave_size}", *["real-true16"] * names_halves
        self._mir: dict[str, str] = {}

    def additions(
        self, passes: str, questions: Sequence[tuple[Function, Collection[int]]]
    ) -> list[Additions]:
        """Say what some passes add to each function, once some of its lines are left out."""
        if not questions:
            return []
        texts = {text for function, _ in questions for text in function.code.values()}
        if new := sorted(texts - self._mir.keys()):
            self._mir |= translate(self._subtarget, new, *self._features)
        bodies = ["".join(self._body(*question, passes == WAITS)) for question in questions]
        heads = "".join(_declaration(n, function) for n, (function, _) in enumerate(questions))
        module = f"--- |\n{heads}...\n" + "".join(
            f"---\nname: f{number}\nmachineFunctionInfo:\n"
            f"  isEntryFunction: {str(function.is_kernel).lower()}\nbody: |\n{body}...\n"
            for number, ((function, _), body) in enumerate(zip(questions, bodies, strict=True))
        )
        flags = f"-mtriple={TRIPLE}", *target_flags(self._subtarget, *self._features)
        output = run("llc", *flags, f"-run-pass={passes}", "-x", "mir", "-o", "-", text=module)
        answers = re.findall(r"^body:(.*?)^\.\.\.$", output, re.M | re.S)
        return [_difference(*pair) for pair in zip(bodies, answers, strict=True)]

    def _body(self, function: Function, without: Collection[int], spaced: bool) -> Iterator[str]:
        """Write basic blocks. Each instruction is marked with twice its line number."""
        lines, code = list(function.code), function.code
        targets = {n: function.labels[t.split()[1]] for n, t in code.items() if _is_branch(t)}
        ends = (
            b for a, b in pairwise(lines) if a in targets or code[a].startswith(_NO_FALLTHROUGH)
        )
        starts = sorted({lines[0], *targets.values(), *ends})
        blocks = {line: number for number, line in enumerate(starts, 1)}
        yield "  bb.0:\n    successors: %bb.1\n"  # so that the first line can head a loop
        for start, stop in pairwise([*starts, lines[-1] + 1]):
            own = [line for line in range(start, stop) if line in code]
            last = own[-1]
            following = [blocks[targets[last]]] if last in targets else []
            if stop in blocks and not code[last].startswith(_NO_FALLTHROUGH):
                following.append(blocks[stop])
            successors = ", ".join(f"%bb.{number}" for number in dict.fromkeys(following))
            yield f"  bb.{blocks[start]}:\n    successors: {successors}\n"
            for line in (line for line in own if line not in without):
                mir = self._instruction(code[line]).replace(f"{MARK} 1", f"{MARK} {2 * line}")
                if line in targets:
                    mir = mir.replace(LABEL, f"%bb.{following[0]}")
                yield f"    {mir}\n"
                if spaced and code[line].startswith("s_wait"):  # or LLVM would merge into it
                    yield f"    S_NOP 0, {MARK} {2 * line + 1}\n"

    def _instruction(self, text: str) -> str:
        mir = self._mir[text]
        if text.startswith(_CALLS):
            return re.sub(r"S_SWAPPC_B64 (\$\w+)", r"SI_CALL \1, 0", mir)
        return mir.replace("S_SETPC_B64", "S_SETPC_B64_return")


def _is_branch(text: str) -> bool:
    return text.startswith(("s_branch", "s_cbranch"))


def _declaration(number: int, function: Function) -> str:
    convention = "amdgpu_kernel " * function.is_kernel
    expert = '"amdgpu-expert-scheduling-mode"="true" ' * function.is_expert
    return f"  define {convention}void @f{number}() {expert}{{ ret void }}\n"


def _instructions(body: str) -> Iterator[tuple[int | None, str]]:
    """Yield each instruction's mark, and its text without implicit operands and flags."""
    for line in map(str.strip, body.splitlines()):
        if line not in ("", "|") and not line.startswith(("bb.", "successors:", "liveins:")):
            mark = re.search(rf"{MARK} (\d+)", line)
            line = re.split(rf",? (?:implicit|{MARK}|::)", line, maxsplit=1)[0]
            line = re.sub(r"\b(early-clobber|killed|undef|dead) |\(tied-def \d+\)", "", line)
            yield int(mark[1]) if mark else None, line


def _difference(before: str, after: str) -> Additions:
    original = dict(_instructions(before))
    additions: Additions = {}
    added: list[str] = []
    for mark, text in _instructions(after):
        if mark is None:
            added.append(text)
        elif mark % 2 == 0:
            if added := added + [text] * (text != original[mark]):
                additions[mark // 2] = added
            added = []
    return additions
