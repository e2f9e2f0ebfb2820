"""The language server."""

import gc
import logging
import sys

from asmlint.server.protocol import is_worth_logging
from asmlint.server.session import Session
from asmlint.server.workers import unlock_cached_properties


def serve() -> int:
    """Serve one editor on standard input and output, and return the exit status."""
    # The analyses make many small objects and few cycles, but each version's graph is one.
    gc.set_threshold(100_000, 2, 2)
    gc.freeze()
    unlock_cached_properties()
    logging.getLogger("pygls.protocol.json_rpc").addFilter(is_worth_logging)
    # One stray `print` among the messages would end VS Code's connection.
    connection, sys.stdout = sys.stdout.buffer, sys.stderr
    return Session().run(sys.stdin.buffer, connection)
