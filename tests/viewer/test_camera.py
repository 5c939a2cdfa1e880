import numpy as np
import pytest

from wayfold.scenes import View
from wayfold.viewer import Camera, project, unproject

VIEWS = [View(y_up, projection) for y_up in (True, False) for projection in ("flat", "isometric")]


@pytest.mark.parametrize("view", VIEWS)
def test_unproject_undoes_project(view):
    points = np.random.default_rng(0).uniform(-100, 100, (20, 2))
    assert unproject(project(points, view), view) == pytest.approx(points)


def test_an_isometric_square_is_a_diamond_twice_as_wide_as_high():
    corners = project([(0, 0), (1, 0), (1, 1), (0, 1)], View(y_up=False, projection="isometric"))
    assert corners / 0.5**0.5 == pytest.approx(np.array([(0, 0), (1, -0.5), (0, -1), (-1, -0.5)]))


@pytest.mark.parametrize("view", VIEWS)
def test_a_fitted_map_fills_the_room_beside_the_margin(view):
    camera, corners = Camera(view, (800, 600)), np.array([(0, 0), (90, 0), (90, 20), (0, 20)]) + 1e7
    camera.fit(corners, left=200)
    pixels = camera.to_screen(corners)
    assert camera.sees(corners).all()
    assert 200 < pixels[:, 0].min() < 240 and 760 < pixels[:, 0].max() < 800


@pytest.mark.parametrize("view", VIEWS)
def test_zooming_keeps_the_ground_under_the_cursor_even_at_its_limit(view):
    camera = Camera(view, (800, 600))
    under = camera.to_ground((100, 450))
    for factor in (3, 1e30, 1e-60):
        camera.zoom_at((100, 450), factor)
        assert camera.to_ground((100, 450)) == pytest.approx(under)
