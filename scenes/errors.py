"""The error that every reader of scenes and maps raises."""

from os import PathLike


class SceneError(ValueError):
    """A file that cannot be used: which `file`, the `place` in it (empty for all of it), and the `cause`."""

    def __init__(self, file: str | PathLike[str], place: str, cause: str) -> None:
        super().__init__(str(file), place, cause)
        self.file = str(file)
        self.place = place
        self.cause = cause

    def __str__(self) -> str:
        return ": ".join(part for part in (self.file, self.place, self.cause) if part)
