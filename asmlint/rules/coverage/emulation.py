"""Something that `asmlint run` cannot emulate."""

from asmlint.rules.rule import Rule

NOT_EMULATED = Rule(
    "coverage/not-emulated",
    "A run stopped at something that the emulator does not have",
    "An instruction, a modifier or a target has no semantics here. The run stops rather than go on "
    "with a wrong value, so the outputs are incomplete.",
    """
    - s_memtime s[4:5]
    + s_mov_b64 s[4:5], 0
      s_endpgm
    """,
    "target=gfx942 workgroup-size=64",
    "Never: the run did not complete. Put the instruction under an `.if` for your tests.",
    ("under `asmlint run --grid 1`",) * 2,
)
