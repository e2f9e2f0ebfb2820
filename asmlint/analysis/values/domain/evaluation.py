"""Apply a function of the semantics to values that are not all known."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import reduce
from itertools import product
from math import prod
from typing import TypeGuard, cast

from asmlint.analysis.values.domain import words
from asmlint.analysis.values.domain.arithmetic import Arithmetic
from asmlint.analysis.values.domain.comparisons import SIGN
from asmlint.analysis.values.domain.conditions import Condition, Conditions
from asmlint.analysis.values.domain.terms import Bounds, Origin, Plain, Sum, bounds_of, within_range
from asmlint.analysis.values.domain.threads import BY_LANE, Known, Vector
from asmlint.analysis.values.domain.values import Cases, Mask, Value, Values, half_of
from asmlint.isa.constants import ONES
from asmlint.isa.semantics.expressions import COMPARISONS, Expression
from asmlint.isa.semantics.integers import Function
from asmlint.isa.semantics.types import BOOL

_MOST_COMBINATIONS = 16  # of the cases of several arguments
_COUNTS = ("popcount", "leading_zeros", "trailing_zeros")
_KNOWN = frozenset((int, bool, Vector))
_EQUATIONS = ("eq", "ne")
_ON_LANES: dict[Function, Callable[..., Condition]] = {
    words.both: Conditions.both,
    words.either: Conditions.either,
    words.differ: Conditions.differ,
}
_ON_WORDS: dict[str, Callable[..., Plain]] = {
    "add": Arithmetic.add,
    "sub": Arithmetic.subtract,
    "mul": Arithmetic.multiply,
    "and": Arithmetic.bit_and,
    "or": Arithmetic.bit_or,
    "xor": Arithmetic.bit_xor,
}


def apply(values: Values, function: Function, *arguments: Value) -> Value:
    """Return a function's result. For cases, that is its result in each."""
    if _KNOWN.issuperset(map(type, arguments)):
        return values.threads.apply(function, *cast("tuple[Known, ...]", arguments))
    values.budget.spend(8)
    conditions, meaning = values.conditions, words.MEANINGS.get(function)
    if function is words.copy:
        return arguments[0]
    if function is words.select:
        return values.select(values.truth(arguments[0]), *arguments[1:])
    if function is words.nonzero:
        return values.flag(_any_bit(values, arguments))
    if meaning and Mask in map(type, arguments) and (half := half_of(*arguments)) is not None:
        if meaning.bitwise:
            lanes = [values.lanes_of(one, half) for one in arguments]
            if combine := _ON_LANES.get(function):
                return values.mask(combine(conditions, *lanes), half)
            return values.mask(_by_truth_table(values, function, lanes, ()), half)
        if (test := _compare_masks(values, meaning, arguments)) is not None:
            return values.flag(test)
    apart = [one for one in arguments if _keeps_cases(one)]
    if not apart or prod(len(one.cases) for one in apart) > _MOST_COMBINATIONS:
        return _on_plain(values, function, list(map(values.plain, arguments)))
    each = [values.cases_of(one if one in apart else values.plain(one)) for one in arguments]
    results: list[tuple[Condition, Value]] = []
    for combination in product(*each):
        test = reduce(conditions.both, [test for test, _ in combination])
        if test is not conditions.false:
            results.append((test, _on_plain(values, function, [one for _, one in combination])))
    if len(results) == 1:
        return results[0][1]
    if meaning and meaning.expression.type == BOOL:
        true = [conditions.both(test, values.truth(result)) for test, result in results]
        return values.flag(reduce(conditions.either, true, conditions.false))
    return values.cases(
        (conditions.both(test, own), value)
        for test, result in results
        for own, value in values.cases_of(result)
    )


def _keeps_cases(value: Value) -> TypeGuard[Cases]:
    """Say whether to work on each case of a value, and not on one term that has their range.

    A carry would double the cases of every pointer. So would each step of a search in which the
    lanes go their own ways, as their data says.
    """
    if not isinstance(value, Cases):
        return False
    return not any(test.origins & Origin.DATA and test.varies & BY_LANE for test, _ in value.cases)


