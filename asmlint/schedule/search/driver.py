"""From a text to the text with its hot loops searched: choose, search, write, and check."""

from __future__ import annotations

import time
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from asmlint.analysis.timing.timeline import Loop, Timeline, estimate
from asmlint.analysis.waitcnt.expert_mode import expert_instructions
from asmlint.isa.timing.rows import FETCH_BYTES
from asmlint.lint.session import Settings
from asmlint.program.kernels import Kernel
from asmlint.rules.context import Context
from asmlint.schedule.comparing import confirm_code
from asmlint.schedule.errors import ScheduleError
from asmlint.schedule.notes import Note
from asmlint.schedule.rewriting import Rewrite, ScheduledPiece, rewritten_text
from asmlint.schedule.search.budget import DEFAULT_BUDGET
from asmlint.schedule.search.loops import Effort, LoopSearch
from asmlint.schedule.search.outcome import SearchedLoop, SearchResult
from asmlint.schedule.search.regions import LoopPieces
from asmlint.schedule.verifying import Verifier
from asmlint.syntax.source import BOM

_SLOWER = "another loop would be slower for it"


class _Choice(NamedTuple):
    """A loop to search, with its number among all the loops of the file."""

    kernel: Kernel
    loop: Loop
    number: int


def search_text(
    text: str,
    path: str,
    settings: Settings,
    *,
    seed: int = 0,
    budget: int | None = None,
    time_limit: float | None = None,
    lines: Collection[int] = (),
) -> SearchResult:
    """Search each kernel's hot loop, or the loops around some lines; or raise ScheduleError."""
    budget = DEFAULT_BUDGET if budget is None else budget
    if budget < 0 or (time_limit is not None and not time_limit >= 0):
        raise ValueError("a budget or a time limit cannot be negative")
    verifier = Verifier(text, path, settings, repairs_all=False)
    context = verifier.context
    layout = LoopPieces(context.program, verifier.excused_lines)
    for group in layout.marks.groups:
        raise ScheduleError(
            "`search` does not merge streams; merge them with another policy first",
            group.streams[0].line,
        )
    timelines, notes = _timelines(context), list[Note]()
    choices = _around(lines, timelines, layout) if lines else _hot(timelines, layout, notes)
    written = _cycles(timelines)
    version = _Version(verifier, layout, written)
    searched, left = [], time_limit
    for done, choice in enumerate(choices):
        began = time.monotonic()
        deadline = None if left is None else began + max(left, 0) / (len(choices) - done)
        search = LoopSearch(choice.kernel, choice.loop, layout, context, verifier.hazards)
        laps = search.run(Effort(budget, deadline, seed))
        left = None if left is None else left - (time.monotonic() - began)
        line, remarks = layout.line_of(choice.loop.head.start), list(search.notes())
        if expert_instructions(choice.kernel):
            laps, remarks = (
                [],
                [Note(line, "note: waits are not derived in expert scheduling mode")],
            )
        aligned = any(one.loop.head.start > choice.loop.head.start for one in choices)
        for lap in laps:
            if (refusal := version.add(search.rewrites(lap), choice, aligned)) is None:
                break
            remarks += [Note(line, f"note: a new order was given up: {refusal}")] if refusal else []
        searched.append((choice, line, search, tuple(dict.fromkeys(remarks))))
    loops = tuple(
        SearchedLoop(
            choice.kernel.name or "",
            line,
            written[choice.number],
            version.cycles[choice.number],
            search.bound,
            search.limit,
            search.work,
            search.timed_out,
            remarks,
        )
        for choice, line, search, remarks in searched
    )
    return SearchResult(BOM * text.startswith(BOM) + version.text, loops, tuple(notes))


def _timelines(context: Context) -> dict[Kernel, Timeline]:
    return {kernel: estimate(kernel, context.lds(kernel)) for kernel in context.program.kernels}


def _cycles(timelines: dict[Kernel, Timeline]) -> list[int]:
    return [loop.cycles for timeline in timelines.values() for loop in timeline.loops]


def _every_loop(timelines: dict[Kernel, Timeline]) -> Iterator[_Choice]:
    loops = ((kernel, loop) for kernel, timeline in timelines.items() for loop in timeline.loops)
    return (_Choice(kernel, loop, number) for number, (kernel, loop) in enumerate(loops))


