"""pyglet imports most of its modules by name, when they are first used."""

from importlib.util import find_spec
from pathlib import Path

_UNUSED = {"experimental", "gui", "media", "model"}

_spec = find_spec("pyglet")
_root = Path(_spec.origin).parent if _spec and _spec.origin else None
_modules = [path.relative_to(_root).with_suffix("").parts for path in _root.rglob("*.py")] if _root else []
hiddenimports = [
    ".".join(["pyglet", *parts]).removesuffix(".__init__") for parts in _modules if parts[0] not in _UNUSED
]
