"""The manual's `python` blocks run: those of a page in order, in one module and in an empty folder."""

import inspect
import re
import sys
import types
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
BLOCK = re.compile(r"^```python\n(.*?)^```$", re.MULTILINE | re.DOTALL)
PAGES = [
    page
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    if BLOCK.search(page.read_text("utf-8"))
]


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
