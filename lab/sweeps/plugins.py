"""A plugin with the modules beside it that it imports, so that it can be loaded on another machine."""

import ast
import hashlib
import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ...scenes.files import read_bytes


class Plugin(NamedTuple):
    """A plugin's file, and the content of that and of its modules by their paths from its folder."""

    path: Path
    sources: dict[str, bytes]

    @classmethod
    def read(cls, path: str | os.PathLike[str]) -> "Plugin":
        """Follow a plugin's import statements through its own folder."""
        path = Path(path).resolve()
        sources, waiting = {}, [path]
        for file in waiting:
            name = file.relative_to(path.parent).as_posix()
            if name not in sources:
                sources[name] = read_bytes(file)
                waiting += _imported_files(sources[name], file, path.parent)
        return cls(path, sources)

    def is_unchanged(self) -> bool:
        """Whether its files still hold what was read. They may be edited while a sweep runs."""
        try:
            return all((self.path.parent / name).read_bytes() == text for name, text in self.sources.items())
        except OSError:
            return False

    def digest(self) -> str:
        """A digest of the sources."""
        return hashlib.sha256(b"\0".join(self.sources.values())).hexdigest()

    def unpack(self, folder: Path) -> Path:
        """Write the sources into a folder, and return the plugin's own file there."""
        for name, source in self.sources.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(source)
        return folder / next(iter(self.sources))


def _imported_files(source: bytes, file: Path, root: Path) -> Iterator[Path]:
    try:
        nodes = list(ast.walk(ast.parse(source)))
    except (SyntaxError, ValueError):
        return  # Python says what is wrong with it, should it ever be imported.
    for node in nodes:
        if isinstance(node, ast.Import):
            for alias in node.names:
                yield from _files_along(root, alias.name)
        elif isinstance(node, ast.ImportFrom):
            start = file.joinpath(*[".."] * node.level).resolve() if node.level else root
            for alias in node.names if start.is_relative_to(root) else ():
                yield from _files_along(start, f"{node.module or ''}.{alias.name}")


def _files_along(folder: Path, dotted: str) -> Iterator[Path]:
    """The files that importing a dotted name from a folder would run."""
    for part in filter(str.isidentifier, dotted.split(".")):
        yield from filter(Path.is_file, [folder / part / "__init__.py", folder / f"{part}.py"])
        folder /= part
