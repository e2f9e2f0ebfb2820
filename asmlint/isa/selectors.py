"""The little language in which table rows name instructions.

A selector is a list of terms that must all hold of an instruction's *tags* (`tags.py`). `a|b` holds
if it has either, and `!a|b` if it has neither. Commas part alternatives. A selector with a tag that
does not exist is an error as soon as its table is loaded.
"""

from collections.abc import Callable, Iterable
from functools import cache, partial

from asmlint.isa import instructions, tags
from asmlint.isa.renamed import gfx9_name


@cache
def _alternatives(selector: str) -> list[list[tuple[bool, frozenset[str]]]]:
    alternatives = [
        [(term[0] == "!", frozenset(term.lstrip("!").split("|"))) for term in terms.split()]
        for terms in selector.split(",")
    ]
    for tag in (tag for terms in alternatives for _, names in terms for tag in names):
        if not is_tag(tag):
            raise ValueError(f"the selector `{selector}` has `{tag}`, which is no tag or opcode")
    return alternatives


@cache
def is_tag(name: str) -> bool:
    """Say whether some instruction can have a tag."""
    if name in tags.OPCODE_TAGS or name in tags.OPERAND_TAGS or name in tags.RARE_TAGS:
        return True
    if name in instructions.traits() or instructions.is_mnemonic(name):
        return True
    every = (one for each in instructions.subtargets() for one in instructions.mnemonics(each))
    return name in map(gfx9_name, every)


def check_selectors(*selectors: str) -> None:
    """Raise ValueError if a selector has an unknown tag."""
    for selector in selectors:
        _alternatives(selector)


def tags_in(selectors: Iterable[str]) -> set[str]:
    """Return the tags that some selectors name."""
    terms = (term for one in selectors for terms in _alternatives(one) for term in terms)
    return {tag for _, names in terms for tag in names}


@cache
def matches(selector: str, present: frozenset[str]) -> bool:
    """Say whether an instruction with these tags is one that the selector names."""
    for terms in _alternatives(selector):
        for negated, names in terms:
            if present.isdisjoint(names) != negated:
                break
        else:
            return True
    return False


@cache
def matcher(selector: str) -> Callable[[frozenset[str]], bool]:
    """Return `matches` for one selector, which is quicker to ask many times."""
    return cache(partial(matches, selector))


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
