"""Hooks that PyInstaller finds by itself, so that a frozen game carries its compiled kernels."""

from pathlib import Path


def hook_dirs() -> list[str]:
    """Where the hooks are."""
    return [str(Path(__file__).parent)]
