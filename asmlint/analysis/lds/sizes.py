"""What the LDS accesses of a kernel say of its workgroup's size, if nothing states that."""

from __future__ import annotations

from asmlint.analysis.lds.behaviour import LdsBehaviour
from asmlint.isa.abi import launch
from asmlint.isa.lds import Use
from asmlint.program.kernels import Kernel


def fewest_waves(kernel: Kernel, behaviour: LdsBehaviour) -> int:
    """Return the waves that every launch is meant to have."""
    return behaviour.waves if kernel.workgroup_size else needed_waves(kernel, behaviour)


def needed_waves(kernel: Kernel, behaviour: LdsBehaviour) -> int:
    """Return the waves that the LDS accesses call for, whatever size is given.

    With fewer, an LDS instruction could never run, or a wave would read bytes that only a missing
    one writes. Nothing follows for a kernel that can find out its size, and so adapt to it.
    """
    if not kernel.one_dimensional or _is_told_its_size(kernel):
        return 1
    read, written = [0] * behaviour.waves, [0] * behaviour.waves
    for touch in (touch for found in behaviour.touches.values() for touch in found):
        for wave, access in enumerate(touch.reach[: behaviour.waves]):
            if access and touch.site.shape.use is not Use.READ:
                written[wave] |= access.footprint
            elif access and access.certain:
                read[wave] |= access.footprint
    needed, wanted, given = 1, read[0], written[0]
    for wave in range(1, behaviour.waves):
        if written[wave] & wanted & ~given:
            for more in range(needed, wave + 1):
                wanted, given = wanted | read[more], given | written[more]
            needed = wave + 1
    return max(needed, _waves_with_roles(behaviour))


def _waves_with_roles(behaviour: LdsBehaviour) -> int:
    """Return the waves up to the last that has an LDS instruction which no earlier one has."""
    each = behaviour.touches.values() if behaviour.complete else ()
    firsts = (min((wave for wave, _ in behaviour.by_wave(own)), default=0) for own in each)
    return 1 + max(firsts, default=0)


def _is_told_its_size(kernel: Kernel) -> bool:
    metadata = kernel.code.unit.metadata.get(kernel.name)
    kinds = (argument.kind for argument in (metadata and metadata.arguments) or ())
    told = any(kind.startswith(launch.SIZE_ARGUMENTS) for kind in kinds)
    return told or bool(kernel.descriptor.get(launch.DISPATCH_POINTER))
