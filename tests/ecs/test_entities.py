import copy
import gc
import weakref
from dataclasses import dataclass

import esper
import numpy as np
import pytest
from memory import growth

from wayfold.components import Body, CellRef, NavAgent, Position, Velocity
from wayfold.ecs import Component, Despawned, Groups, Name, NotFoundError, Parent, System, World, field


@dataclass
class Health:
    points: int = 10


def test_a_plain_dataclass_is_kept_and_a_column_component_is_copied():
    world, health, body = World(), Health(), Body(1)
    first, second = world.spawn(health, body), world.spawn(body)
    world.get(first, Body).radius = 2
    assert world.get(first, Health) is health
    assert (body.radius, world.get(second, Body).radius) == (1, 1)


def test_a_handle_and_the_column_stay_one_as_the_world_grows():
    world = World()
    entity = world.spawn(Position(1, 2))
    handle = world.get(entity, Position)
    for index in range(100):
        world.spawn(Position(index, 0))
    handle.x = 7
    world.column(Position)[world.row(entity), 1] = 9
    assert tuple(handle) == (7, 9) == tuple(world.column(Position)[world.row(entity)])
    assert type(handle.x) is float


def test_a_handle_raises_once_its_entity_is_gone_even_if_the_row_is_reused():
    world = World()
    entity = world.spawn(Position(1, 2))
    handle, kept = world.get(entity, Position), copy.copy(world.get(entity, Position))
    world.despawn(entity)
    world.despawn(entity)
    assert world.spawn(Position(3, 4)) != entity
    for use in (lambda: handle.x, lambda: setattr(handle, "x", 0), lambda: world.spawn(handle)):
        with pytest.raises(NotFoundError, match="Position of entity 1 is gone"):
            use()
    with pytest.raises(KeyError, match="entity 1: it was despawned"):
        world.get(entity, Position)
    assert kept == Position(1, 2)
    assert (world.alive(entity), world.has(entity, Position), world.try_get(entity, Position)) == (
        False,
        False,
        None,
    )


def test_add_replaces_and_remove_hands_the_component_back():
    world = World()
    entity = world.spawn(Position(1, 2))
    handle = world.get(entity, Position)
    world.add(entity, Position(3, 4))
    assert handle.x == 3
    assert world.remove(entity, Position) == Position(3, 4)
    assert not world.column(Position).any()
    with pytest.raises(NotFoundError, match="has no Position"):
        world.remove(entity, Position)


def test_rows_and_queries_are_in_id_order_when_rows_are_reused():
    world = World()
    entities = [world.spawn(Position(index, 0), Health()) for index in range(5)]
    world.despawn(entities[0])
    world.spawn(Position(5, 0), Health())
    world.remove(entities[2], Health)
    assert world.column(Position)[world.rows(Position, Health), 0].tolist() == [1, 3, 4, 5]
    assert [entity for entity, _, _ in world.query(Position, Health)] == [2, 4, 5, 6]
    assert world.rows(Position) is world.rows(Position)
    assert not world.rows(Position).flags.writeable


def test_a_running_query_ignores_spawns_and_skips_despawns():
    world, seen = World(), []
    for _ in range(4):
        world.spawn(Health())
    for entity, _ in world.query(Health):
        seen.append(entity)
        world.despawn(entity + 1)
        world.spawn(Health())
    assert seen == [1, 3]


def test_a_component_brings_only_what_is_missing():
    world = World()
    entity = world.spawn(NavAgent(1), Velocity(1, 2))
    assert (world.get(entity, Velocity), world.get(entity, CellRef)) == (Velocity(1, 2), CellRef(0))


@pytest.mark.parametrize(
    ("components", "message"),
    [
        ((Position(0, 0), Position(1, 1)), "Position twice"),
        ((Position(0, 0), Velocity), r"write Velocity\("),
        (([Position(0, 0)],), "one by one"),
        ((Position(0, 0), Parent(9)), "never had"),
    ],
)
def test_a_refused_spawn_changes_nothing(components, message):
    world = World()
    before = world.checksum()
    with pytest.raises((TypeError, ValueError, KeyError), match=message):
        world.spawn(*components)
    assert world.checksum() == before


