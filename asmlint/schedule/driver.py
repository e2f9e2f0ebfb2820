"""From a text to the rescheduled text: plan, write, repair, and check."""

from __future__ import annotations

from collections.abc import Sequence

from asmlint.analysis.spare_states import SpareStates
from asmlint.rules.checker import Settings
from asmlint.schedule.adoption import AddStreams, Merger
from asmlint.schedule.comparing import confirm_code, ranks, scores, setbacks
from asmlint.schedule.linting import Judge
from asmlint.schedule.pieces import Layout
from asmlint.schedule.planning import Planner
from asmlint.schedule.policies import POLICIES, SEEKS_GAIN
from asmlint.schedule.rewriting import Entry, Rewrite, rewritten_text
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
        raise ValueError(f"unknown policy {policy!r}; use {', '.join(POLICIES)}")
    mark, merger = BOM * text.startswith(BOM), Merger(policy, seed, add_streams)
    plan: list[Rewrite] | str = text
    while isinstance(plan, str):
        judge = Judge(plan, path, settings)
        layout = Layout(judge.context.program, judge.excused_lines)
        planner = Planner(layout, judge.context, judge.gaps, policy)
        plan = merger.merge(layout, planner)
    if layout.marks.groups or policy == "sequential":
        result = judge.repaired(rewritten_text(layout, plan))
    elif policy in SEEKS_GAIN:
        plan, result = _without_setbacks(judge, layout, list(planner.blocks(seed)))
    else:
        result = _settled(judge, layout, plan := list(planner.blocks(seed)))
    if result != layout.source.text:
        confirm_code(layout.program, plan, judge.read(result).program)
        judge.confirm(result)
    return mark + result


def respaced_text(text: str, path: str, settings: Settings) -> str:
    """Return a text with its nops derived anew and nothing moved. Gains are measured from it."""
    judge = Judge(text, path, settings)
    return _settled(judge, Layout(judge.context.program, judge.excused_lines), [])


def _settled(judge: Judge, layout: Layout, rewrites: Sequence[Rewrite]) -> str:
    """Write some regions out, add what is then missing, and take away the spare nops."""
    text = judge.repaired(rewritten_text(layout, rewrites))
    layout = Layout(judge.read(text).program)
    nops = [piece for region in layout.regions() for piece in region if layout.is_spare(piece)]
    if not nops:
        return text
    gaps, indices = judge.gaps, [piece.indices.start for piece in nops]
    spare = SpareStates(layout.program, gaps.rules, gaps.clauses, indices)
    trims = [
        Rewrite([piece], [Entry(piece, gaps.nops(spare.left[index]))])
        for piece, index in zip(nops, indices, strict=True)
        if spare.take([index])
    ]
    return rewritten_text(layout, trims)


def _without_setbacks(
    judge: Judge, layout: Layout, rewrites: list[Rewrite]
) -> tuple[list[Rewrite], str]:
    """Give up new orders until no loop is slower, and no kernel slower or fuller of nops."""
    unmoved, rank = _settled(judge, layout, []), ranks(layout.program)
    before = list(scores(judge.read(unmoved))) if rewrites else []
    while rewrites:
        text = _settled(judge, layout, rewrites)
        if not (worse := list(setbacks(before, list(scores(judge.read(text)))))):
            return rewrites, text
        starts = {rank[rewrite.indices.start] for rewrite in rewrites}
        blamed = set().union(*(next(filter(starts.intersection, sets), starts) for sets in worse))
        rewrites = [one for one in rewrites if rank[one.indices.start] not in blamed]
    return [], unmoved
