"""Maps all the way through: as worlds, and on the command line."""

import json

import pytest
from click.testing import CliRunner
from map_files import objects, save, tile_layer, tmx
from map_fuzz import SAMPLES, fuzz, write_samples

from wayfold.cli import main
from wayfold.components import Position
from wayfold.scenes import SceneError, load_scene, run_world
from wayfold.scenes.maps import SUFFIXES, read_map


def wayfold(*arguments):
    result = CliRunner().invoke(main, [*map(str, arguments), "--json"], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


@pytest.mark.parametrize("name", SAMPLES)
def test_a_converted_map_behaves_the_same(tmp_path, name):
    original, converted = write_samples(tmp_path)[name], tmp_path / "converted.toml"
    wayfold("convert", original, "-o", converted)
    for command in (["path", "--from", 1, 1, "--to", 30, 20], ["run", "--ticks", 30]):
        before, after = (wayfold(*command, file) for file in (original, converted))
        keys = before.keys() & {"points", "checksum"}
        assert keys
        assert [before[key] for key in keys] == [after[key] for key in keys]


def test_a_godot_agent_walks_round_an_instanced_body_to_its_target(tmp_path):
    world = load_scene(write_samples(tmp_path)["level.tscn"]).build()
    assert run_world(world).arrived == 1
    x, y = world.get(world.find("Hero"), Position)
    assert 60 - 1e-6 <= x <= 80
    assert abs(y - 8) <= 10


def test_a_polyline_from_wall_to_wall_closes_the_way(tmp_path):
    path = save(
        tmp_path, "a.tmx", tmx(objects("Walls", '<object x="20"><polyline points="0,0 3,30"/></object>'))
    )
    assert not wayfold("path", path, "--from", 5, 5, "--to", 35, 5)["reached"]
    assert any("2 islands" in warning for warning in wayfold("check", path)["warnings"])


def test_check_says_why_ground_is_scarce_or_in_pieces(tmp_path):
    def warnings(*items):
        return " ".join(wayfold("check", save(tmp_path, "a.tmx", tmx("".join(items))))["warnings"])

    roof = warnings(objects("Walls", '<object name="Roof" x="2" width="36" height="30"/>'))
    assert "only 10.0% of the zone is walkable" in roof
    assert "the obstacle 'Roof' stands between" in roof
    assert "touch only at the point (20, 10)" in warnings(
        tile_layer("Walls", {(1, 0): 1, (2, 1): 1, (2, 2): 1})
    )
    all_but_one = {(x, y): 1 for x in range(4) for y in range(3) if x or y}
    assert "walls leave only 8.3%" in warnings(tile_layer("Walls", all_but_one))


def test_a_crowd_leaves_two_levels_by_one_command(tmp_path):
    plan = write_samples(tmp_path)["school.geojson"]
    outcome = wayfold("run", plan, "--level", "all", "--crowd", 20)
    assert (outcome["agents"], outcome["arrived"], outcome["finished"]) == (20, 20, True)


@pytest.mark.parametrize("name", SAMPLES)
def test_a_damaged_map_builds_or_is_refused_clearly(tmp_path, name):
    assert fuzz(tmp_path, name, seed=1, rounds=30, load=lambda path: load_scene(path).build())["loaded"]


@pytest.mark.parametrize(
    ("name", "options", "area"),
    [
        ("tiled/navmesh/map.tmx", ["--blocked", "walls"], 487_500),
        ("tiled/navmesh/map.json", ["--blocked", "walls"], 487_500),
        ("tiled/tuxemon/maps/spyder_leather_town.tmx", ["--blocked", "Collisions"], 307_712),
        ("godot/lampe-godot3/2d/ComplexPolygonPaths2.tscn", [], 152_540.5),
        ("godot/nav-link-demo/2d/test_link_nav.tscn", [], 174_592),
        ("floorplans/jupedsim/BUW.wkt", [], 1377.5745),
        ("ldtk/AutoLayers_2_stamps.ldtk", [], 48_640),
        ("ldtk/Typical_TopDown_example.ldtk", [], 169_216),
        ("ros/depot.yaml", [], 448.7025),
        ("ros/tb3_sandbox.yaml", [], 19.7575),
    ],
)
def test_real_maps_have_their_known_areas(shared_data, name, options, area):
    assert wayfold("check", shared_data / name, *options)["walkable_area"] == pytest.approx(area, rel=1e-9)


def test_every_real_file_is_read_or_refused_for_what_it_is(shared_data):
    causes = ("open a map that uses it", "open a scene that uses it", "there is no ground", "binary format")
    read = 0
    for folder in ("tiled", "godot", "floorplans", "maps"):
        for path in (path for path in (shared_data / folder).rglob("*") if path.suffix in SUFFIXES):
            try:
                read += bool(read_map(path).document["zone"])
            except SceneError as error:
                assert any(cause in error.cause for cause in causes), error
    assert read >= 49