def _hot(timelines: dict[Kernel, Timeline], layout: LoopPieces, notes: list[Note]) -> list[_Choice]:
    """Return each kernel's hot loop, and its twins, which other waves or other sizes run."""
    for kernel, timeline in timelines.items():
        if not timeline.loops and (kernel.launched or len(timelines) == 1):
            message = f"{kernel.name or 'this code'} has no loop to search; try `--policy priority`"
            notes.append(Note(layout.line_of(kernel.blocks[0].start), message))
    found: dict[int, _Choice] = {}  # a subroutine's loop is there for each call
    for choice in _every_loop(timelines):
        loop, timeline = choice.loop, timelines[choice.kernel]
        hot = timeline.hot_loop
        is_inner = all(loop.head not in other.head.loops[:-1] for other in timeline.loops)
        if loop is hot or (hot and is_inner and loop.matrix_busy == hot.matrix_busy > 0):
            found.setdefault(loop.head.start, choice)
    return list(found.values())


def _around(
    lines: Collection[int], timelines: dict[Kernel, Timeline], layout: LoopPieces
) -> list[_Choice]:
    """Return the innermost loop that has each line, or the next instruction after it."""
    found: dict[int, _Choice] = {}
    count = len(layout.code.ops)
    for line in lines:
        index = next((at for at in range(count) if layout.line_of(at) >= line), count)
        heads = {block.loops[-1] for _, block in layout.around.holders(index) if block.loops}
        choice = next((one for one in _every_loop(timelines) if one.loop.head in heads), None)
        if choice is None or line < 1:
            raise ScheduleError(f"line {line} is in no loop", line)
        found.setdefault(choice.loop.head.start, choice)
    return list(found.values())


class _Version:
    """The text with the rewrites that have been accepted."""

    def __init__(self, verifier: Verifier, layout: LoopPieces, cycles: list[int]) -> None:
        self._verifier, self._layout, self._written = verifier, layout, cycles
        self._rewrites: list[Rewrite] = []
        self.text, self.cycles = layout.source.text, cycles

    def add(self, rewrites: Sequence[Rewrite], choice: _Choice, aligned: bool) -> str | None:
        """Accept rewrites that make a loop faster, or say why not. No gain needs no words.

        If the code after the loop is to stay `aligned`, or is slower otherwise, nops see to that.
        """
        if not rewrites:
            return ""
        every = [*self._rewrites, *rewrites]
        padding = self._padding(rewrites, choice.loop)
        refusal = self._accept([*every, *padding] if aligned else every, choice.number)
        if padding and refusal == _SLOWER:
            return self._accept(every if aligned else [*every, *padding], choice.number)
        return refusal

    def _padding(self, rewrites: Sequence[Rewrite], loop: Loop) -> list[Rewrite]:
        """Return nops for just after a loop, which keep later code in its place in a fetch."""
        layout, stop = self._layout, max(block.stop for block in loop.body)
        grown = sum(op.size for one in rewrites for op in one.ops)
        grown -= sum(layout.code.ops[index].size for one in rewrites for index in one.indices)
        (nop,) = self._verifier.hazards.nops(1)
        count = -grown % FETCH_BYTES // nop.size
        holders = layout.around.holders(stop)
        if not (count and holders) or holders[0][1].loops:
            return []
        regions, _ = layout.cut(range(stop, holders[0][1].stop))
        nops = ScheduledPiece(None, [nop] * count)
        firsts = (region[0] for region in regions[:1])
        return [Rewrite([piece], [nops, ScheduledPiece(piece, piece.ops)]) for piece in firsts]

    def _accept(self, rewrites: list[Rewrite], number: int) -> str | None:
        verifier = self._verifier
        try:
            text = verifier.repaired(rewritten_text(self._layout, rewrites))
            context = verifier.read_fully(text)
            confirm_code(self._layout.program, rewrites, context.program)
            cycles = _cycles(_timelines(context))
            if cycles[number] >= self.cycles[number]:
                return ""
            if any(new > old for new, old in zip(cycles, self._written, strict=True)):
                return _SLOWER
            verifier.confirm(text)
        except ScheduleError as error:
            return str(error)
        self._rewrites, self.text, self.cycles = rewrites, text, cycles
        return None
