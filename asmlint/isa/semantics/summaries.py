"""What the instructions do that have no row of the semantics. From the CDNA3 and RDNA3 guides.

A row has a selector, and lines in which `{name}` is an operand. Those that start with `//` are
notes. The first row that fits counts. Four names are no operands: the lane that is `selected`, the
lane that an address gives (`permuted`), each lane's source (`sources`), and the bit that tells
`swapped` lanes apart.
"""

from asmlint.isa.selectors import check_selectors

_EACH = "// in each active lane"
_FROM_OFF = "// in each active lane; a lane that is off gives 0"

SUMMARIES = (
    ("readlane", ("{vdst} = {src0}[{selected}]", "// from that lane, whatever EXEC is")),
    ("reads_a_lane", ("{vdst} = {src0}[first active lane]", "// from lane 0 if none is active")),
    ("writelane", ("{vdst}[{selected}] = {src0}", "// in that lane, whatever EXEC is")),
    ("fetches_inactive", ("{vdst} = {data0}[{permuted}]", _EACH)),
    ("backward_permute", ("{vdst} = {data0}[{permuted}]", _FROM_OFF)),
    ("forward_permute", ("{vdst}[{permuted}] = {data0}", "// a lane that none sends to gets 0")),
    ("swizzle", ("from = {sources}", "{vdst} = {addr}[from]", _FROM_OFF)),
    (
        "v_permlane16_swap_b32|v_permlane32_swap_b32",
        ("swap({vdst}[lane], {src0}[lane - {swapped}])", "// where lane & {swapped} is set"),
    ),
    ("permlane", ("from = {sources}", "{vdst} = {src0}[from]", _EACH)),
    ("s_cbranch_cdbgsys|s_cbranch_cdbguser", ("if a debugger asks: goto {simm16}",)),
    ("plain_branch", ("goto {simm16}",)),
    ("gets_pc", ("{sdst} = the address of the next instruction",)),
    ("sets_pc", ("goto {src0}",)),
    ("s_swappc_b64", ("{sdst} = the address of the next instruction", "goto {src0}")),
    ("s_call_b64", ("{sdst} = the address of the next instruction", "goto {simm16}")),
    ("getreg", ("{sdst} = {simm16}",)),
    ("setreg_constant", ("{simm16} = {imm}",)),
    ("setreg", ("{simm16} = {sdst}",)),
    ("s_memtime", ("{sdst} = the count of shader cycles",)),
    ("s_memrealtime", ("{sdst} = the count of a clock of fixed rate",)),
    ("s_endpgm", ("// ends the wave",)),
    ("whole_barrier", ("// waits until every wave of the workgroup has come to a barrier",)),
    ("barrier_signal", ("// tells barrier {src0} that this wave has come, and goes on",)),
    ("barrier_wait", ("// waits until every member has signalled barrier {simm16}",)),
    ("s_setprio", ("// gives the wave the priority {simm16}, where 3 is the highest",)),
    ("s_sleep", ("// sleeps for about 64 * {simm16} cycles",)),
    ("starts_clause", ("// keeps the next instructions of one kind together, as a clause",)),
    ("delays_alu", ("// says which earlier results the next instructions need; it changes none",)),
    ("sets_window", ("// chooses the 256 VGPRs that each operand of later instructions names",)),
    ("message", ("// sends the message {simm16}",)),
    ("invalidates writes_back", ("// writes a cache back, and invalidates it",)),
    ("invalidates", ("// invalidates a cache, so that later loads go past it",)),
    ("writes_back", ("// writes the dirty lines of a cache back",)),
)
check_selectors(*(selector for selector, _ in SUMMARIES))
