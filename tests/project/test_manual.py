"""The manual's links, commands and names exist, and its lists are whole."""

import pkgutil
import re
import shlex

import pytest
from checkout import ROOT
from markdown_it import MarkdownIt

from bfm_cli.cli import MODULES, parse_arguments

DOCS = sorted(ROOT.glob("docs/*.md"))
PAGES = [*ROOT.glob("*.md"), *DOCS, *sorted(ROOT.glob("[!.]*/**/README.md"))]
PAGES = [page for page in PAGES if page.relative_to(ROOT).parts[0] not in ("runs", "imported")]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def tokens_of(page):
    return MarkdownIt("commonmark").enable("table").parse(page.read_text())


def links_of(page):
    inline = [child for token in tokens_of(page) for child in token.children or []]
    targets = [token.attrs.get("href") or token.attrs.get("src") for token in inline]
    return [target for target in targets if target and "://" not in target]


def anchors_of(page):
    tokens = tokens_of(page)
    titles = [tokens[i + 1].content for i, each in enumerate(tokens) if each.type == "heading_open"]
    return {re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles}


@each_page
def test_every_link_resolves(page):
    for link in links_of(page):
        file, _, anchor = link.partition("#")
        target = page.parent / file if file else page
        assert target.exists(), link
        assert not anchor or anchor in anchors_of(target), link


def test_every_command_in_a_code_block_is_understood():
    blocks = [each.content for page in PAGES for each in tokens_of(page) if each.type == "fence"]
    text = "".join(blocks).replace("\\\n", "")
    lines = re.findall(r"^(?:\w+=\S+ )*(?:\./)?bfm ([^$>|&\n]*)$", text, re.M)
    assert len(lines) > 40
    for line in lines:
        assert parse_arguments(shlex.split(line, comments=True)).run


def test_every_python_name_exists():
    text = "\n".join(page.read_text() for page in PAGES)
    names = set(re.findall(r"`(bfm_(?!zero)\w+(?:\.\w+)+)[`(]", text))
    for module, listed in re.findall(r"^from (bfm_\S+) import (.*)", text, re.M):
        names |= {f"{module}.{name}" for name in listed.split(", ")}
    assert len(names) > 10
    for name in sorted(names):
        if ".isaac" not in name:  # which only `--isaaclab` installs
            assert pkgutil.resolve_name(name) is not None


def test_every_file_that_a_page_names_exists():
    files = [
        f"/{file.relative_to(ROOT)}"
        for folder in ("src", "training", "tests", "examples", "docs", "launch")
        for file in (ROOT / folder).rglob("*.py")
    ]
    for page in PAGES:
        for name in re.findall(r"`([\w/.]+\.py)`", page.read_text()):
            assert any(file.endswith(f"/{name}") for file in files), f"{page.name}: {name}"


def test_the_readme_leads_to_every_page():
    linked = {ROOT / link.partition("#")[0] for link in links_of(ROOT / "README.md")}
    assert set(DOCS) <= linked


def test_the_table_of_commands_is_whole():
    rows = re.findall(r"^\| (`.*?) \|", (ROOT / "docs/running.md").read_text(), re.M)
    listed = {name for row in rows for name in re.findall(r"`(\w+)", row)}
    assert {name for names in MODULES.values() for name in names} <= listed


def test_the_table_of_stored_formats_has_every_version():
    in_code = {}
    for file in [*ROOT.glob("src/*/*/**/*.py"), *ROOT.glob("training/**/*.py")]:
        for versions in re.findall(r"^(?!_)[A-Z_, ]*VERSION = ([\d, ]+)", file.read_text(), re.M):
            in_code[str(file.relative_to(ROOT))] = max(map(int, versions.split(",")))
    table = (ROOT / "docs/contributing.md").read_text()
    rows = re.findall(r"\| (\d+) \| \[.*?\]\(\.\./(.*?)\) \|", table)
    assert {file: int(version) for version, file in rows} == in_code
