"""The manual's links, and the source files that it names, exist."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = sorted((*ROOT.glob("*.md"), *ROOT.glob("docs/*/*.md")))
SOURCES = [
    path.as_posix()
    for folder in ("asmlint", "tests", "tools")
    for path in (ROOT / folder).rglob("*.py")
]


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text())
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_file_names(page):
    text = page.read_text()
    for path, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", text):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"
    for name in re.findall(r"`([\w/]+\.py)`", text):
        assert any(source.endswith(f"/{name}") for source in SOURCES), name


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text()
    names = [page.relative_to(ROOT).as_posix() for page in PAGES if page.name != "README.md"]
    assert [name for name in names if f"({name})" not in readme] == []
