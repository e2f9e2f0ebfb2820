"""From a text to the text with its hot loops searched: choose, search, write, and check."""

from __future__ import annotations

import time
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from asmlint.analysis.timing.simulator import Scenario
from asmlint.analysis.timing.timeline import Loop, Timeline, estimate
from asmlint.analysis.waitcnt.expert_mode import expert_instructions
from asmlint.isa.timing.rows import FETCH_BYTES
from asmlint.lint.session import Settings
from asmlint.program.kernels import Kernel, Program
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
    context, scenario = verifier.context, Scenario(settings.memory_latency)
    layout = LoopPieces(context.program, verifier.excused_lines)
    for group in layout.marks.groups:
        raise ScheduleError(
            "`search` does not merge streams; merge them with another policy first",
            group.streams[0].line,
        )
    timelines, notes = _timelines(context, scenario), list[Note]()
    choices = _around(lines, timelines, layout) if lines else _hot(timelines, layout, notes)
    written = _cycles(timelines)
    version = _Version(verifier, layout, scenario, written)
    searched, left = [], time_limit
    for done, choice in enumerate(choices):
        began = time.monotonic()
        deadline = None if left is None else began + max(left, 0) / (len(choices) - done)
        search = LoopSearch(choice.kernel, choice.loop, layout, context, verifier.hazards, scenario)
        is_expert = bool(expert_instructions(choice.kernel))
        laps = search.run(Effort(0 if is_expert else budget, deadline, seed))
        left = None if left is None else left - (time.monotonic() - began)
        line, remarks = layout.line_of(choice.loop.head.start), list(search.notes())
        if is_expert:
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


def _timelines(context: Context, scenario: Scenario) -> dict[Kernel, Timeline]:
    return {one: estimate(one, context.lds(one), scenario) for one in context.program.kernels}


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


def _heads(program: Program) -> list[int]:
    blocks = (block for kernel in program.kernels for block in kernel.blocks)
    return sorted({head.start for block in blocks for head in block.loops})


class _Version:
    """The text with the rewrites that have been accepted."""

    def __init__(
        self, verifier: Verifier, layout: LoopPieces, scenario: Scenario, cycles: list[int]
    ) -> None:
        self._scenario = scenario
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
        refusal = _SLOWER if aligned else self._accept(every, choice.number)
        if refusal == _SLOWER and (padded := self._padded(every, choice)):
            refusal = self._accept(padded, choice.number)
        return self._accept(every, choice.number) if aligned and refusal == _SLOWER else refusal

    def _padded(self, rewrites: Sequence[Rewrite], choice: _Choice) -> list[Rewrite]:
        """Add nops that keep the next loop in its place in a fetch, or return nothing.

        They go between the two if there is room, and else at the end of the one that was searched.
        """
        layout, stop = self._layout, max(block.stop for block in choice.loop.body)
        try:
            new = self._verifier.read(self._written_out(rewrites)).program
        except ScheduleError:
            return []
        heads = zip(_heads(layout.program), _heads(new), strict=False)
        was, now = next((pair for pair in heads if pair[0] >= stop), (0, 0))
        (nop,) = self._verifier.hazards.nops(1)
        count = (layout.code.addresses[was] - new.code.addresses[now]) % FETCH_BYTES // nop.size
        if not count:
            return []
        nops = ScheduledPiece(None, [nop] * count)
        taken = {index for rewrite in rewrites for index in rewrite.indices}
        between = [block for block in choice.kernel.blocks if stop <= block.start < was]
        for block in sorted(between, key=lambda block: (len(block.loops), block.start)):
            for piece, *_ in layout.cut(range(block.start, block.stop))[0]:
                if taken.isdisjoint(piece.indices):
                    return [*rewrites, Rewrite([piece], [nops, ScheduledPiece(piece, piece.ops)])]
        *others, last = rewrites
        return [*others, Rewrite(last.pieces, [*last.entries, nops])]

    def _written_out(self, rewrites: Sequence[Rewrite]) -> str:
        return self._verifier.repaired(rewritten_text(self._layout, rewrites))

    def _accept(self, rewrites: list[Rewrite], number: int) -> str | None:
        verifier = self._verifier
        try:
            text = self._written_out(rewrites)
            context = verifier.read_fully(text)
            confirm_code(self._layout.program, rewrites, context.program)
            cycles = _cycles(_timelines(context, self._scenario))
            if cycles[number] >= self.cycles[number]:
                return ""
            if any(new > old for new, old in zip(cycles, self._written, strict=True)):
                return _SLOWER
            verifier.confirm(text)
        except ScheduleError as error:
            return str(error)
        self._rewrites, self.text, self.cycles = rewrites, text, cycles
        return None
