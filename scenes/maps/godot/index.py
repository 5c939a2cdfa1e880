"""Finding a project's files as the editor does, when the path that was saved no longer leads to them."""

import itertools
import os
import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

_UID = re.compile(rb'\[gd_(?:scene|resource)\b[^\]]*\buid="(uid://\w+)"')
_MOST_FOLDERS = 20_000


class Index:
    """The text scenes and resources under a project's root. They are listed when first wanted."""

    def __init__(self, root: Path) -> None:
        self._root = root

    def find(self, path: Path, uid: str) -> Path:
        """The file with this uid, or else the one at this path in any case, as on Windows."""
        if os.path.isfile(path) and (not uid or _uid_of(path) in (uid, "")):  # noqa: PTH113 - it never raises
            return path
        if uid in self._by_uid:
            return self._by_uid[uid]
        return path if os.path.exists(path) else self._by_path.get(str(path).casefold(), path)  # noqa: PTH110

    @cached_property
    def _by_path(self) -> dict[str, Path]:
        return {str(path).casefold(): path for path in self._files()}

    @cached_property
    def _by_uid(self) -> dict[str, Path]:
        return {uid: path for path in reversed(self._by_path.values()) if (uid := _uid_of(path))}

    def _files(self) -> Iterator[Path]:
        for folder, inner, names in itertools.islice(os.walk(self._root), _MOST_FOLDERS):
            ignored = ".gdignore" in names
            inner[:] = [] if ignored else sorted(name for name in inner if not name.startswith("."))
            paths = (Path(folder, name) for name in sorted(names) if name.endswith((".tscn", ".tres")))
            yield from () if ignored else paths


def _uid_of(path: Path) -> str:
    try:
        if not path.is_file():
            return ""
        with path.open("rb") as file:
            found = _UID.search(file.read(512))
    except OSError:
        return ""
    return found[1].decode() if found else ""
