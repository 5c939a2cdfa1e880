import pytest

MAP = "type octile\nheight 2\nwidth 4\nmap\n.GS@\nOTW.\n"


def test_ground_and_swamp_are_walkable_and_water_is_reported(read):
    imported = read("a.map", MAP)
    assert imported.document["zone"] == {"grid": ["...#", "###."], "cell_size": 1}
    assert "water" in imported.warnings


def test_the_options_name_kinds_of_tile(read):
    assert read("a.map", MAP, walkable=[".W"]).document["zone"]["grid"] == [".###", "##.."]
    assert read("a.map", MAP, blocked=["@", "O"]).document["zone"]["grid"] == ["...#", "#..."]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("OTW.", "OTW", "line 6: the row has 3 tiles, but the width is 4"),
        ("OTW.", "OT?.", "line 6, column 3: '?' is not a kind of tile"),
        ("OTW.\n", "", "1 rows, but the height is 2"),
        ("width 4", "width four", "'width' must be a number"),
        ("width 4", "width 99999999", "more than the limit"),
        ("map\n", "", "not a Moving AI map"),
    ],
)
def test_a_broken_map_is_refused_with_its_place_and_cause(refusal, old, new, cause):
    assert cause in refusal("a.map", MAP.replace(old, new))
