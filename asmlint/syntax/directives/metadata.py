"""The YAML between `.amdgpu_metadata` and `.end_amdgpu_metadata`."""

from contextlib import suppress
from typing import Any

from asmlint.isa.subtargets import parse_target
from asmlint.syntax.settings import parse_workgroup_size
from asmlint.syntax.source import Origin, Problem
from asmlint.syntax.unit import Argument, KernelMetadata, Unit

_LARGEST_CLUSTER = 16  # a larger number stands for a size that is given at launch


def read_metadata(unit: Unit, lines: list[str], origin: Origin) -> None:
    """Record the target and each kernel's workgroup size. `origin` is the opening directive."""
    import yaml

    try:
        _record(unit, yaml.load("\n".join(lines).expandtabs(1), _loader()) or {}, (origin, lines))
    except (yaml.YAMLError, ValueError, TypeError, AttributeError, RecursionError) as error:
        if isinstance(error, yaml.MarkedYAMLError) and error.problem_mark:
            line = origin.line + min(error.problem_mark.line + 1, len(lines))
            origin, reason = origin._replace(line=line), str(error.problem)
        else:
            reason = str(error) if isinstance(error, ValueError) else "its layout is not AMDHSA's"
        message = f"the metadata could not be read, so its workgroup sizes are unknown: {reason}"
        unit.problems.append(Problem("coverage/metadata", message, origin))


def _loader() -> Any:
    """The base loader builds only strings, lists and dictionaries, whatever the tags say."""
    import yaml

    return yaml.CBaseLoader if yaml.__with_libyaml__ else yaml.BaseLoader


def origin_in(metadata: KernelMetadata, *path: str | int) -> Origin:
    """Return the line of a kernel's field or argument, or of what holds it if it is left out."""
    import yaml

    assert metadata.block
    origin, lines = metadata.block
    node: Any = yaml.compose("\n".join(lines).expandtabs(1), _loader())
    line = 0
    for step in ("amdhsa.kernels", metadata.position, *path):
        if isinstance(step, int):
            node = node.value[step]
            line = node.start_mark.line
        elif pairs := [pair for pair in node.value if pair[0].value == step]:
            key, node = pairs[-1]  # of two equal keys, the later one was loaded
            line = key.start_mark.line
    return origin._replace(line=origin.line + min(line + 1, len(lines)))


def _number(text: str) -> int:
    if (number := int(text, 0)).bit_length() > 64:
        raise ValueError(f"{text[:30]} does not fit in 64 bits")
    return number


def _word(argument: Any, key: str) -> str:
    if not isinstance(word := argument.get(key, ""), str):
        raise ValueError(f"the `{key}` of an argument is not a string")
    return word


def _modern(entry: Any) -> dict[str, Any]:
    """Respell a kernel of code object version 2."""
    largest = entry.get("CodeProps", {}).get("MaxFlatWorkGroupSize", "0")
    required = entry.get("Attrs", {}).get("ReqdWorkGroupSize", ())
    return {
        ".name": entry.get("Name", ""),
        ".reqd_workgroup_size": required,
        ".max_flat_workgroup_size": largest,
    }


def _record(unit: Unit, document: Any, block: tuple[Origin, list[str]]) -> None:
    if unit.target is None and "amdhsa.target" in document:
        unit.target = parse_target(document["amdhsa.target"])
    entries = document.get("amdhsa.kernels") or map(_modern, document.get("Kernels") or ())
    for position, entry in enumerate(entries):
        name = entry.get(".symbol", entry.get(".name", "")).removesuffix(".kd")
        kernel = KernelMetadata(
            block=block if "amdhsa.kernels" in document else None, position=position
        )
        for key, value in entry.items():
            with suppress(ValueError, TypeError):
                kernel.numbers[key.removeprefix(".")] = _number(value)
        required = [_number(size) for size in entry.get(".reqd_workgroup_size", ())]
        if any(required):
            kernel.required_size = parse_workgroup_size(",".join(map(str, required)))
        cluster = tuple(_number(size) for size in entry.get(".cluster_dims", ()))
        kernel.cluster_size = (
            cluster if all(0 < size <= _LARGEST_CLUSTER for size in cluster) else ()
        )
        if ".wavefront_size" in entry:
            unit.declared_wave_sizes[name] = _number(entry[".wavefront_size"])
        words = [
            (_word(one, ".name"), _word(one, ".value_kind")) for one in entry.get(".args") or ()
        ]
        kernel.dynamic_lds = any("dynamic" in kind for _, kind in words)
        with suppress(KeyError, ValueError, TypeError):
            kernel.arguments = [
                Argument(*own, _number(one[".offset"]), _number(one[".size"]))
                for own, one in zip(words, entry[".args"], strict=True)
            ]
        kernel.compiled = ".uses_dynamic_stack" in entry
        if ".max_flat_workgroup_size" in entry:
            kernel.largest_size = _number(entry[".max_flat_workgroup_size"])
        unit.metadata[name] = kernel
