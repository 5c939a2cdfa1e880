"""What is kept of a map's pictures and tile data."""

import numpy as np
import pytest
import shapely
from map_files import objects, save, tile_layer, tmx

from wayfold.scenes import SceneError, art_of, load_scene, load_world, save_world
from wayfold.scenes.format.writing import write_scene

SHEET = """<tileset name="set" tilewidth="10" tileheight="10" tilecount="9" columns="3" margin="1"
spacing="2"> <image source="../img/sheet.png" width="36" height="36" trans="FF00FF"/>
<tile id="4" type="Mud"><properties><property name="slow" type="float" value="0.5"/></properties>
<animation><frame tileid="4" duration="100"/><frame tileid="0"
duration="250"/></animation></tile></tileset>"""
USE_SHEET = '<tileset firstgid="1" source="sets/set.tsx"/>'
FLIPPED, TRANSPOSED = 1 << 31, 1 << 29


@pytest.fixture
def scene(tmp_path):
    save(tmp_path, "sets/set.tsx", SHEET)
    return lambda body, **more: load_scene(save(tmp_path, "a.tmx", tmx(USE_SHEET + body, **more)))


def test_a_tile_is_a_rectangle_of_its_image_at_four_corners(scene, tmp_path):
    tiles = {(1, 0): 5, (2, 1): 1 + FLIPPED, (3, 2): 2 + TRANSPOSED}
    floor = tile_layer("Floor", tiles, attributes='opacity="0.5" offsetx="3"')
    art = scene(f'<group name="Town" opacity="0.5" visible="0" tintcolor="#ff0000">{floor}</group>').art
    (layer,) = art.layers
    assert (layer.name, layer.opacity, layer.visible, layer.tint) == ("Town/Floor", 0.25, False, (1, 0, 0))
    assert layer.quads().tolist() == [
        [[13, 0], [23, 0], [23, 10], [13, 10]],
        [[33, 10], [23, 10], [23, 20], [33, 20]],
        [[33, 20], [33, 30], [43, 30], [43, 20]],
    ]
    mud = layer.tiles[layer.indices[0]]
    assert art.folder / mud.image == tmp_path / "img/sheet.png"
    assert (mud.source, mud.transparent) == ((13, 13, 10, 10), "#ff00ff")
    assert [(frame.source[:2], frame.seconds) for frame in mud.frames] == [((13, 13), 0.1), ((1, 1), 0.25)]


def test_tile_objects_and_image_layers_are_kept_in_order(scene):
    picture = '<image source="sky.png" width="8" height="4"/>'
    sky = f'<imagelayer name="Sky" offsety="-5" repeatx="1">{picture}</imagelayer>'
    things = (
        '<object id="7" gid="1" x="5" y="30" width="20" height="20"/>',
        '<object id="8" gid="2" y="10"/>',
    )
    image, props = scene(sky + objects("Props", *things)).art.layers
    assert (image.kind, image.repeat, image.quads()[0, 2].tolist()) == ("image", (True, False), [8, -1])
    assert [tile.object for tile in props.tiles] == [8, 7]
    assert props.quads()[1].tolist() == [[5, 10], [25, 10], [25, 30], [5, 30]]


@pytest.mark.parametrize(
    "layout",
    [
        {},
        {"orientation": "isometric", "tilewidth": 20},
        {"orientation": "staggered", "tilewidth": 20, "staggerindex": "even"},
        {"orientation": "hexagonal", "hexsidelength": 4, "staggeraxis": "x"},
    ],
)
def test_the_tile_at_a_point_is_the_one_that_blocks_there(scene, layout):
    rng = np.random.default_rng(0)
    tiles = {(x, y): 5 for x in range(4) for y in range(3) if rng.random() < 0.5}
    whole, cut = scene("", **layout).zone.shape, scene(tile_layer("Walls", tiles), **layout)
    points = rng.uniform(-10, 90, (1500, 2))
    expected = shapely.contains_xy(whole.difference(cut.zone.shape), *points.T)
    assert expected.sum() > 20
    assert [cut.art.tile_at(point) is not None for point in points] == expected.tolist()


def test_tile_data_outlasts_a_save_and_a_conversion(scene, tmp_path):
    original = scene(tile_layer("Floor", {(1, 0): 5}) + tile_layer("Top", {(1, 0): 1}))
    (tmp_path / "out").mkdir()
    write_scene(original, tmp_path / "out/b.toml")
    save_world(original.build(), tmp_path / "out/c.save")
    for art in (load_scene(tmp_path / "out/b.toml").art, art_of(load_world(tmp_path / "out/c.save"))):
        tile = art.tile_at((15, 5), "Floor")
        assert (tile.kind, tile.properties) == ("Mud", {"slow": 0.5})
        assert (art.folder / tile.image).resolve() == tmp_path / "img/sheet.png"
        assert (art.tile_at((15, 5)).kind, art.tile_at((25, 5))) == ("", None)
    with pytest.raises(ValueError, match="no layer 'Flor'"):
        original.art.tile_at((0, 0), "Flor")


def test_damaged_art_in_a_scene_file_is_refused(tmp_path):
    text = 'version = 1\nart.layers = [{ name = "a", kind = "tiles", data = "AAAA" }]'
    with pytest.raises(SceneError, match="the data is damaged"):
        load_scene(save(tmp_path, "a.toml", text))
