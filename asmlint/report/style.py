"""The HTML report's style sheet. VS Code gives the body a class for its theme."""

CHUNK_ROWS, _ROW_PIXELS = 200, 20

_LIGHT = """color-scheme: light; --page: #fff; --panel: #f3f5f7; --text: #1c2128; --faint: #59636e;
--rule: #d1d9e0; --link: #0b5cc4; --target: #fff3bf; --issue: #8c959f; --nops: #9a6700;
--matrix: #8250df; --lds: #0b7285; --heat0: #3572b0; --heat1: #a87400; --heat2: #cf4b00;
--heat3: #b3093c;"""
_DARK = """color-scheme: dark; --page: #15181d; --panel: #20252c; --text: #e2e7ee; --faint: #9aa5b1;
--rule: #39414b; --link: #79b8ff; --target: #4a3f12; --issue: #6e7985; --nops: #e3b341;
--matrix: #bc8cff; --lds: #3bc9db; --heat0: #6ba5e0; --heat1: #ecc94b; --heat2: #ff9248;
--heat3: #ff6b8b;"""

_COLOURED = ("issue", "nops", "matrix", "lds", "heat0", "heat1", "heat2", "heat3")

_RULES = """
html { scroll-padding-top: 80px; }
body { margin: 0; padding: 0; background: var(--page); color: var(--text); min-height: 100vh;
  font: 14px/1.5 system-ui, sans-serif; }
main { max-width: 1200px; margin: auto; padding: 16px 20px 48px; }
h1 { font-size: 22px; margin: 0; }
h2 { font-size: 18px; margin: 28px 0 8px; border-bottom: 1px solid var(--rule); }
h3 { font-size: 15px; margin: 22px 0 4px; }
h1, h2, li, summary { overflow-wrap: anywhere; }
p, ul { margin: 4px 0; }
a { color: var(--link); text-decoration: none; }
a:hover { text-decoration: underline; }
nav a { margin-right: 16px; overflow-wrap: anywhere; }
code, .listing { font: 12.5px ui-monospace, "DejaVu Sans Mono", Consolas, monospace; }
code { color: inherit; background: none; padding: 0; }
.note, .legend { color: var(--faint); }
.legend span { margin-right: 14px; white-space: nowrap; }
.legend i { display: inline-block; width: 10px; height: 10px; margin-right: 5px;
  background: currentColor; }
.gaps { background: var(--panel); border-left: 3px solid var(--nops); padding: 6px 12px;
  margin: 12px 0; }
.figures { display: flex; flex-wrap: wrap; gap: 10px; margin: 10px 0; }
.figures p { background: var(--panel); border-radius: 6px; padding: 8px 16px; margin: 0; }
.figures b { display: block; font-size: 24px; line-height: 1.2; }
.wide { overflow-x: auto; }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; }
th, td { padding: 2px 10px; text-align: right; white-space: nowrap;
  border-bottom: 1px solid var(--rule); }
th { color: var(--faint); font-weight: 500; }
.left { text-align: left; }
summary { cursor: pointer; padding: 2px 0; }
.card { border: 1px solid var(--rule); border-radius: 6px; padding: 4px 12px; margin: 6px 0; }
svg { max-width: 100%; }
svg text { fill: var(--faint); font-size: 11px; }
.map, .load { display: block; margin: 8px 0; shape-rendering: crispEdges; }
.bar { width: 140px; min-width: 140px; height: 10px; }
.band { fill: var(--panel); }
.grid { stroke: var(--rule); }
.even { fill: var(--heat0); }
.heavy { fill: var(--heat3); }
.listing p { display: grid; grid-template-columns: 7ch 7ch 8ch 23ch minmax(0, 1fr); margin: 0;
  line-height: ROWpx; min-height: ROWpx; border-left: 3px solid transparent; }
.listing p > span { padding-right: 1.5ch; }
.listing p > :nth-child(-n + 3) { text-align: right; }
.listing p > :nth-child(-n + 2), .listing .other, .listing em { color: var(--faint); }
.listing p > :last-child { white-space: pre-wrap; overflow-wrap: anywhere; tab-size: 4; }
.listing .head { position: sticky; top: 0; z-index: 1; background: var(--page);
  color: var(--faint); border-bottom: 1px solid var(--rule); }
.listing .block { background: var(--panel); color: var(--faint); }
.listing .looped { border-left-color: var(--link); }
.listing a { text-decoration: underline; }
.expanded { padding-left: 6ch; }
.chunk { content-visibility: auto; contain-intrinsic-height: auto CHUNKpx; }
.listing p:target, .card:target > summary { background: var(--target); }
@media (max-width: 700px) {
  .listing p { grid-template-columns: 6ch 6ch 7ch 10ch minmax(0, 1fr); }
}
"""

STYLE = "\n".join(
    (
        f":root, body.vscode-light, body.vscode-high-contrast-light {{ {_LIGHT} }}",
        f"@media (prefers-color-scheme: dark) {{ :root {{ {_DARK} }} }}",
        f".vscode-dark, .vscode-high-contrast:not(.vscode-high-contrast-light) {{ {_DARK} }}",
        _RULES.replace("ROW", str(_ROW_PIXELS)).replace("CHUNK", str(CHUNK_ROWS * _ROW_PIXELS)),
        *(f".{name} {{ color: var(--{name}); fill: var(--{name}); }}" for name in _COLOURED),
    )
)
