"""Works out which agents the edits since the last tick send back to search."""

import numpy as np

from ...components import Link, Obstacle, Region
from ...ecs import World
from ...nav.follow import Need, PathFollower
from ...nav.motion import BodyClass
from ..nav_graph import NavGraphSystem
from ..shared.body_classes import ForEachClass
from ..shared.edits import Edit
from ..shared.ground import Ground


def review(world: World, follower: PathFollower, edits: list[Edit], for_each_class: ForEachClass) -> None:
    """An obstacle concerns those near it, and those bound for it. A link or a region has no such bound."""
    ground, tick = world.resource(Ground), world.tick
    obstacles = sorted((edit for edit in edits if edit.kind is Obstacle), key=lambda edit: edit.entity)
    links = [edit.entity for edit in edits if edit.kind is Link]
    regions = any(edit.kind is Region for edit in edits)
    concerned = follower.rows if links or regions else follower.bound_for(edit.entity for edit in obstacles)
    follower.ask(concerned, Need.MAY_IMPROVE, tick)
    if links:
        follower.ask(follower.using(links), Need.BROKEN, tick)

    def review_class(body_class: BodyClass) -> int:
        changes = {edit.entity: edit.on(body_class.layers) for edit in obstacles}
        built = None if regions else [new.points for _, new in changes.values() if new]
        gone = {entity: old.points for entity, (old, _) in changes.items() if old}
        linked = gone and ground.footprints[Link]
        entries = (
            world.system(NavGraphSystem).graph_of(body_class).links.entries() if linked else np.zeros((0, 3))
        )
        return follower.review(ground.space_as_logged(body_class), body_class, built, gone, entries, tick)

    for_each_class(follower.rows, review_class)
