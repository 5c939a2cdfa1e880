import pytest
from scene_fuzz import fuzz


@pytest.mark.parametrize("reader", ["scene", "save", "replay"])
def test_a_mutated_file_loads_or_is_refused_clearly(tmp_path, reader):
    counts, _, faults = fuzz(tmp_path, reader, range(60))
    assert not faults
    assert counts["loaded"] and counts["refused"]
