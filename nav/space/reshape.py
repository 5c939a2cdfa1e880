"""Changes part of an owner's outline, and leaves the rest of its walls where they stand."""

import numpy as np

from ..jit import Array, fixed_kernel
from ..jit.grid import buckets_along, rows_near
from ..jit.lists import span
from .walls import Space, file_wall, wind

_MIXERS = np.random.default_rng(0).integers(1 << 62, size=8, dtype=np.uint64) * np.uint64(2) + np.uint64(1)


def differences(old: Array, new: Array, fields: tuple[str, ...]) -> tuple[Array, Array]:
    """The records that are only in the old array, and those only in the new, going by some float fields."""
    old_keys, new_keys = _keys(old, fields), _keys(new, fields)
    return old[_absent(old_keys, new_keys)], new[_absent(new_keys, old_keys)]


def _keys(records: Array, fields: tuple[str, ...]) -> Array:
    keys = np.zeros(len(records), np.uint64)
    for name, mixer in zip(fields, _MIXERS, strict=False):
        keys = (keys ^ (records[name] + 0.0).view(np.uint64)) * mixer
        keys ^= keys >> np.uint64(31)
    return keys


def _absent(keys: Array, others: Array) -> Array:
    """The indices of the keys that are not among others. Most of both lie in the same order."""
    count = min(len(keys), len(others))
    head = int(np.append(keys[:count] != others[:count], True).argmax())
    tail = int(np.append(keys[::-1][: count - head] != others[::-1][: count - head], True).argmax())
    middle, rivals = keys[head : len(keys) - tail], np.sort(others[head : len(others) - tail])
    if not len(rivals):
        return head + np.arange(len(middle))
    order = np.argsort(middle)
    found = rivals[np.minimum(np.searchsorted(rivals, middle[order]), len(rivals) - 1)]
    return head + np.sort(order[found != middle[order]])


def cycle_of(gone: Array, fresh: Array) -> Array:
    """The WALLs round what has changed: the fresh ones, and those that went, backward."""
    back = gone.copy()
    back["ax"], back["ay"], back["bx"], back["by"] = gone["bx"], gone["by"], gone["ax"], gone["ay"]
    cycle = np.empty(len(gone) + len(fresh), gone.dtype)
    cycle[: len(gone)], cycle[len(gone) :] = back, fresh
    return cycle


@fixed_kernel
def swap_walls(space: Space, gone: Array, fresh: Array, cycle: Array) -> None:
    """Put up some WALLs in place of others, which are known by their ends."""
    grid, walls, reach = space.grid, space.walls, 4 * space.eps
    for wall in fresh:
        for row in rows_near(grid, wall.ay, wall.by, reach):
            for bucket in buckets_along(grid, row, wall.ax, wall.ay, wall.bx, wall.by, reach):
                file_wall(space, wall, bucket)
    for wall in gone:
        for row in rows_near(grid, wall.ay, wall.by, reach):
            for bucket in buckets_along(grid, row, wall.ax, wall.ay, wall.bx, wall.by, reach):
                head = walls.heads[bucket]
                for at in span(walls, bucket):
                    held = walls.items[at]
                    same = (held.ax, held.ay, held.bx, held.by) == (wall.ax, wall.ay, wall.bx, wall.by)
                    if same and held.owner == wall.owner:
                        head.count -= 1
                        walls.items[at] = walls.items[head.start + head.count]
                        break
    wind(space, cycle, 1)
