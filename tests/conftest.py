from pathlib import Path

import pytest

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


@pytest.fixture(scope="session")
def shared_data():
    """The folder of third-party maps, which is kept outside the repository for their licences."""
    if not DATA.is_dir():
        pytest.skip("the third-party maps are not in ../shared/data")
    return DATA
