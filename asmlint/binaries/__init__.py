"""Built files: code objects, and the libraries, bundles, archives and wheels that hold them.

This module only recognises them, so that checking text imports none of the rest.
"""

import re

ELF = b"\x7fELF"
BUNDLE, COMPRESSED_BUNDLE = b"__CLANG_OFFLOAD_BUNDLE__", b"CCOB"
ARCHIVE, THIN_ARCHIVE, ZIP = b"!<arch>\n", b"!<thin>\n", b"PK\x03\x04"
OFFLOAD_BINARY = b"\x10\xff\x10\xad"  # what clang's newer offload driver wraps an image in
BITCODE, SPIRV = b"BC\xc0\xde", b"\x03\x02\x23\x07"
WINDOWS_PROGRAM, WINDOWS_OBJECT = b"MZ", b"\x64\x86"

HEAD_BYTES = 64
_MAGICS = (
    *(ELF, BUNDLE, COMPRESSED_BUNDLE, ARCHIVE, THIN_ARCHIVE, ZIP, OFFLOAD_BINARY),
    *(WINDOWS_PROGRAM, WINDOWS_OBJECT),
)
# Of files that should be built files, whatever is in them.
CODE_OBJECT_SUFFIXES = (".co", ".hsaco", ".hipfb")


def is_built(head: bytes) -> bool:
    """Say whether a file that starts with some bytes is of a kind that can hold device code."""
    # Text may well start with `MZ`, but it has no NUL.
    binary = b"\0" in head or head.startswith((ELF, ARCHIVE, THIN_ARCHIVE))
    return binary and head.startswith(_MAGICS)


def is_built_text(text: str) -> bool:
    """Say the same of a file that was decoded as UTF-8 with `surrogateescape`."""
    head = re.sub("[\ud800-\udc7f\udd00-\udfff]", "?", text[:HEAD_BYTES])  # these are no bytes
    return is_built(head.encode("utf-8", "surrogateescape"))


def is_code_object(head: bytes) -> bool:
    """Say whether a file that starts with some bytes is an ELF file for AMDGPU."""
    return head.startswith(ELF) and head[18:20] == b"\xe0\0"


def has_built_suffix(path: str) -> bool:
    """Say whether a name is that of a built file, for when its contents cannot be asked."""
    return bool(re.search(r"(?i)\.(?:so(?:\.\d+)*|[ao]|dll|pyd|whl|co|hsaco|hipfb)$", path))
