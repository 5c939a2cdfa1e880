"""Works out which agents the edits since the last tick send back to search."""

from collections.abc import Collection

import numpy as np

from ...components import InRange, Link, NavAgent, NavState, Obstacle, Openable, Region, Terrain
from ...components.targets import places_in
from ...ecs import World
from ...nav import FreeSpace
from ...nav.follow import NEW_GROUND, Need, PathFollower, review_terrain
from ...nav.geometry import Ints
from ...nav.motion import BodyClass
from ...nav.terrain import Patch, TerrainMap
from ..nav_graph import NavGraphSystem
from ..shared.body_classes import ForEachClass
from ..shared.edits import Edit
from ..shared.footprints import SIGHT
from ..shared.ground import WHOLE_ZONE, Ground
from ..shared.hulls import Hulls
from ..shared.terrains import Terrains, patch_of

_MOST_REGIONS = 64  # when more change at once, everyone searches again


def review(world: World, follower: PathFollower, edits: list[Edit], for_each_class: ForEachClass) -> None:
    """An obstacle, a region or terrain concerns those near it, and those bound for it. A link has no such
    bound."""
    ground, hulls, tick = world.resource(Ground), world.resource(Hulls), world.tick
    obstacles = sorted((edit for edit in edits if edit.kind is Obstacle), key=lambda edit: edit.entity)
    links = {edit.entity: edit.new is not None for edit in edits if edit.kind in (Link, Openable)}
    regions = sorted((edit for edit in edits if edit.kind is Region), key=lambda edit: edit.entity)
    anything = len(regions) > _MOST_REGIONS or any(edit.entity == WHOLE_ZONE for edit in regions)
    fallen, laid = (
        [each.points for each in side if each]
        for side in ([e.old for e in regions], [e.new for e in regions])
    )
    follower.ask(follower.bound_for(edit.entity for edit in obstacles), Need.MAY_IMPROVE, tick)
    if doors := [edit.entity for edit in obstacles if edit.entity in ground.footprints[Openable]]:
        follower.ask(follower.using(doors), Need.BROKEN, tick)
    _review_sight(world, follower, edits)
    if any(map(_opens, edits)):
        follower.opened_at = tick

    def review_rows(body_class: BodyClass, space: FreeSpace, rows: Ints, own: Collection[int] = ()) -> int:
        changes = {edit.entity: edit.on(body_class.layers) for edit in obstacles if edit.entity not in own}
        built = None if anything else [new.points for _, new in changes.values() if new] + fallen
        gone = {entity: old.points for entity, (old, _) in changes.items() if old}
        gone |= {} if anything else {NEW_GROUND - number: polygon for number, polygon in enumerate(laid)}
        repriced = _repriced(edits, body_class.layers)
        linked = (gone or any(repriced)) and (ground.footprints[Link] or ground.footprints[Openable])
        crossings = graphs._graph_of(body_class).links if linked else None
        entries = crossings.entries() if crossings else np.zeros((0, 3))
        entries = np.c_[ground.floors.in_plan(entries[:, :2]), entries[:, 2:]]
        terrain, least_cost = world.resource(Terrains).of(body_class), 1.0
        if any(repriced) or (terrain and gone):
            terrain = terrain or TerrainMap(space)
            review_terrain(follower, terrain, body_class, rows, repriced, entries, tick)
            least_cost = terrain.least_cost
        usable = entries if crossings and len(crossings.ways.exits) else None
        return follower.review(space, body_class, rows, built, gone, links, usable, tick, least_cost)

    graphs, (rows, carriers) = world.system(NavGraphSystem), hulls.apart(follower.rows)
    for body_class in ground.classes.among(carriers):
        graphs._graph_of(body_class)  # None may be built while walls are down.
    for_each_class(rows, lambda each: review_rows(each, ground.space_as_logged(each), rows))
    for body_class, space, alone in hulls.each(carriers, ground):
        review_rows(body_class, space, alone, hulls.of(alone.item()))


def _opens(edit: Edit) -> bool:
    """What only moves does not count: it may do so for ever, or be carried by those who wait for room."""
    return not edit.new if edit.kind is Obstacle else edit.kind in (Region, Link) and not edit.old


def _repriced(edits: list[Edit], layers: int) -> tuple[list[Patch], list[Patch]]:
    """The patches of terrain that have gone from some layers, and those that have come."""
    changes = [edit.on(layers) for edit in edits if edit.kind is Terrain]
    return [patch_of(old) for old, _ in changes if old], [patch_of(new) for _, new in changes if new]


def _review_sight(world: World, follower: PathFollower, edits: list[Edit]) -> None:
    """What blocks sight changes where a target can be seen from."""
    polygons = [each.points for edit in edits if edit.kind is Obstacle for each in edit.on(SIGHT) if each]
    if not polygons:
        return
    agents = world.column(NavAgent)
    rows = follower.near(list(map(world.resource(Ground).floors.in_plan, polygons)))
    under_way = (agents["state"][rows] != NavState.IDLE) & (agents["state"][rows] != NavState.ARRIVED)
    rows = rows[under_way & ~agents["has_point"][rows] & (agents["target_entity"][rows] == 0)]
    targets = [world.get(entity, NavAgent).target for entity in world.ids[rows].tolist()]
    looks = [any(isinstance(place, InRange) and place.sight for place in places_in(each)) for each in targets]
    follower.ask(rows[np.array(looks, bool)], Need.BROKEN, world.tick)
