import pytest
from crowding import ground

from wayfold.components import Area, Blueprint, BlueprintJudged, Obstacle, Position

SQUARE = [(0, 0), (2, 0), (2, 2), (0, 2)]


def test_each_blueprint_counts_against_the_next():
    world = ground([(0, 0, 20, 4)])
    keep, gone = world.spawn(Position(19, 2)), world.spawn(Position(3, 3))
    judged, plan = world.record(BlueprintJudged), Blueprint([(1, 2), keep, gone], radius=0.5)
    world.despawn(gone)
    first, closing, on_top = (
        world.spawn(Position(*at), Obstacle(SQUARE), plan) for at in [(9, 0), (9, 2), (10, 0)]
    )
    world.step(2)
    assert list(judged) == [
        BlueprintJudged(first, built=True, fits=True, separates=False),
        BlueprintJudged(closing, built=False, fits=True, separates=True),
        BlueprintJudged(on_top, built=False, fits=False, separates=False),
    ]
    assert [obstacle.enabled for _, obstacle in world.query(Obstacle)] == [True, False, False]
    assert not list(world.query(Blueprint))


def test_the_way_to_an_area_without_a_position_is_kept_open():
    world = ground([(0, 0, 20, 2)])
    way_out = world.spawn(Area([(18, 0), (20, 0), (20, 2), (18, 2)]))
    wall = world.spawn(Position(9, 0), Obstacle(SQUARE), Blueprint([(1, 1), way_out]))
    world.step()
    assert not world.get(wall, Obstacle).enabled


@pytest.mark.parametrize(("blocked", "built"), [(2, True), (3, False)])
def test_a_gate_closes_the_way_only_on_the_layers_that_it_blocks(blocked, built):
    world = ground([(0, 0, 20, 2)])
    plan = Blueprint([(1, 1), (19, 1)], layers=1)
    gate = world.spawn(Position(9, 0), Obstacle(SQUARE, layers=blocked), plan)
    world.step()
    assert world.get(gate, Obstacle).enabled is built


def test_a_blueprint_takes_a_list_of_places():
    with pytest.raises(TypeError, match=r"Blueprint\.connect: expected a list"):
        Blueprint(connect=3)
