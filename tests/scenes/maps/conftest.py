import pytest
from map_files import Imported, save

from wayfold.scenes.errors import SceneError


@pytest.fixture
def read(tmp_path):
    """Saves a map under a name and reads it."""
    return lambda name, content, **options: Imported(save(tmp_path, name, content), **options)


@pytest.fixture
def refusal(read):
    """Saves a map that must be refused, and gives the message."""

    def message(name, content, **options):
        with pytest.raises(SceneError) as caught:
            read(name, content, **options)
        return str(caught.value)

    return message
