import runpy
import sys
from pathlib import Path


def test_a_tiny_soak_finds_no_fault(monkeypatch, capsys):
    sizes = "--agent-ticks 2000 --edits 30 --agents 30 --ticks 30 --crowds 1 --floors 1 --spawns 0 --worlds 0"
    monkeypatch.setattr(sys, "argv", ["soak", *sizes.split()])
    runpy.run_path(str(Path(__file__).parent), run_name="__main__")
    assert "paths checked" in capsys.readouterr().out
