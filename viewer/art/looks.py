"""Sheets as tables, from which the frames of any number of sprites are looked up at once."""

import warnings

import numpy as np

from ...components import NavState, Sheet
from ...components.sprites import FACINGS
from .atlas import Atlas, Patch

MISSING = -1
SECTORS = 16  # of a turn; the borders between facings are all multiples of one

LOOK = np.dtype(
    [
        ("size", "f4", 2),
        ("anchor", "f4", 2),
        ("scale", "f4"),
        ("page", "f4"),
        ("rotates", "?"),
        ("usual", "i4", (len(NavState), 2)),  # the clip for each state, while still and while moving
        ("drop", "f4", SECTORS),  # how far below its frame a facing lies, in pixels
        ("side", "f4", SECTORS),  # -1 where that is mirrored
    ]
)
CLIP = np.dtype([("first", "i4"), ("count", "i4"), ("fps", "f8"), ("once", "?")])


class Looks:
    """A LOOK for each sheet, a CLIP for each animation, and each clip's `frames` as x + iy on its page."""

    def __init__(self, atlas: Atlas) -> None:
        self._atlas = atlas
        self.table, self.clips = np.zeros(0, LOOK), np.zeros(0, CLIP)
        self.frames = np.zeros(0, np.complex64)
        self.named: list[dict[str, int]] = []
        """For each look, its clips by name."""
        self._numbers: dict[str, int] = {}
        self._last: tuple[Sheet | None, int] = None, MISSING

    def number(self, sheet: Sheet) -> int:
        """A sheet's place in the table, or MISSING if it cannot be drawn."""
        if sheet is not self._last[0]:
            key = repr(sheet)
            if key not in self._numbers:
                patch = self._atlas.patch(str(sheet.image))
                self._numbers[key] = self._add(sheet, patch) if patch and _fits(sheet, patch) else MISSING
            self._last = sheet, self._numbers[key]
        return self._last[1]

    def _add(self, sheet: Sheet, patch: Patch) -> int:
        width, height = size = sheet.frame or (patch.width, patch.height)
        named = {}
        for name, frames in (sheet.animations or {"idle": (0,)}).items():
            named[name] = len(self.clips)
            clip = np.array((len(self.frames), len(frames), sheet.fps, name in sheet.once), CLIP)
            rows, columns = np.divmod(frames, patch.width // width)
            corners = patch.x + columns * width + 1j * (patch.y + rows * height)
            self.clips = np.append(self.clips, clip)
            self.frames = np.append(self.frames, corners.astype(np.complex64))
        usual = [[_usual_clip(named, state, moving) for moving in (False, True)] for state in NavState]
        rows, sides = np.transpose([_facing(sheet, sector) for sector in range(SECTORS)])
        look = size, sheet.anchor, sheet.scale, patch.page, sheet.rotates, usual, rows * height, sides
        self.table = np.append(self.table, np.array(look, LOOK))
        self.named.append(named)
        return len(self.table) - 1


def _fits(sheet: Sheet, patch: Patch) -> bool:
    width, height = sheet.frame or (patch.width, patch.height)
    last = max(map(max, sheet.animations.values()), default=0)
    columns, rows = patch.width // width, patch.height // height
    if columns and last // columns + max(len(sheet.facings), 1) <= rows:
        return True
    warnings.warn(
        f"cannot draw {sheet.image!r}, so shapes stand in for it: it has {columns} by {rows} frames of "
        f"{width} by {height} pixels, too few for frame {last} and its facings",
        stacklevel=2,
    )
    return False


def _usual_clip(named: dict[str, int], state: NavState, moving: bool) -> int:
    special = [] if state in (NavState.IDLE, NavState.MOVING) else [state.name.lower()]
    return next(named[name] for name in (*special, *["walk"] * moving, "idle", *named) if name in named)


def _facing(sheet: Sheet, sector: int) -> tuple[int, int]:
    """The row that faces nearest to the middle of a sector, and -1 if it must be mirrored for that."""
    step = SECTORS // len(FACINGS)
    drawn = [(FACINGS.index(name) * step, row, 1) for row, name in enumerate(sheet.facings)]
    mirrored = [(SECTORS // 2 - angle, row, -1) for angle, row, _ in drawn]
    choices = drawn + mirrored or [(0, 0, 1)]
    return min(choices, key=lambda each: abs((each[0] - sector - 0.5 + SECTORS / 2) % SECTORS - SECTORS / 2))[
        1:
    ]
