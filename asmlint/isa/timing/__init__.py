"""How long instructions take. A target with no row here gets no estimate."""

from asmlint.isa.timing import cdna, rdna
from asmlint.isa.timing.rows import Basis, LdsTiming, Port, Timing, Unit

__all__ = ["TIMINGS", "Basis", "LdsTiming", "Port", "Timing", "Unit"]

TIMINGS: dict[str, Timing] = {
    "gfx908": cdna.GFX908,
    "gfx90a": cdna.GFX90A,
    "gfx942": cdna.GFX942,
    "gfx950": cdna.GFX950,
    **dict.fromkeys(("gfx1100", "gfx1101", "gfx1102"), rdna.GFX1100),
    **dict.fromkeys(("gfx1200", "gfx1201"), rdna.GFX1200),
}
