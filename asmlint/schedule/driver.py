"""From a text to the rescheduled text: plan, write, repair, and check."""

from __future__ import annotations

from collections.abc import Sequence

from asmlint.analysis.hazards.redundant_nops import RedundantNops
from asmlint.lint.session import Settings
from asmlint.schedule.comparing import confirm_code, ranks, scores, setbacks
from asmlint.schedule.errors import ScheduleError
from asmlint.schedule.notes import Note, fence_notes
from asmlint.schedule.pieces import Boundary, PieceTable
from asmlint.schedule.planning import Planner
from asmlint.schedule.policies import POLICIES, SEEKS_GAIN
from asmlint.schedule.rewriting import Rewrite, ScheduledPiece, rewritten_text
from asmlint.schedule.streams.merging import AddStreams, Merger
from asmlint.schedule.verifying import Verifier
from asmlint.syntax.source import BOM


def schedule_text(
    text: str,
    path: str,
    settings: Settings,
    policy: str,
    seed: int = 0,
    add_streams: AddStreams | None = None,
) -> str:
    """Return a text rescheduled, or raise ScheduleError."""
    if policy not in POLICIES:
        raise ValueError(f"unknown policy {policy!r}; use {', '.join(POLICIES)}, search")
    mark = BOM if text.startswith(BOM) else ""
    merger = Merger(policy, seed, add_streams)
    plan: list[Rewrite] | str = text
    while isinstance(plan, str):
        verifier = Verifier(plan, path, settings)
        if (subtarget := verifier.context.code.subtarget).generation >= 10:
            raise ScheduleError(
                f"the {policy} policy takes only CDNA targets, not {subtarget.name}, since it does "
                "not write clauses and delays anew; use `--policy search`"
            )
        layout = PieceTable(verifier.context.program, verifier.excused_lines)
        planner = Planner(layout, verifier.context, verifier.hazards, policy)
        plan = merger.merge(layout, planner)
    if layout.marks.groups or policy == "sequential":
        result = verifier.repaired(rewritten_text(layout, plan))
    elif policy in SEEKS_GAIN:
        plan, result = _without_setbacks(verifier, layout, list(planner.blocks(seed)))
    else:
        result = _settled(verifier, layout, plan := list(planner.blocks(seed)))
    if result != layout.source.text:
        confirm_code(layout.program, plan, verifier.read(result).program)
        verifier.confirm(result)
    return mark + result


def why_unchanged(text: str, path: str, settings: Settings) -> list[Note]:
    """Return notes for a text that a policy has left as it is, on the code that cannot move."""
    verifier = Verifier(text, path, settings)
    layout = PieceTable(verifier.context.program, verifier.excused_lines)
    items = layout.scan(range(1, len(layout.source.lines) + 1), in_stream=False)
    coded = [one for one in items if layout.gives_code(one.line)]
    origins = (layout.code.origins[index] for index in layout.program.jumps.transfers)
    jumps = {origin.line for origin in origins if origin.parent is None}
    fences = (one for one in coded if isinstance(one, Boundary) and one.line not in jumps)
    return [Note(coded[0].line if coded else 1, "left as it is"), *fence_notes(fences)]


def respaced_text(text: str, path: str, settings: Settings) -> str:
    """Return a text with its nops derived anew and nothing moved. Gains are measured from it."""
    verifier = Verifier(text, path, settings)
    return _settled(verifier, PieceTable(verifier.context.program, verifier.excused_lines), [])


def _settled(verifier: Verifier, layout: PieceTable, rewrites: Sequence[Rewrite]) -> str:
    """Write some regions out, add what is then missing, and take away the redundant nops."""
    text = verifier.repaired(rewritten_text(layout, rewrites))
    layout = PieceTable(verifier.read(text).program)
    nops = [piece for region in layout.regions() for piece in region if layout.is_spare(piece)]
    if not nops:
        return text
    hazards, indices = verifier.hazards, [piece.indices.start for piece in nops]
    redundant = RedundantNops(layout.program, hazards.rules, hazards.clauses, indices)
    trims = [
        Rewrite([piece], [ScheduledPiece(piece, hazards.nops(redundant.left[index]))])
        for piece, index in zip(nops, indices, strict=True)
        if redundant.take([index])
    ]
    return rewritten_text(layout, trims)


def _without_setbacks(
    verifier: Verifier, layout: PieceTable, rewrites: list[Rewrite]
) -> tuple[list[Rewrite], str]:
    """Give up new orders until no loop is slower, and no kernel slower or fuller of nops."""
    unmoved, rank = _settled(verifier, layout, []), ranks(layout.program)
    before = list(scores(verifier.read(unmoved))) if rewrites else []
    while rewrites:
        text = _settled(verifier, layout, rewrites)
        if not (worse := list(setbacks(before, list(scores(verifier.read(text)))))):
            return rewrites, text
        starts = {rank[rewrite.indices.start] for rewrite in rewrites}
        blamed = set().union(*(next(filter(starts.intersection, sets), starts) for sets in worse))
        rewrites = [one for one in rewrites if rank[one.indices.start] not in blamed]
    return [], unmoved
