"""The hazard table: which instructions must not follow each other too closely.

`rows.py` has the form of a row. A new one goes in `matrix.py`, `pipeline.py` or `rdna.py`.
"""

from asmlint.isa.hazards import matrix, pipeline
from asmlint.isa.hazards.rows import Hazard
from asmlint.isa.subtargets import Subtarget

_MOST_PASSES = 16
# After so many wait states, no row that counts them asks for more.
MOST_WAIT_STATES = max(
    row.needs(passes) for row in (*matrix.ROWS, *pipeline.ROWS) for passes in (0, 8, _MOST_PASSES)
)


def rows_for(subtarget: Subtarget) -> list[Hazard]:
    """Return the rows that hold on a subtarget, in its wave size."""
    rows = matrix.ROWS + pipeline.ROWS
    if subtarget.generation >= 10:
        from asmlint.isa.hazards import rdna  # it takes time to load

        rows += rdna.ROWS
    return [
        row
        for row in rows
        if subtarget.name in row.targets and row.wave_size in (None, subtarget.wave_size)
    ]
