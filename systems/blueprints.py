"""Builds blueprints, or refuses them."""

from ..components import Blueprint, BlueprintJudged, Obstacle, Position
from ..ecs import Phase, System
from .nav_graph import NavGraphSystem


class BlueprintSystem(System):
    """Puts each Blueprint to `check_placement`, in order of ids, so that each counts against the next."""

    phase = Phase.GRAPH
    needs = (NavGraphSystem,)

    def process(self, dt: float) -> None:
        world = self.world
        if not len(world.rows(Blueprint)):
            return
        for _, _, obstacle in world.query(Blueprint, Obstacle):
            if obstacle.enabled:
                obstacle.enabled = False
        for entity, blueprint, obstacle in world.query(Blueprint, Obstacle):
            places = (self._point(place) for place in blueprint.connect)
            placement = world.system(NavGraphSystem).check_placement(
                obstacle.polygon + world.column(Position)[world.row(entity)],
                [place for place in places if place],
                blueprint.radius,
                blueprint.layers,
            )
            world.remove(entity, Blueprint)
            if placement:
                obstacle.enabled = True
            world.emit(BlueprintJudged(entity, bool(placement), placement.fits, placement.separates))

    def _point(self, place: tuple[float, float] | int) -> tuple[float, ...] | None:
        """Where a place is. An entity that is gone, or has no Position, needs no way to it."""
        if not isinstance(place, int):
            return place
        position = self.world.try_get(place, Position) if self.world.alive(place) else None
        return None if position is None else tuple(position)
