"""`hazard/`: an instruction that comes too soon after another.

The check of these rules is the hazard table. Each module here has the text of the rules whose rows
are in the module of the same name in `isa/hazards/`.
"""
