"""The little language in which table rows name instructions.

An instruction has *tags*: its opcode, its traits in the instruction table, and what its
operands add (see `program/decoding/tags.py`). A selector is a list of terms that must all hold.
`a|b` holds if either tag is there, and `!a|b` if neither is. Commas part alternatives.
"""

from functools import cache


@cache
def _alternatives(selector: str) -> list[list[tuple[bool, frozenset[str]]]]:
    return [
        [(term[0] == "!", frozenset(term.lstrip("!").split("|"))) for term in terms.split()]
        for terms in selector.split(",")
    ]


@cache
def matches(selector: str, tags: frozenset[str]) -> bool:
    """Say whether an instruction with these tags is one that the selector names."""
    return any(
        all(tags.isdisjoint(names) == negated for negated, names in terms)
        for terms in _alternatives(selector)
    )


# What users call the instructions of a tag. An op's class is the first of these that it has.
CLASSES = {
    "lds_dma": "LDS DMA",
    "wmma": "WMMA",
    "swmmac": "sparse WMMA",
    "ldsdir": "LDS direct load",
    "dgemm": "f64 MFMA",
    "sgemm": "f32 MFMA",
    "xdl": "XDL MFMA",
    "mfma": "MFMA",
    "trans": "transcendental VALU",
    "dot": "dot-product VALU",
    "dpp": "DPP",
    "valu": "VALU",
    "gds": "GDS",
    "ds": "LDS",
    "vmem": "vector memory",
    "smem": "scalar memory",
    "exp": "export",
    "branch": "branch",
    "salu": "scalar",
}
