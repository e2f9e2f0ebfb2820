"""Time the language server on edits of one kernel, beside llvm-mc, and watch its memory.

python -m tools.benchmark.editor KERNEL.s [--edits 1000]
"""

from __future__ import annotations

import argparse
import json
import os
import re
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import IO, Any

from asmlint.syntax.unit import named_target

from .runs import assemble

_HAZARD = ["v_readfirstlane_b32 s90, v0", "v_readlane_b32 s91, v0, s90"]


def _send(stream: IO[bytes], method: str, params: object, **more: object) -> None:
    body = json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **more}).encode()
    stream.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
    stream.flush()


def _receive(stream: IO[bytes]) -> dict[str, Any]:
    headers = b"".join(iter(lambda: stream.readline().strip(), b""))
    if not (length := re.search(rb"Length: (\d+)", headers)):
        sys.exit("the server has stopped")
    params: dict[str, Any] = json.loads(stream.read(int(length[1]))).get("params", {})
    return params


def _megabytes(pid: int) -> int:
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE") >> 20


def main() -> None:
    """Type a hazard at ever new places. Every tenth edit waits for all the checks."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kernel", type=Path)
    parser.add_argument("--edits", type=int, default=1000)
    arguments = parser.parse_args()
    text, uri = arguments.kernel.read_text(), arguments.kernel.resolve().as_uri()
    target, lines = named_target(text), text.split("\n")
    places = [n for n, line in enumerate(lines) if re.match(r"\s*s_(mov|mul|add)_", line)]
    if not (target and places):
        parser.error("the kernel needs an .amdgcn_target directive and scalar instructions")
    first, whole, memory = [], [], []
    command, pipe = [sys.executable, "-m", "asmlint", "server"], subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe) as server:
        assert server.stdin and server.stdout
        _send(server.stdin, "initialize", {"capabilities": {}}, id=1)
        opened = {"uri": uri, "languageId": "amdgpu", "version": 0, "text": text}
        _send(server.stdin, "textDocument/didOpen", {"textDocument": opened})
        for version in range(1, arguments.edits + 1):
            at = places[version % len(places)]
            edited = [*lines[:at], f"s_mov_b32 s91, {version}", *_HAZARD, *lines[at:]]
            change = {
                "textDocument": {"uri": uri, "version": version},
                "contentChanges": [{"text": "\n".join(edited)}],
            }
            began = time.perf_counter()
            _send(server.stdin, "textDocument/didChange", change)
            while (news := _receive(server.stdout)).get("version") != version:
                pass
            first.append(time.perf_counter() - began)
            if version % 10 == 0:
                while news.get("checking", True):
                    news = _receive(server.stdout)
                whole.append(time.perf_counter() - began)
            memory.append(_megabytes(server.pid))
        server.stdin.close()
    base = statistics.median(assemble([arguments.kernel]).elapsed for _ in range(5))
    print(f"{len(lines)} lines; llvm-mc takes {base * 1000:.0f} ms")
    for name, delays in (("first diagnostics", first), ("all diagnostics", whole)):
        if delays:
            delay = statistics.median(delays)
            print(f"{name}: {delay * 1000:.0f} ms after an edit ({delay / base:.1f}x)")
    step = max(len(memory) // 5, 1)
    peaks = (max(memory[start : start + step]) for start in range(0, len(memory), step))
    print(f"most memory in each {step} edits: {', '.join(map(str, peaks))} MB")


if __name__ == "__main__":
    main()
