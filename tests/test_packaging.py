"""setuptools cannot discover packages whose folders go by other names, so pyproject.toml lists each."""

import tomllib
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def test_every_package_is_listed_for_the_wheel():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["tool"]["setuptools"]["packages"]
    folders = {module.parent for marker in ROOT.glob("*/py.typed") for module in marker.parent.rglob("*.py")}
    assert set(listed) == {".".join(["wayfold", *folder.relative_to(ROOT).parts]) for folder in folders}
