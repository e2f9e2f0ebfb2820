"""What holds between the lane masks that a loop changes, on every trip.

A compiler's loop moves lanes from EXEC to a second mask as they finish, and joins the two at the
end. EXEC is known to be whole again only if it is known that each lane is in one of them.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping

from asmlint.analysis.values.domain.conditions import Atom, Condition, Conditions
from asmlint.analysis.values.domain.threads import BY_THREAD


class MaskRelations:
    """A *relation* is a condition with one more atom for each mask: a lane's bit in it."""

    def __init__(self, conditions: Conditions) -> None:
        self._conditions = conditions
        self._bits: dict[Hashable, Atom] = {}
        self.invariant: set[Atom] = set()  # the atoms that relations keep

    def _bit(self, name: Hashable) -> Condition:
        if name not in self._bits:
            self._bits[name] = Atom(self._conditions.next_rank(BY_THREAD), BY_THREAD)
        return self._conditions.of(self._bits[name])

    def between(self, masks: Mapping[Hashable, Condition], guard: Condition) -> Condition:
        """Return the bits that a lane can have in some masks."""
        conditions = self._conditions
        relation = conditions.leaf(guard.may)
        for name, lanes in masks.items():
            unlike = conditions.differ(self._bit(name), conditions.given(lanes, guard))
            relation = conditions.without(relation, unlike)
        kept = {*self.invariant, *self._bits.values()}
        return conditions.forget(relation, lambda atom: atom not in kept)

    def instance(
        self, relation: Condition, free: Mapping[Hashable, Condition]
    ) -> dict[Hashable, Condition]:
        """Return masks that can be anything that a relation allows. Each has a new unknown bit."""
        conditions, found = self._conditions, dict[Hashable, Condition]()
        is_bit: Callable[[Atom], bool] = set(self._bits.values()).__contains__
        for name, unknown in free.items():
            bit = self._bit(name)
            can_be_on = conditions.forget(conditions.both(relation, bit), is_bit)
            can_be_off = conditions.forget(conditions.without(relation, bit), is_bit)
            found[name] = conditions.without(can_be_on, conditions.without(can_be_off, unknown))
            settled = conditions.without(relation, conditions.differ(bit, found[name]))
            relation = conditions.forget(settled, {bit.atom}.__contains__)
        return found
