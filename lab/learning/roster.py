"""Which agents a policy can steer, and what they are called."""

from collections.abc import Iterable

from ...components import NavAgent, Obstacle, Position, Script, Spawner
from ...ecs import Name, World
from ...scenes.schedule import ScheduleSystem
from ...scenes.spelling import unknown


class Roster:
    """Names the agents of a world as they appear: by their paths, or else `agent_0`, `agent_1` and so on.

    An agent that has a Script steers itself, and one that is an Obstacle is part of the ground.
    """

    def __init__(self, world: World) -> None:
        self._world, self._revision = world, -1
        self.entities: dict[str, int] = {}
        self._known: set[int] = set()
        self._unnamed = 0

    def newcomers(self) -> dict[str, int]:
        """The agents that have appeared since the last call, in order of id."""
        world = self._world
        if self._revision == world.revision:
            return {}
        self._revision, rows = world.revision, world.rows(Position, NavAgent)
        free = world.ids[rows[~(world.mask(Script) | world.mask(Obstacle))[rows]]]
        found = {}
        for entity in sorted(set(free.tolist()) - self._known):
            name = self._name(entity)
            found[name] = self.entities[name] = entity
            self._known.add(entity)
        return found

    def expects_more(self) -> bool:
        """Whether a spawner or the schedule may yet bring an agent."""
        schedule = self._world.try_system(ScheduleSystem)
        spawning = not all(spawner.finished for _, spawner in self._world.query(Spawner))
        return spawning or bool(schedule and schedule.remaining)

    def _name(self, entity: int) -> str:
        name = self._world.path(entity) if self._world.has(entity, Name) else None
        while name is None or name in self.entities:
            name, self._unnamed = f"agent_{self._unnamed}", self._unnamed + 1
        return name


def choose_agents(world: World, wanted: Iterable[str] | None, ticks: int, just_one: bool) -> list[str]:
    """The names of those who are to learn: the `wanted`, else all or the first with a target.

    The world is played for up to `ticks`, to meet the agents that come later.
    """
    if wanted is not None:
        wanted = list(dict.fromkeys([wanted] if isinstance(wanted, str) else wanted))
        if not wanted or not all(isinstance(name, str) for name in wanted):
            raise ValueError(f"agents are chosen by their names, got {wanted!r}")
    roster = Roster(world)
    for _ in range(ticks + 1):
        new = roster.newcomers()
        if wanted and roster.entities.keys() >= set(wanted):
            return wanted
        if just_one and not wanted:
            for name, entity in new.items():
                if world.get(entity, NavAgent).target is not None:
                    return [name]
        if not roster.expects_more():
            break
        world.step()
    for name in wanted or ():
        if name not in roster.entities:
            raise ValueError(unknown("agent", name, roster.entities) + _why_not(world, name))
    if not roster.entities:
        raise ValueError(
            "the scene has no agent to steer: one needs a Position and a NavAgent, and no Script or "
            "Obstacle; on a bare map, spawn one in `setup`"
        )
    return list(roster.entities)[: 1 if just_one else None]


def _why_not(world: World, name: str) -> str:
    paths = (world.path(entity) for entity in world.ids[world.rows(Name)].tolist())
    return (
        " (that entity needs a Position and a NavAgent, and no Script or Obstacle)" if name in paths else ""
    )
