"""`without=` and `group=`, against a plain search of the entities."""

from dataclasses import dataclass

import numpy as np
import pytest

from wayfold.ecs import Component, Groups, World


class Fuel(Component):
    litres: float = 0.0


@dataclass
class Asleep:
    pass


def test_filters_follow_every_edit():
    world, rng, entities = World(), np.random.default_rng(0), []
    makers = [Fuel, Asleep, lambda: Groups("red"), lambda: Groups("blue", "red"), lambda: Groups("blue")]
    for _ in range(400):
        part, roll = makers[rng.integers(5)](), rng.random()
        if roll < 0.25 or not entities:
            entities.append(world.spawn(part))
        elif roll < 0.35:
            world.despawn(entities.pop(rng.integers(len(entities))))
        elif world.has(entity := entities[rng.integers(len(entities))], type(part)) and roll < 0.6:
            world.remove(entity, type(part))
        else:
            world.add(entity, part)
        awake = [each for each in entities if not world.has(each, Asleep)]
        red = [each for each in awake if world.has(each, Fuel) and each in world.group("red")]
        assert world.ids[world.rows(without=Asleep)].tolist() == awake
        assert [each for each, _ in world.query(Fuel, without=[Asleep], group="red")] == red
        assert world.ids[world.rows(group="blue")].tolist() == world.group("blue")


def test_a_query_skips_what_has_ceased_to_match():
    world = World()
    first, second, third = (world.spawn(Fuel(), Groups("red")) for _ in range(3))
    query = world.query(Fuel, without=Asleep, group="red")
    world.add(second, Asleep())
    world.add(third, Groups("blue"))
    assert [entity for entity, _ in query] == [first]


@pytest.mark.parametrize("filters", [{"without": Fuel()}, {"without": "red"}, {"group": Fuel}])
def test_a_bad_filter_is_refused(filters):
    with pytest.raises(TypeError, match=r"component class|group's name"):
        World().rows(**filters)
