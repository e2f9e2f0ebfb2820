"""Evaluate the expressions of the semantics, with what the sanitizers follow beside them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np

from asmlint.emulator.values.numbers import as_bits, function_of
from asmlint.emulator.values.overflow import exact_address, exact_result, region_start
from asmlint.emulator.values.undefined import undefined_bits
from asmlint.emulator.values.value import Array, Exact, Value
from asmlint.isa.semantics.expressions import Expression, in_order


class Evaluator:
    """Computes some results from the `inputs`, which it is given in that order."""

    def __init__(self, results: Mapping[str, Expression]) -> None:
        nodes = in_order(*results.values())
        self.inputs = [node for node in nodes if node.operation == "input"]
        numbers = [node for node in nodes if node.operation == "number"]
        operations = [node for node in nodes if node.arguments]
        self.nodes = [*self.inputs, *numbers, *operations]
        self.places = {node: place for place, node in enumerate(self.nodes)}
        self.results = {name: self.places[node] for name, node in results.items()}
        self._numbers = [function_of(node)() for node in numbers]
        self._operations = [
            (node, function_of(node), [self.places[one] for one in node.arguments])
            for node in operations
        ]
        self._narrows = any(node.type.bits == 24 for node in nodes)

    def arrays(self, inputs: Sequence[Array]) -> list[Array]:
        """Return the array of each of `nodes`."""
        found = [*inputs, *self._numbers]
        for _, function, places in self._operations:
            found.append(function(*[found[place] for place in places]))
        return found

    def __call__(self, inputs: Sequence[Value], index: int, follows_wraps: bool) -> list[Value]:
        """Return the results for an instruction, as bits."""
        arrays = self.arrays([value.array for value in inputs])
        results = [Value(as_bits(arrays[place])) for place in self.results.values()]
        if origin := next((v.origin for v in inputs if v.undefined is not None), None):
            masks = self._undefined(inputs, arrays)
            for value, place in zip(results, self.results.values(), strict=True):
                if (mask := masks[place]) is not None and mask.any():
                    mask, value.array = np.broadcast_arrays(mask, value.array)
                    value.undefined, value.origin = mask, origin.read(index)
        if follows_wraps or self._narrows or any(value.exact for value in inputs):
            exacts = self._exact(inputs, arrays, index, follows_wraps)
            for value, place in zip(results, self.results.values(), strict=True):
                if (exact := exacts[place]) and value.array.itemsize == 8:
                    exact = exact._replace(numbers=exact.numbers - region_start(value.array))
                value.exact = exact
        return results

    def _undefined(self, inputs: Sequence[Value], arrays: list[Array]) -> list[Array | None]:
        masks = [*(value.undefined for value in inputs), *[None] * len(self._numbers)]
        for node, _, places in self._operations:
            if all(masks[place] is None for place in places):
                masks.append(None)
                continue
            own = [
                np.zeros((1, 1, 1), as_bits(arrays[p]).dtype)
                if (mask := masks[p]) is None
                else mask
                for p in places
            ]
            masks.append(undefined_bits(node, [arrays[place] for place in places], own))
        return masks

    def _exact(
        self, inputs: Sequence[Value], arrays: list[Array], index: int, follows_wraps: bool
    ) -> list[Exact | None]:
        exacts = [exact_address(v) if v.array.itemsize == 8 else v.exact for v in inputs]
        exacts += [None] * len(self._numbers)
        for node, _, places in self._operations:
            own, known = [arrays[p] for p in places], [exacts[p] for p in places]
            exacts.append(exact_result(node, arrays[len(exacts)], own, known, index, follows_wraps))
        return exacts