def _any_bit(values: Values, halves: Sequence[Value]) -> Condition:
    conditions = values.conditions
    is_mask = any(isinstance(one, Mask) and one.half == at for at, one in enumerate(halves))
    if is_mask and len(halves) <= len(values.halves):
        return conditions.any_lane(values.whole_mask(*(*halves, 0)[:2]))
    return reduce(conditions.either, map(values.truth, halves))


def _by_truth_table(
    values: Values, function: Function, lanes: Sequence[Condition], bits: tuple[int, ...]
) -> Condition:
    conditions = values.conditions
    if len(bits) == len(lanes):
        return conditions.true if function(*bits) & 1 else conditions.false
    ways = [_by_truth_table(values, function, lanes, (*bits, bit)) for bit in (1, 0)]
    return conditions.choose(lanes[len(bits)], *ways)


def _compare_masks(
    values: Values, meaning: words.Meaning, arguments: Sequence[Value]
) -> Condition | None:
    node = meaning.expression
    if node.operation not in _EQUATIONS or any(one.operation != "input" for one in node.arguments):
        return None
    count = len(arguments) // 2
    pairs = zip(arguments[:count], arguments[count:], strict=True)
    unlike = _any_bit(values, [apply(values, words.differ, *pair) for pair in pairs])
    return unlike if node.operation == "ne" else values.conditions.negate(unlike)


def _on_plain(values: Values, function: Function, arguments: list[Plain]) -> Value:
    meaning = words.MEANINGS.get(function)
    if Sum not in map(type, arguments) or meaning is None:
        return values.terms.apply(function, *arguments)
    node = meaning.expression
    if meaning.upper or meaning.on_floats:
        most = (1 << min(node.type.bits, 32)) - 1
        return values.terms.apply(function, *arguments, bounds=Bounds(0, most, most))
    reader = _Reader(values, dict(zip(meaning.inputs, arguments, strict=True)))
    if node.type == BOOL:
        return values.flag(reader.test(node))
    if node.operation == "select":
        return values.select(reader.test(node.arguments[0]), *map(reader.word, node.arguments[1:]))
    return reader.word(node)


