"""The rules, in a folder for each family.

A module in such a folder has the text of one or more rules, as `Rule`s, and their check: a function
marked with `@checks`. Nothing else needs to know of a new one, since `lint/registry.py` finds them.
"""
