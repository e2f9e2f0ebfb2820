"""Run the server as it would on Windows or macOS: `python other_systems.py SYSTEM FOLDER`.

The folder stands for the whole disk, on which neither case nor the encoding of accents matters.
On Windows its folders `c` and `unc` are the drive C: and the network, and paths are `ntpath`'s.
"""

import builtins
import ntpath
import os
import posixpath
import sys
import types
import unicodedata

import pygls.uris

import asmlint.cli
import asmlint.server

IS_WINDOWS, DISK = sys.argv[1] == "windows", sys.argv[2]
rules = ntpath if IS_WINDOWS else posixpath


def plain(name):
    return unicodedata.normalize("NFC", name).lower()


def on_disk(path):
    if IS_WINDOWS:
        path = ntpath.normpath(path).replace("\\\\", "unc/").replace(":", "").replace("\\", "/")
    found = DISK
    for part in filter(None, path.split("/")):
        names = os.listdir(found) if os.path.isdir(found) else ()
        found = os.path.join(found, next((n for n in names if plain(n) == plain(part)), part))
    return found


def walk(top):
    for _, folders, names in os.walk(on_disk(top)):
        yield top, folders, names
        for folder in folders:
            yield from walk(rules.join(top, folder))
        return


def mapped(function):
    return lambda *paths: function(*map(on_disk, paths))


path = types.SimpleNamespace(**vars(rules))
path.realpath = path.abspath = rules.normpath
path.isfile, path.isdir = mapped(os.path.isfile), mapped(os.path.isdir)
# asmlint's own tables stay on the real disk.
path.join = lambda first, *rest: (posixpath if first[:1] == "/" else rules).join(first, *rest)
path.samefile = mapped(os.path.samefile)
system = types.SimpleNamespace(**vars(os))
system.path, system.sep, system.stat, system.walk = path, rules.sep, mapped(os.stat), walk

pygls.uris.IS_WIN = IS_WINDOWS
for name, module in list(sys.modules.items()):
    if name.startswith("asmlint.") and hasattr(module, "os"):
        module.os = system
asmlint.host.open = lambda path, mode: builtins.open(on_disk(path), mode)  # noqa: SIM115
sys.exit(asmlint.cli.main(["server"]))
