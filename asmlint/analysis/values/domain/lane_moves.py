"""Values that lanes take from other lanes of their wave."""

from __future__ import annotations

from asmlint.analysis.values.domain.terms import (
    Plain,
    Sum,
    TermKind,
    bounds_of,
    split,
    variation_of,
)
from asmlint.analysis.values.domain.threads import BY_LANE, BY_WAVE
from asmlint.analysis.values.domain.values import Cases, Flag, Value, Values, differs_by_lane


def moved(values: Values, value: Value, sources: Plain) -> Value:
    """Give each lane the value of the lane whose number it has in `sources`."""
    if not differs_by_lane(value):
        return value
    threads, terms, conditions = values.threads, values.terms, values.conditions
    if isinstance(value, Cases | Flag) and isinstance(sources, int):
        lane = conditions.leaf(threads.first_lanes << sources % threads.wave_size)
        there = ((conditions.both(test, lane), one) for test, one in values.cases_of(value))
        return values.cases(
            (conditions.any_lane(test), values.plain(moved(values, one, sources)))
            for test, one in there
        )
    whole = values.plain(value)
    if isinstance(sources, Sum):
        return _moved_term(values, whole, sources)
    offset, parts = split(whole)
    result: Plain = threads.moved(offset, sources)
    for term, coefficient in parts:
        own = terms.sum(0, ((term, 1),))
        own = _moved_term(values, own, sources) if term.varies & BY_LANE else own
        result = terms.add(result, terms.scale(own, coefficient))
    return result


def _moved_term(values: Values, value: Plain, sources: Plain) -> Plain:
    varies = variation_of(value) & BY_WAVE | variation_of(sources)
    return values.terms.term(
        TermKind.MOVED, None, (value, sources), bounds_of(value), varies=varies
    )
