"""A missing wait whose path is unknown. The check is that of `waitcnt/registers.py`."""

from asmlint.rules.rule import Rule

RULE = Rule(
    "coverage/unproved-wait",
    "A wait is missing on a path that could be neither ruled out nor shown to run",
    "No inputs were found that take the path, but it is not proved that there are none. The "
    "message names the values that it depends on, and the fix adds the wait. The rule is on "
    "whenever those that it stands in for are, and their comments and baseline entries accept it "
    "too.",
    """
      global_load_dword v1, v0, s[0:1]
      s_mul_i32 s5, s4, s4
      s_cmp_eq_u32 s5, 2
    - s_cbranch_scc1 use
      s_waitcnt vmcnt(0)
      use: v_mov_b32 v2, v1
    """,
    when_to_ignore="If you know that the path cannot run. Otherwise add the wait, which costs "
    "nothing where the load has already ended.",
    stands_in_for=("waitcnt/read-before-wait", "waitcnt/overwrite-before-wait"),
)
