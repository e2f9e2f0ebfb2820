"""`asmlint rule`: explain a rule, or list some."""

import argparse
import sys

import asmlint
from asmlint.cli.terminal import TROUBLE, complain
from asmlint.lint import registry
from asmlint.output import text


def run(arguments: argparse.Namespace) -> int:
    """Print the page or the list."""
    try:
        codes = registry.expand([arguments.code or "all"])
    except ValueError as error:
        complain(str(error))
        return TROUBLE
    rules = [rule for code, rule in asmlint.RULES.items() if code in codes]
    sys.stdout.write(text.rule_page(rules[0]) if len(rules) == 1 else text.rule_list(rules))
    return 0