def test_users_declare_columns_with_objects_beside_them():
    class Cargo(Component):
        weight: float
        crates: int = 0
        labels: list = field(default_factory=list)

    world, cargo = World(), Cargo(2.5, labels=["ore"])
    first, second = world.spawn(cargo), world.spawn(cargo)
    world.get(first, Cargo).labels.append("gold")
    world.column(Cargo)["crates"][world.rows(Cargo)] += 3
    assert world.get(second, Cargo) == Cargo(2.5, 3, ["ore"])
    with pytest.raises(TypeError, match=r"Cargo\.crates of entity 1: expected a whole number, got 1\.5"):
        world.get(first, Cargo).crates = 1.5
    with pytest.raises(AttributeError, match="did you mean 'weight'"):
        cargo.wieght = 1
    with pytest.raises(TypeError, match="Health has no column"):
        world.column(Health)


def test_entities_are_found_by_path_and_group():
    world = World()
    base = world.spawn(Name("Base"))
    gate = world.spawn(Name("Gate"), Parent(base), Groups("doors", "wood"))
    guard = world.spawn(Parent(gate), Groups("wood"))
    assert (world.find("Base/Gate"), world.find("..", gate), world.find("Gate", base)) == (gate, base, gate)
    assert (world.path(guard), world.children(base), world.group("wood")) == (
        "Base/Gate/#3",
        [gate],
        [gate, guard],
    )
    with pytest.raises(NotFoundError, match="did you mean 'Gate'"):
        world.find("Base/Gait")
    world.remove(gate, Parent)
    world.add(gate, Groups("iron"))
    assert (world.find("Gate"), world.children(base), world.group("doors")) == (gate, [], [])


def test_despawning_a_parent_takes_its_children_first_however_deep():
    world = World()
    line = [world.spawn()]
    for _ in range(2000):
        line.append(world.spawn(Parent(line[-1]), Groups("kin")))
    gone = world.record(Despawned)
    world.despawn(line[0])
    assert [signal.entity for signal in gone] == line[::-1]
    assert world.group("kin") == []


def test_a_cycle_of_parents_is_refused():
    world = World()
    top = world.spawn()
    bottom = world.spawn(Parent(world.spawn(Parent(top))))
    for parent in (top, bottom):
        with pytest.raises(ValueError, match="cycle"):
            world.add(top, Parent(parent))
    assert not world.has(top, Parent)


def test_memory_stays_flat_over_spawns_and_despawns():
    world = World()

    def cycle():
        entity = world.spawn(Position(0, 0), NavAgent(1), Health(), Name(f"n{world.revision}"), Groups("a"))
        world.spawn(Parent(entity))
        world.connect(Despawned, lambda signal: None, entity=entity)
        world.rows(Position, Health)
        world.despawn(entity)

    assert growth(cycle, 2000) < 16_000
    assert world.capacity == 16


def test_dropped_worlds_are_freed():
    def cycle():
        world = World([System()])
        world.spawn(Position(0, 0), NavAgent(1))
        world.step()
        return weakref.ref(world)

    assert growth(cycle, 300) < 16_000
    dropped = cycle()
    gc.collect()
    assert dropped() is None
    assert esper.list_worlds() == ["default"]


def test_columns_have_the_shapes_that_kernels_expect():
    world = World()
    assert world.column(Position).shape == (world.capacity, 2)
    assert world.column(Body).shape == (world.capacity,)
    assert world.column(CellRef)["cell"].dtype == np.int64
    assert world.column(NavAgent).dtype.isalignedstruct


def test_an_assignment_whose_hook_raises_changes_nothing_and_sends_nothing():
    @dataclass
    class Resized:
        entity: int

    def measure(square):
        square.outline = 4 * square.side
        square.area = square.side * square.side

    class Square(Component):
        side: float = field(after=measure)
        outline: float = field(default=0.0, init=False, changed=Resized)
        area: float = field(default=0.0, init=False)

    world, loose = World(), Square(2)
    live, heard = world.get(world.spawn(loose), Square), world.record(Resized)
    for square in loose, live:
        square.side = 3
        with pytest.raises(ValueError, match=r"Square\.area"):
            square.side = 1e200
        assert (square.side, square.outline, square.area) == (3, 12, 9)
    assert heard == [Resized(1)]


@pytest.mark.parametrize("target", [2**63, [(1, 1), 2**63]])
def test_a_target_too_large_to_be_an_id_is_refused(target):
    world = World()
    agent = world.get(world.spawn(Position(1, 1), NavAgent(2, target=(9, 9))), NavAgent)
    before = world.checksum()
    with pytest.raises(ValueError, match=r"NavAgent\.target of entity 1: .* does not fit"):
        agent.target = target
    assert world.checksum() == before