class _Reader:
    """Works an expression out from its parts. A word is a value's low 32 bits, with no sign."""

    def __init__(self, values: Values, inputs: Mapping[str, Plain]) -> None:
        self._values, self._terms, self._inputs = values, values.terms, inputs
        self._words: dict[Expression, Plain] = {}

    def test(self, node: Expression) -> Condition:
        """Return the condition that an expression of type bool is."""
        conditions, parts = self._values.conditions, node.arguments
        if node.operation in COMPARISONS and (found := self._compare(node)) is not None:
            return found
        if node.operation in ("and", "or", "xor"):
            combine = {"and": conditions.both, "or": conditions.either, "xor": conditions.differ}
            return combine[node.operation](*map(self.test, parts))
        if node.operation == "not":
            return conditions.negate(self.test(parts[0]))
        if node.operation == "select":
            return conditions.choose(*map(self.test, parts))
        if node.operation == "input":
            return self._values.truth(self._inputs[str(node.value)])
        return self._values.truth(self._opaque(node))

    def _compare(self, node: Expression) -> Condition | None:
        comparisons, conditions = self._values.comparisons, self._values.conditions
        type_, relation = node.arguments[0].type, node.operation
        a, b = map(self.word, node.arguments)
        if type_.bits > 32:
            uppers = [self._inputs.get(f"{one.value}+") for one in node.arguments]
            first, second = uppers
            if first is None or second is None:
                return None
            same = comparisons.equal(first, second)
        else:
            first, second, same = a, b, conditions.true
        if relation in _EQUATIONS:
            found = conditions.both(same, comparisons.equal(a, b))
            return found if relation == "eq" else conditions.negate(found)
        if relation in ("gt", "le"):
            a, b, first, second = b, a, second, first
        if type_.kind == "signed":
            spare = 1 << max(32 - type_.bits, 0)
            found = comparisons.signed_below(
                *(self._terms.scale(n, spare) for n in (first, second))
            )
        else:
            found = comparisons.below(first, second)
        if type_.bits > 32:
            found = conditions.choose(same, comparisons.below(a, b), found)
        return found if relation in ("lt", "gt") else conditions.negate(found)

    def word(self, node: Expression) -> Plain:
        """Return an expression's word."""
        found = self._words.get(node)
        if found is None:
            found = self._words[node] = self._word(node)
        return found

    def _word(self, node: Expression) -> Plain:
        if node.type == BOOL:
            return self._values.plain(self._values.flag(self.test(node)))
        found = self._uncut(node)
        if found is None:
            return self._opaque(node)
        return (
            self._terms.bit_and(found, (1 << node.type.bits) - 1) if node.type.bits < 32 else found
        )

    def _uncut(self, node: Expression) -> Plain | None:
        """Return a value with the same low bits as an expression, if its parts give one."""
        terms, operation, parts = self._terms, node.operation, node.arguments
        if operation == "input":
            return self._inputs[str(node.value)]
        if operation == "number":
            return int(node.value) & ONES
        if operation == "select":
            arms = map(self.word, parts[1:])
            return self._values.plain(self._values.select(self.test(parts[0]), *arms))
        if operation in _ON_WORDS:
            return _ON_WORDS[operation](terms, *map(self.word, parts))
        if operation in ("neg", "not"):
            return terms.subtract(ONES if operation == "not" else 0, self.word(parts[0]))
        if operation == "shl":
            return terms.shift_left(*map(self.word, parts))
        return self._by_value(node)

    def _by_value(self, node: Expression) -> Plain | None:
        """Do the operations for which a sign, or an upper word, matters."""
        terms, operation, parts = self._terms, node.operation, node.arguments
        source = parts[0].type
        if operation in ("convert", "reinterpret") and min(node.type.bits, 32) <= source.bits:
            return self.word(parts[0])
        if operation not in ("convert", "shr", "min", "max") or source.bits > 32:
            return None
        arguments = list(map(self.word, parts))
        numbers = arguments[:1] if operation == "shr" else arguments
        if any(bounds_of(one).high > source.greatest for one in numbers):  # it may be negative
            if source.bits < 32 or operation not in ("min", "max"):
                return None
            first, second = (terms.add(one, SIGN) for one in arguments)
            return terms.add(terms.extreme(first, second, operation == "max"), SIGN)
        if operation == "convert":
            return arguments[0]
        if operation != "shr":
            return terms.extreme(arguments[0], arguments[1], operation == "max")
        if isinstance(by := arguments[1], int):
            return terms.shift_right(arguments[0], min(by, 32))
        bounds = within_range(0, bounds_of(arguments[0]).high)
        return terms.apply(words.shift_right, *arguments, bounds=bounds)

    def _opaque(self, node: Expression) -> Plain:
        found = words.function_of(node)
        assert found
        most = node.arguments[0].type.bits if node.operation in _COUNTS else None
        bounds = within_range(0, most or min(self._greatest(node), ONES))
        return self._terms.apply(
            found[0], *[self._inputs[name] for name in found[1]], bounds=bounds
        )

    def _greatest(self, node: Expression) -> int:
        """Bound an expression's bits. That of a high product limits a division by a constant."""
        most, operation, parts = (1 << node.type.bits) - 1, node.operation, node.arguments
        if node.type.kind != "unsigned":
            return most
        if operation == "input" and node.type.bits == 32:
            return bounds_of(self._inputs[str(node.value)]).high
        if operation in ("convert", "mul") and all(one.type.kind == "unsigned" for one in parts):
            return min(prod(map(self._greatest, parts)), most)
        if operation == "shr" and parts[1].operation == "number":
            return self._greatest(parts[0]) >> int(parts[1].value)
        return most
