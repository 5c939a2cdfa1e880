"""A uniform grid of square buckets, which makes every look-up local. No result depends on its size."""

import math
from typing import NamedTuple

from . import inline

_MOST_BUCKETS = 1 << 21


class Grid(NamedTuple):
    """Bucket (column, row) has the index `row * columns + column`, and its low corner at (x, y) plus
    `size` times (column, row)."""

    x: float
    y: float
    size: float
    per_unit: float
    columns: int
    rows: int


def grid_over(bounds: tuple[float, float, float, float], size: float) -> Grid:
    """A grid that covers the bounds with some margin, in buckets of about this size."""
    x0, y0, x1, y1 = bounds
    width, height = x1 - x0, y1 - y0
    size = max(size, math.sqrt(width * height / _MOST_BUCKETS), max(width, height) / 4096)
    # An uneven margin keeps round coordinates off the buckets' borders.
    margin = size / math.e
    return Grid(x0 - margin, y0 - margin, size, 1 / size, int(width / size) + 2, int(height / size) + 2)


@inline
def covers(grid: Grid, x: float, y: float) -> bool:
    return 0 <= (x - grid.x) * grid.per_unit < grid.columns and 0 <= (y - grid.y) * grid.per_unit < grid.rows


@inline
def column_at(grid: Grid, x: float) -> int:
    """The column that holds x, or the nearest one."""
    return int(min(max((x - grid.x) * grid.per_unit, 0.0), grid.columns - 1.0))


@inline
def row_at(grid: Grid, y: float) -> int:
    """The row that holds y, or the nearest one."""
    return int(min(max((y - grid.y) * grid.per_unit, 0.0), grid.rows - 1.0))


@inline
def bucket_at(grid: Grid, x: float, y: float) -> int:
    return row_at(grid, y) * grid.columns + column_at(grid, x)


@inline
def rows_near(grid: Grid, ay: float, by: float, reach: float) -> range:
    """The rows within reach of a span of y."""
    return range(row_at(grid, min(ay, by) - reach), row_at(grid, max(ay, by) + reach) + 1)


@inline
def buckets_between(grid: Grid, row: int, ax: float, bx: float, reach: float) -> range:
    """The buckets of one row within reach of a span of x."""
    first = row * grid.columns
    return range(
        first + column_at(grid, min(ax, bx) - reach), first + column_at(grid, max(ax, bx) + reach) + 1
    )


@inline
def buckets_along(grid: Grid, row: int, ax: float, ay: float, bx: float, by: float, reach: float) -> range:
    """The buckets of one row within reach of a segment."""
    enter, leave = 0.0, 1.0
    if ay != by:
        low = grid.y + row * grid.size - ay
        enter = min(max((low - reach) / (by - ay), 0.0), 1.0)
        leave = min(max((low + grid.size + reach) / (by - ay), 0.0), 1.0)
    return buckets_between(grid, row, ax + enter * (bx - ax), ax + leave * (bx - ax), reach)
