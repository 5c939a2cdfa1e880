"""The chain that brings a save or a replay from any older format version to the current one.

Each step takes the content of one version to the next, and `schema.py` declares where the last must arrive. A
step spells out its names and values, since the classes will go on changing, and stays as it is once released.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from ...ecs.values import decode
from .content import Content

_CROWD_MEMORY_1 = """last_x last_y urge_x urge_y swerve_x swerve_y veer hand
    expected_x expected_y home_x home_y farthest claim_x claim_y rank clout shoved lag gain stalled
    quarry away dragged"""
_ERRANDS_2 = """entities rank since origin level depth pusher leader epoch until purpose aim_x aim_y spacing
    rival reaches count next calm_until queues_until marked_x marked_y marked_trip marked_until wedgings
    census"""


def _from_1_to_2(content: Content) -> None:
    if content.world:
        content.world["handlers"] = []  # Version 1 did not note what its setups connected.
        content.world["art"] = {}
    content.add_field("TargetReached", "at_target", True)
    content.add_field("NavAgent", "at_target", False)
    for agents in content.columns("NavAgent"):
        agents["at_target"] = np.equal(agents["state"], 5)  # ARRIVED
    content.add_option("PathFollowSystem", "threads", 1)
    content.add_system("FormationSystem", after="PathFollowSystem")
    for name, value in {"capacity": math.inf, "rate": math.inf, "opens_at": 0.0, "last_side": False}.items():
        content.add_field("Link", name, value)
    content.add_system("MeasurementSystem", after="ParentSystem")
    content.add_field("Exit", "targeted_only", False)
    content.add_field("NavAgent", "acceleration", math.inf)
    content.add_field("NavAgent", "escorts", False)
    content.add_field("Follow", "rest_gap", 0.0)
    content.add_field("Region", "over_water", False)
    content.add_field("Avoidance", "team", 0)
    content.add_field("Avoidance", "layers", 1)
    content.add_field("Avoidance", "detours", False)
    crowd = content.take_fields("Avoidance", *_CROWD_MEMORY_1.split())
    for state in content.states("AvoidanceSystem") if crowd else ():
        state.update(_crowd_without_conflicts(crowd))
    for state in filter(None, content.states("ZoneConstraintSystem")):
        state.update(radii=np.full(len(state["entities"]), -1.0), edits=[], shifts=[])
    for state in filter(None, content.states("PathFollowSystem")):
        for suffix in ("", "_x", "_y"):
            state[f"trip_target{suffix}"] = state.pop(f"trip_quarry{suffix}")
        state["trip_settled"] = 2 * state["trip_settled"].astype(np.int8)  # behind others
        state["trip_blockers"] = np.zeros_like(state["trip_entity"])
        for name in ("order", "door", "cut", "lured", "patience", "retry", "setbacks"):
            state[f"trip_{name}"] = np.zeros_like(state["trip_entity"])
        for name in ("pace", "seen_x", "seen_y", "snag_x", "snag_y", "beyond", "least"):
            state[f"trip_{name}"] = np.zeros_like(state["trip_radius"])
        for name in ("x", "y", "radius"):
            state[f"trip_lure_{name}"] = np.zeros_like(state["trip_radius"])
        state["trip_held"] = np.zeros_like(state["trip_reaches"])
        state["point_floor"] = np.zeros_like(state["point_link"])
        state["edits"] = _edits_as_a_log(decode(state["edits"]))
    for state in filter(None, content.states("ScriptSystem")):
        state["tasks"] = [
            [entity, [0, trip, ["value", None], None if waits is None else ["first", *waits]], None]
            for entity, trip, waits in state["tasks"]
        ]


def _crowd_without_conflicts(crowd: dict[str, Any]) -> dict[str, Any]:
    """Version 1 had no order of precedence. Nobody is in a conflict yet, and each trip counts from the
    load."""
    state = {key.replace("quarry", "target"): column for key, column in crowd.items()}
    count = len(crowd["hand"])
    del state["hand"]
    state |= dict.fromkeys(("lull", "left", "fruitless", "trying"), np.zeros(count))
    state |= dict.fromkeys(
        ("since", "handicap", "epoch", "role", "strikes", "marked", "company"), np.zeros(count, np.int8)
    )
    state |= dict.fromkeys(("on_trip", "sent", "homing", "ousted", "swerves"), np.zeros(count, bool))
    state["best"] = np.full(count, 1e300)
    state |= {f"errand_{key}": np.zeros(0) for key in _ERRANDS_2.split()}
    state |= dict.fromkeys(("gait_entities", "gait_sway", "gait_berth"), np.zeros(0))
    state |= {f"shunned_{key}": np.zeros(0) for key in ("entities", "count", "trip", "until", "rests")}
    state["gait_lane"], state["gait_pivot"] = np.zeros(0), np.zeros((0, 2))
    state["shunned_links"] = np.zeros((0, 4))
    state["gait_haste"], state["shunned_gaps"] = np.zeros((0, 2)), np.zeros((0, 4, 2, 2))
    return state | dict.fromkeys(("errand_x", "errand_y"), np.zeros((0, 12)))


def _edits_as_a_log(edits: dict[str, Any]) -> list[Any]:
    """Version 1 noted only that a link or a region had changed, which is all that agents need to know."""
    return [
        *(["Link", entity, None] for entity in edits["links"]),
        *(["Obstacle", entity, old and [*old, 0.0, False]] for entity, old in edits["obstacles"]),
        *([["Region", 0, None]] if edits["regions"] else []),
    ]


STEPS: list[Callable[[Content], None]] = [_from_1_to_2]
VERSION = len(STEPS) + 1


def migrate(content: Content, version: int) -> None:
    """Bring content of this version up to date, in place."""
    for step in STEPS[version - 1 :]:
        step(content)
