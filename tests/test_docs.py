"""The manual holds: its links resolve, its API page is whole, and its `python` blocks run.

The blocks of a page run in order, in one module and in an empty folder.
"""

import importlib
import inspect
import re
import runpy
import sys
import types
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
BLOCK = re.compile(r"^```python\n(.*?)^```$", re.MULTILINE | re.DOTALL)
MANUAL = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
PAGES = [page for page in MANUAL if BLOCK.search(page.read_text("utf-8"))]
FOLDERS = sorted(marker.parent.name for marker in ROOT.glob("*/py.typed"))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_code_of_a_page_runs_and_its_tests_pass(page, tmp_path, monkeypatch):
    text, module = page.read_text("utf-8"), types.ModuleType(f"manual_{page.stem}")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(sys.modules, module.__name__, module)
    for block in BLOCK.finditer(text):
        lines_above = "\n" * text.count("\n", 0, block.start(1))  # so that tracebacks point into the page
        exec(compile(lines_above + block[1], str(page), "exec"), vars(module))
    for name, test in list(vars(module).items()):
        if name.startswith("test_") and not inspect.signature(test).parameters:
            test()


def prose(page):
    return re.sub(r"^```.*?^```$", "", page.read_text("utf-8"), flags=re.MULTILINE | re.DOTALL)


def anchors(page):
    headings = re.findall(r"^#+ (.*)$", prose(page), flags=re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", MANUAL, ids=lambda page: page.name)
def test_the_relative_links_of_a_page_resolve(page):
    for link in re.findall(r"\]\((?!\w+://)([^)\s]+)\)", re.sub(r"`[^`]*`", "", prose(page))):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link


def test_the_readme_links_to_every_page():
    readme = prose(MANUAL[0])
    assert [page.name for page in MANUAL[1:] if f"(docs/{page.name})" not in readme] == []


@pytest.mark.parametrize("folder", FOLDERS)
def test_every_public_name_has_a_docstring_and_its_signature_on_the_api_page(folder):
    public_rows = runpy.run_path(str(ROOT / "docs" / "write_api.py"))["rows"]
    rows = dict(public_rows(importlib.import_module(f"wayfold.{folder}")))
    assert [name for name, about in rows.items() if not about] == [], "these lack a docstring"
    section = prose(ROOT / "docs" / "api.md").split(f"## wayfold.{folder}\n")[1].split("\n## ")[0]
    listed = re.findall(r"^\| `(.*?)` \|", section, flags=re.MULTILINE)
    assert listed == list(rows), "run `python docs/write_api.py`"
