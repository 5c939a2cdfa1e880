import numpy as np
import pytest
import shapely

from wayfold.viewer.polygons import Polygons


def star(rng):
    count = rng.integers(4, 30)
    angles = (np.arange(count) + rng.uniform(0, 0.9, count)) * 2 * np.pi / count
    return np.column_stack([np.cos(angles), np.sin(angles)]) * rng.uniform(1, 9, (count, 1))


def tiles(rng):
    """An outline with many points in line."""
    x, y = rng.integers(0, 5, (2, 14))
    merged = shapely.get_parts(shapely.union_all(shapely.box(x, y, x + 1, y + 1)))
    return shapely.get_coordinates(max(merged, key=shapely.area).exterior)[:-1]


@pytest.mark.parametrize(("scale", "shift"), [(1, 0), (-1e-4, 0), (0.37, 1e7)])
def test_triangles_fill_each_polygon_exactly(scale, shift):
    rng = np.random.default_rng(0)
    polygons = Polygons.of([make(rng) * scale + shift for _ in range(40) for make in (star, tiles)])
    corners, owners = polygons.triangles()
    covered = np.bincount(owners, shapely.area(shapely.polygons(corners)))
    assert covered == pytest.approx(polygons.areas(), rel=1e-6)
