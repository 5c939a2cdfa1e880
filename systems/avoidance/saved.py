"""What a save holds of a crowd: each body's habits of the moment, and the errands of those in conflicts."""

from typing import Any

import numpy as np

from ...components import Avoidance
from ...ecs import World
from ...nav.crowd import Crowd
from ..shared.saved import Schema, check_keys, saved_rows

MEMORY = Schema(
    last_x=(float, "last_x"),
    last_y=(float, "last_y"),
    urge_x=(float, "urge_x"),
    urge_y=(float, "urge_y"),
    swerve_x=(float, "swerve_x"),
    swerve_y=(float, "swerve_y"),
    veer=(float, "veer"),
    expected_x=(float, "expected_x"),
    expected_y=(float, "expected_y"),
    home_x=(float, "home_x"),
    home_y=(float, "home_y"),
    farthest=(float, "farthest"),
    claim_x=(float, "claim_x"),
    claim_y=(float, "claim_y"),
    target=(np.int64, "target"),
    rank=(float, "rank"),
    clout=(float, "clout"),
    shoved=(float, "shoved"),
    lag=(float, "lag"),
    gain=(float, "gain"),
    stalled=(float, "stalled"),
    lull=(float, "lull"),
    left=(float, "left"),
    best=(float, "best"),
    fruitless=(float, "fruitless"),
    trying=(float, "trying"),
    since=(np.int64, "since"),
    handicap=(np.int32, "handicap"),
    epoch=(np.int32, "epoch"),
    role=(np.int8, "role"),
    strikes=(np.int8, "strikes"),
    marked=(np.int8, "marked"),
    company=(np.int8, "company"),
    on_trip=(bool, "on_trip"),
    sent=(bool, "sent"),
    homing=(bool, "homing"),
    away=(bool, "away"),
    dragged=(bool, "dragged"),
    ousted=(bool, "ousted"),
    swerves=(bool, "swerves"),
)
ERRANDS = Schema(
    errand_rank=(float, "rank"),
    errand_since=(np.int64, "since"),
    errand_origin=(np.int64, "origin"),
    errand_level=(np.int64, "level"),
    errand_depth=(np.int64, "depth"),
    errand_pusher=(np.int64, "pusher"),
    errand_leader=(np.int64, "leader"),
    errand_epoch=(np.int64, "epoch"),
    errand_until=(float, "until"),
    errand_purpose=(np.int64, "purpose"),
    errand_aim_x=(float, "aim_x"),
    errand_aim_y=(float, "aim_y"),
    errand_spacing=(float, "spacing"),
    errand_rival=(bool, "rival"),
    errand_reaches=(bool, "reaches"),
    errand_count=(np.int64, "count"),
    errand_next=(np.int64, "next"),
    errand_x=(float, "x"),
    errand_y=(float, "y"),
    errand_calm_until=(np.int64, "calm_until"),
    errand_queues_until=(np.int64, "queues_until"),
    errand_marked_x=(float, "marked_x"),
    errand_marked_y=(float, "marked_y"),
    errand_marked_trip=(np.int64, "marked_trip"),
    errand_marked_until=(np.int64, "marked_until"),
    errand_wedgings=(np.int64, "wedgings"),
    errand_census=(np.int64, "census"),
)


def save_crowd(world: World, crowd: Crowd) -> dict[str, Any]:
    """Empty if nobody avoids."""
    rows = world.rows(Avoidance)
    if not len(rows):
        return {}
    busy = crowd.with_errands(rows)
    return {
        "entities": world.ids[rows],
        **MEMORY.save(crowd.memory[rows]),
        "errand_entities": world.ids[busy],
        **ERRANDS.save(crowd.errands[busy]),
    }


def load_crowd(world: World, crowd: Crowd, state: dict[str, Any]) -> None:
    """Take back what `save_crowd` gave."""
    check_keys(state, "entities", *MEMORY.keys, "errand_entities", *ERRANDS.keys)
    for key, schema, kept in (
        ("entities", MEMORY, crowd.memory),
        ("errand_entities", ERRANDS, crowd.errands),
    ):
        rows = saved_rows(world, state, key, Avoidance)
        records = kept[rows]
        schema.load(state, records)
        kept[rows] = records
    crowd.check(world.rows(Avoidance))
