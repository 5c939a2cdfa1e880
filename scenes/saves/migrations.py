"""The chain that brings a save or a replay from any older format version to the current one.

Each step takes the content of one version to the next, and `schema.py` declares where the last must arrive. A
step spells out its names and values, since the classes will go on changing, and stays as it is once released.
"""

from collections.abc import Callable

from .content import Content


def _from_1_to_2(content: Content) -> None:
    if content.world:
        content.world["handlers"] = []  # Version 1 did not note what its setups connected.


STEPS: list[Callable[[Content], None]] = [_from_1_to_2]
VERSION = len(STEPS) + 1


def migrate(content: Content, version: int) -> None:
    """Bring content of this version up to date, in place."""
    for step in STEPS[version - 1 :]:
        step(content)
