"""Every example runs as a user would run it."""

import subprocess
import sys
from pathlib import Path

import pytest

EXAMPLES = sorted((Path(__file__).resolve().parents[1] / "examples").glob("*.py"))
HEIST = EXAMPLES[0].with_name("heist")


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: path.stem)
def test_an_example_runs_and_says_what_happened(example, tmp_path, monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    quick = ["--quick"] if "--quick" in example.read_text("utf-8") else []
    run = subprocess.run([sys.executable, example, *quick], cwd=tmp_path, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    assert run.stdout.strip()


def test_the_game_passes_its_own_tests():
    """In a process of its own, since it registers templates for classes such as "Guard"."""
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider"]
    run = subprocess.run(command, cwd=HEIST, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout
