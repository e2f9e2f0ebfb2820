"""The HTML report's pictures of banks, as SVG."""

from __future__ import annotations

from collections.abc import Iterator

from asmlint.analysis.lds.bank_maps import BankMap, LaneBanks
from asmlint.analysis.lds.lane_formulas import lane_ranges
from asmlint.report.data import BufferReport
from asmlint.report.markup import heat
from asmlint.rules.wording import counted

# In pixels.
_PLOT, _MARGIN, _RULER, _LANE, _GAP, _LEAST_PHASE, _TALLEST = 512, 132, 18, 5, 4, 14, 56
_TICK = 4  # banks
_LONGEST_LABEL = 21


def _ruler(banks: int, baseline: int) -> Iterator[str]:
    yield f'<text x="{_MARGIN - 8}" y="{baseline}" text-anchor="end">bank</text>'
    for bank in range(0, banks, _TICK):
        yield f'<text x="{_MARGIN + bank * _PLOT // banks}" y="{baseline}">{bank}</text>'


def _figure(kind: str, label: str, height: int, pieces: list[str]) -> str:
    frame = f'viewBox="0 0 {_MARGIN + _PLOT} {height}" width="{_MARGIN + _PLOT}"'
    return f'<svg class="{kind}" role="img" aria-label="{label}" {frame}>{"".join(pieces)}</svg>'


def heat_map(bank_map: BankMap) -> str:
    """Draw a row for each lane and a column for each bank, with a band for each phase."""
    banks, top = bank_map.banks, _RULER
    pieces = list(_ruler(banks, _RULER - 6))
    for phase in bank_map.phases:
        height = max(_LANE * len(phase), _LEAST_PHASE)
        lanes = lane_ranges([lane.lane for lane in phase])
        label = f"lanes {lanes}" if len(lanes) + 6 <= _LONGEST_LABEL else lanes
        label = label if len(label) <= _LONGEST_LABEL else counted(len(phase), "lane")
        grid = (f"M{_MARGIN + b * _PLOT // banks} {top}v{height}" for b in range(0, banks, _TICK))
        pieces += (
            f'<rect class="band" x="{_MARGIN}" y="{top}" width="{_PLOT}" height="{height}"/>',
            f'<path class="grid" d="{"".join(grid)}"/>',
            f'<text x="{_MARGIN - 8}" y="{top + height // 2 + 4}" text-anchor="end">{label}</text>',
            *(_lane(lane, top + _LANE * n, _PLOT // banks) for n, lane in enumerate(phase)),
        )
        top += height + _GAP
    label = f"The banks that each lane wants: {counted(bank_map.ways, 'way')}"
    return _figure("map", label, top, pieces)


def _lane(lane: LaneBanks, top: int, width: int) -> str:
    cells = (f"M{_MARGIN + b * width} {top}h{width}v{_LANE - 1}h-{width}z" for b in lane.banks)
    title = f"lane {lane.lane}, bank {lane_ranges(sorted(lane.banks))}: {counted(lane.ways, 'way')}"
    return f'<path class="{heat(lane.ways)}" d="{"".join(cells)}"><title>{title}</title></path>'


def load_chart(buffer: BufferReport) -> str:
    """Draw a column for each bank's load."""
    load, width = buffer.load, _PLOT // len(buffer.load)
    pieces = [
        f'<rect class="band" x="{_MARGIN}" width="{_PLOT}" height="{_TALLEST}"/>',
        f'<text x="{_MARGIN - 8}" y="11" text-anchor="end">{counted(max(load), "dword")}</text>',
        *_ruler(len(load), _TALLEST + _RULER - 4),
    ]
    for bank, dwords in enumerate(load):
        height, heavy = -(-dwords * _TALLEST // max(load)), bank in buffer.overloaded
        pieces.append(
            f'<rect class="{"heavy" if heavy else "even"}" x="{_MARGIN + bank * width}" '
            f'y="{_TALLEST - height}" width="{width - 1}" height="{height}"><title>bank {bank}: '
            f"{counted(dwords, 'dword')}{', imbalanced' * heavy}</title></rect>"
        )
    return _figure("load", "The load on each bank", _TALLEST + _RULER, pieces)
