"""Write grammar/shapes.json, the grammar's trees of the commonest operand shapes.

python -m tools.common_shapes            parse the shapes that are there again
python -m tools.common_shapes FILE...    keep the shapes that several of these kernels use
"""

import json
import sys
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import asmlint
from asmlint.program.decoding.decoder import encoded_size
from asmlint.syntax.lexer import strip_comment
from asmlint.syntax.operands import SECOND_HALF, split_pieces
from asmlint.syntax.reader import read
from asmlint.syntax.shapes import common_shapes, parse_shape, take_holes
from asmlint.syntax.source import Source
from asmlint.syntax.statements import operand_offset
from asmlint.syntax.values import ParseError

PATH = Path(__file__).parents[1] / "grammar" / "shapes.json"
_FEWEST_FILES = 4


def _shapes_in(path: Path) -> set[str]:
    source = Source(path.read_text(encoding="utf-8"), str(path))
    unit = read(source, asmlint.Linter().settings.assumptions, encoded_size)
    statements = {one for section in unit.sections.values() for one in section.statements}
    texts = [SECOND_HALF.sub(",", one.text[operand_offset(one) :]) for one in statements]
    lines = (strip_comment(line).split(None, 1) for line in source.code)
    texts += (words[1] for words in lines if words[1:] and words[0].startswith((".amdhsa", ".set")))
    return {take_holes(piece.strip())[0] for text in texts for piece in split_pieces(text)}


def render(shapes: Iterable[str]) -> str:
    """Return the file's text, with a line for each shape that the grammar accepts."""
    lines = []
    for shape in sorted(shapes):
        with suppress(ParseError):
            lines.append(f"{json.dumps(shape)}: {json.dumps(parse_shape(shape))}")
    return "{\n" + ",\n".join(lines) + "\n}\n"


def main() -> None:
    """Write the file."""
    files = Counter(shape for name in sys.argv[1:] for shape in _shapes_in(Path(name)))
    common = [shape for shape, count in files.items() if count >= _FEWEST_FILES]
    PATH.write_text(render(common or common_shapes()), encoding="utf-8")


if __name__ == "__main__":
    main()
