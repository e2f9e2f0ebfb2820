"""A document as the editor's features see it, with no server."""

from snippets import text_of

from asmlint import Linter
from asmlint.server import checking
from asmlint.server.files import Document, Files

FOLDER = "/no-such-folder/kernels/"


def snapshot_of(text, files=None, name="main.s", target="gfx942", **options):
    """Check a text to the end. `files` are open buffers beside it, by name."""
    texts = {**(files or {}), name: text}
    documents = [Document(f"file://{FOLDER}{n}", 1, text_of(t)) for n, t in texts.items()]
    document = next(one for one in documents if one.path == FOLDER + name)

    def linter_for(path, read):
        return Linter(default_target=target, read_file=read, **options)

    snapshot = checking.advance(checking.begin(document, Files(documents), linter_for, None))
    while snapshot.pending:
        snapshot = checking.advance(snapshot)
    return snapshot


def view_of(text, files=None, name="main.s", **options):
    return snapshot_of(text, files, name, **options).view
