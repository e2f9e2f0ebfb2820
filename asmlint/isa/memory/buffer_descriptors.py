"""The last word of a buffer descriptor, and the values of it with which no access works."""

from typing import NamedTuple

from asmlint.isa.subtargets import ALL_CDNA, GFX125, RDNA1, RDNA2, RDNA3, RDNA4, RDNA35, VEGA

_GFX9, _GFX10, _GFX11 = VEGA + ALL_CDNA, RDNA1 + RDNA2, RDNA3 + RDNA35
ADD_TID = 1 << 23
# On these, the third word is the size. gfx1250 spreads that over three words.
SIZE_IN_THIRD_WORD = _GFX9 + _GFX10 + _GFX11 + RDNA4
# A last word for a raw buffer, as LLVM 22 and Triton make it.
USUAL_FLAGS = {
    **dict.fromkeys(_GFX9, 0x20000),
    **dict.fromkeys(_GFX10, 0x31016000),
    **dict.fromkeys(_GFX11 + RDNA4, 0x31004000),
    **dict.fromkeys(GFX125, 0),
}


class BadFlags(NamedTuple):
    """The last word is invalid if its bits in `mask` are `value`, or with `equal` off are not."""

    targets: tuple[str, ...]
    mask: int
    value: int
    equal: bool
    fault: str
    evidence: str
    raw_only: bool = False  # for an access with no index, through a descriptor with no stride


_UNBOUND = "its data format is 0, which unbinds it, so loads give 0 and stores are dropped"
BAD_FLAGS = (
    BadFlags(
        tuple(USUAL_FLAGS), 3 << 30, 0, False, "its type is not that of a buffer", "every guide"
    ),
    BadFlags(_GFX9, 0xF << 15 | ADD_TID, 0, True, _UNBOUND, "CDNA3 guide, 9.1.4"),
    BadFlags(_GFX10, 0x7F << 12 | ADD_TID, 0, True, _UNBOUND, "RDNA2 guide, 8.1.4"),
    BadFlags(_GFX11, 0x3F << 12 | ADD_TID, 0, True, _UNBOUND, "RDNA3 guide, unbound resources"),
    BadFlags(
        _GFX10 + _GFX11 + RDNA4,
        3 << 28,
        0,
        True,
        "its OOB_SELECT is 0, which checks each offset against a stride of 0, so all are out of "
        "range",
        "RDNA3 guide, 9.4.1",
        raw_only=True,
    ),
)
