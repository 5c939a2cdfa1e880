import os
from pathlib import Path

import pytest

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


@pytest.fixture(scope="session")
def shared_data():
    """The folder of third-party maps, which is kept outside the repository for their licences."""
    if not DATA.is_dir():
        pytest.skip("the third-party maps are not in ../shared/data")
    return DATA


@pytest.fixture(scope="session")
def lacking():
    """Skips a test for want of graphics; fails it where WAYFOLD_REQUIRE_GL says that they must be there."""
    return pytest.fail if os.environ.get("WAYFOLD_REQUIRE_GL") else pytest.skip


@pytest.fixture(scope="session")
def gl(lacking):
    """For tests that render. Any OpenGL error in them is raised."""
    from wayfold.ecs import World
    from wayfold.viewer import ViewerError, render

    os.environ["PYGLET_DEBUG_GL"] = "1"
    try:
        render(World(), (1, 1))
    except ViewerError as error:
        lacking(str(error))
