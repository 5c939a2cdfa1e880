import pytest
from scene_kit import write

from wayfold.components import Avoidance, NavAgent, Obstacle, Position, Script
from wayfold.scenes import SceneError, load_scene, load_world, save_world
from wayfold.systems.shared.ground import Ground

BARRACKS = """
    [parameters]
    guards = 2
    enemy = "@Rally"
    [[entity]]
    name = "Hall"
    Obstacle.polygon.rectangle = [0, 0, 2, 2]
    [[entity]]
    name = "Rally"
    Position = [4, 0]
    [[entity]]
    name = "Guard"
    repeat = { count = "= guards", columns = 1, spacing = 1 }
    Position = [3, 0]
    Avoidance = true
    NavAgent = { speed = 1, target = "= enemy" }
    [[entity]]
    name = "Recruit"
    at = 1
    Position = [3, 3]
    NavAgent = { speed = 1, target = [5, 3] }
    [[entity]]
    name = "Cook"
    Position = [-1, 0]
    NavAgent.speed = 1
    Script = { behaviour = "Patrol", points = [[-1, 1], "@Rally"] }
"""


@pytest.fixture
def town(tmp_path):
    write(tmp_path / "parts" / "barracks.toml", BARRACKS, zone="")
    return lambda text: load_scene(write(tmp_path / "town.toml", text))


@pytest.fixture
def barracks(town, tmp_path):
    return load_scene(tmp_path / "parts" / "barracks.toml")


def get(world, path, kind):
    return world.get(world.find(path), kind)


def test_each_instance_has_its_own_place_references_and_times(town):
    world = town("""
        [[entity]]
        name = "Camp"
        scene = "parts/barracks.toml"
        repeat = { count = 2, spacing = 20 }
        Position = [5, 5]
        at = "= i"
    """).build()
    world.step(61)
    assert get(world, "Camp1/Guard0", NavAgent).target == world.find("Camp1/Rally")
    assert get(world, "Camp1/Cook", Script).behaviour.points == ((24, 6), world.find("Camp1/Rally"))
    assert world.resource(Ground).outlines()[world.find("Camp1/Hall")].min(axis=0).tolist() == [25, 5]
    assert get(world, "Camp0/Recruit", NavAgent).target == (10, 8)
    assert len(world.children(world.find("Camp1"))) == 5
    world.step(60)
    assert get(world, "Camp1/Recruit", NavAgent).target == (30, 8)


def test_parameters_and_overrides_speak_in_the_terms_of_the_outer_scene(town):
    world = town("""
        [[entity]]
        name = "Camp"
        scene = "parts/barracks.toml"
        Position = [5, 5]
        parameters = { guards = 3, enemy = "@Keep" }
        [entity.overrides]
        Hall.Obstacle.enabled = false
        Guard.NavAgent.speed = "= 2 + i"
        Guard2 = { Avoidance = false, NavAgent.target = [1, 1] }
        [[entity]]
        name = "Keep"
        Position = [30, 10]
    """).build()
    assert get(world, "Camp/Guard1", NavAgent) == NavAgent(speed=3, target=world.find("Keep"))
    assert get(world, "Camp/Guard2", NavAgent) == NavAgent(speed=4, target=(1, 1))
    assert len(world.rows(Avoidance)) == 2
    assert not get(world, "Camp/Hall", Obstacle).enabled


def test_the_outermost_override_wins(town, tmp_path):
    fort = """
        [[entity]]
        name = "Camp"
        scene = "barracks.toml"
        Position = [1, 1]
        overrides.Cook.NavAgent = { speed = 2, arrive_distance = 0.5 }
    """
    write(tmp_path / "parts" / "fort.toml", fort, zone="")
    world = town("""
        [[entity]]
        name = "Fort"
        scene = "parts/fort.toml"
        Position = [10, 10]
        overrides."Camp/Cook".NavAgent.speed = 3
        overrides.Camp.parameters.guards = 0
    """).build()
    assert get(world, "Fort/Camp/Cook", NavAgent) == NavAgent(speed=3, arrive_distance=0.5)
    assert tuple(get(world, "Fort/Camp/Cook", Position)) == (10, 11)
    assert len(world.rows(NavAgent)) == 1


def test_local_moves_a_point_with_its_scene(town, tmp_path):
    write(tmp_path / "mule.toml", '[[entity]]\nname = "Mule"\nCargo.home.local = [1, 2]', zone="")
    world = town('[[entity]]\nscene = "mule.toml"\nPosition = [10, 10]').build()
    assert [vars(part)["home"] for part in world.components(2) if hasattr(part, "home")] == [(11, 12)]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("overrides.Hal.Body = 1", "did you mean 'Hall'"),
        ("overrides.Hall.Bodi = 1", "did you mean 'Body'"),
        ("overrides.Hall.Obstacle.height = -1", "negative"),
        ("parameters.gards = 1", "did you mean 'guards'"),
    ],
)
def test_a_bad_override_is_blamed_on_the_scene_that_wrote_it(town, line, cause):
    with pytest.raises(SceneError, match=rf"town.toml: line 4.*{cause}"):
        town(f'[[entity]]\nscene = "parts/barracks.toml"\n{line}')


def test_a_cycle_of_scenes_is_named(town, tmp_path):
    write(tmp_path / "a.toml", '[[entity]]\nscene = "parts/../town.toml"')
    with pytest.raises(SceneError, match=r"cycle: town.toml -> a.toml -> town.toml"):
        town('[[entity]]\nscene = "a.toml"')


def test_instances_that_multiply_are_stopped(town, tmp_path, monkeypatch):
    monkeypatch.setattr("wayfold.scenes.format.plan.MAX_ENTITIES", 500)
    for n in range(9):
        write(tmp_path / f"{n}.toml", f'[[entity]]\nrepeat = 10\nscene = "{n + 1}.toml"' if n < 8 else "")
    with pytest.raises(SceneError, match="more than 500 entities"):
        town('[[entity]]\nscene = "0.toml"')


def test_the_unused_zone_of_a_placed_scene_is_warned_of(town):
    assert "zone is not used" in town('[[entity]]\nscene = "corridors"').warnings[0]


def test_a_scene_without_a_zone_cannot_be_built(barracks):
    with pytest.raises(SceneError, match=r"no \[zone\]"):
        barracks.build()


def test_a_scene_is_placed_in_a_running_world_and_its_schedule_is_saved(town, barracks, tmp_path):
    world = town('[[entity]]\nname = "Hill"\nPosition = [10, 0]').build()
    world.step(30)
    camp = barracks.instantiate(
        world,
        (5, 5),
        name="Camp",
        parent=1,
        parameters={"guards": 1, "enemy": 1},
        overrides={"Cook": {"NavAgent": {"speed": 7}}},
    )
    assert world.find("Hill/Camp") == camp
    assert tuple(get(world, "Hill/Camp/Rally", Position)) == (19, 5)
    assert (
        get(world, "Hill/Camp/Guard0", NavAgent).target,
        get(world, "Hill/Camp/Cook", NavAgent).speed,
    ) == (1, 7)
    world.step(60)
    save_world(world, tmp_path / "save")
    for each in (world, load_world(tmp_path / "save")):
        assert len(each.children(camp)) == 4
        each.step()
        assert get(each, "Hill/Camp/Recruit", NavAgent).target == (20, 8)


def test_a_refused_placing_changes_nothing(town, barracks):
    world = town("").build()
    before = world.checksum()
    with pytest.raises(SceneError, match="negative"):
        barracks.instantiate(world, overrides={"Cook": {"Body": -1}})
    assert world.checksum() == before
