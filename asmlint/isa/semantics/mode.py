"""The fields of the MODE register that change what instructions compute."""

from collections.abc import Mapping

REGISTER = 1  # its id in `hwreg`
ROUNDING = 0xF  # 0 is to nearest, for f32 in the low two bits and for the others above
# By a float's width: the bit that keeps subnormal sources. The next keeps subnormal results.
KEEPS_SUBNORMALS = {32: 1 << 4, 16: 1 << 6, 64: 1 << 6}
DX10_CLAMP, IEEE, FP16_OVERFLOW, INDEXING, VSKIP = 1 << 8, 1 << 9, 1 << 23, 1 << 27, 1 << 28
# The instructions that set a field from their operand, with its lowest bit and its width.
SETTERS = {"s_round_mode": (0, 4), "s_denorm_mode": (4, 4)}
# In M0, while INDEXING is set: the index is the low byte, and these bits say what it applies to.
INDEXED_OPERANDS = {"src0": 1 << 12, "src1": 1 << 13, "src2": 1 << 14, "vdst": 1 << 15}

# Each descriptor field's lowest bit, and its default. From LLVM's AMDGPU usage guide.
_FIELDS = {
    "float_round_mode_32": (0, 0),
    "float_round_mode_16_64": (2, 0),
    "float_denorm_mode_32": (4, 0),
    "float_denorm_mode_16_64": (6, 3),
    "dx10_clamp": (8, 1),
    "ieee_mode": (9, 1),
    "fp16_overflow": (23, 0),
}


def first_mode(descriptor: Mapping[str, int]) -> int:
    """Return the MODE that a kernel starts with."""
    return sum(descriptor.get(name, default) << low for name, (low, default) in _FIELDS.items())
