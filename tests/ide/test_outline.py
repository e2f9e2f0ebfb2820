"""The outline and folding."""

from views import view_of

from asmlint.ide.navigation.folding import folds
from asmlint.ide.navigation.outline import outline

TEXT = """\
; One
; two
n = 1
.macro twice op, times=2
again\\@:
  .rept \\times
    \\op
  .endr
.endm
.globl k
k:
  n = 2
  m = 3
loop:
  .if n
    s_nop 0
inner:
    s_nop 0
  .else
    s_nop 1
  .endif
  s_endpgm

.type f,@function
f:
  s_setpc_b64 s[0:1]
.rodata
.amdhsa_kernel k
  .amdhsa_next_free_vgpr 1
.end_amdhsa_kernel
/* three

*/
.amdgpu_metadata
amdhsa.kernels:
  - .name: k
.end_amdgpu_metadata
"""


def shape(entries):
    return [(e.name, e.kind, e.span.line, e.span.end_line, *shape(e.children)) for e in entries]


def test_outline():
    assert shape(outline(view_of(TEXT))) == [
        ("n", "symbol", 3, 3),
        ("twice", "macro", 4, 9, ("again\\@", "label", 5, 8)),
        (
            *("k", "kernel", 11, 22),
            ("m", "symbol", 13, 13),
            ("loop", "label", 14, 16),
            ("inner", "label", 17, 22),
        ),
        ("f", "function", 25, 26),
    ]


def test_the_outline_gives_values_and_parameters():
    assert [entry.detail for entry in outline(view_of(TEXT))[:2]] == ["1", "op, times=2"]


def test_folds():
    found = folds(view_of(TEXT))
    assert [fold[:2] for fold in found if fold.comment] == [(1, 2), (31, 33)]
    assert [fold[:2] for fold in found if not fold.comment] == [
        *((4, 8), (5, 8), (6, 7)),
        *((11, 22), (15, 18), (17, 18), (19, 20)),
        *((25, 26), (28, 29), (34, 36)),
    ]


def test_an_unclosed_block_is_listed_but_not_folded():
    view = view_of(".macro m\ns_nop 0\n.if 1\ns_nop 0")
    assert shape(outline(view)) == [("m", "macro", 1, 4)]
    assert folds(view) == []
