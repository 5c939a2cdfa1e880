"""What a save of the current version holds of each built-in class and system.

A file that has more or less is refused. To change a line here, add a step in `migrations.py` that brings
older files up to it.
"""

from collections.abc import Collection
from typing import NamedTuple

from ...ecs.registry import PREFIX, RESERVED, registered
from .content import Content, lineage


class SavedSystem(NamedTuple):
    """The arguments of a system's constructor, and the keys of its `state()` when that is not empty."""

    options: str = ""
    state: str = ""


WORLD = "name view art setups handlers zones systems all_systems commands snapshot"
SNAPSHOT = "tick dt seed next_id rng entities components shared systems"

FIELDS = {
    # Components
    "Area": "polygon group",
    "Avoidance": "priority yields team layers detours",
    "Blueprint": "connect radius layers",
    "Body": "radius",
    "CellRef": "cell",
    "Exit": "targeted_only count",
    "Groups": "names",
    "Heading": "angle turn_rate",
    "Hidden": "",
    "Link": "start end cost two_way layers enabled scripted capacity rate opens_at last_side",
    "MeasurementArea": "polygon group since until density peak_density seconds exposure stays walked",
    "MeasurementLine": "start end group since until forward backward first last",
    "Name": "text",
    "NavAgent": """speed target arrive_distance acceleration state target_x target_y target_entity has_point
        trip at_target escorts""",
    "NavLayers": "mask",
    "Obstacle": "polygon enabled layers blocks_sight height",
    "Openable": "cost layers scripted",
    "OnFloor": "name",
    "OnLink": "end link",
    "Parent": "entity",
    "Paused": "",
    "Pedestrian": "time_gap cautious",
    "Position": "x y",
    "Premovement": "seconds",
    "Properties": "data kind id",
    "Region": "polygon over_water",
    "Script": "behaviour args kwargs",
    "Spawner": "template count rate gap spawned owed",
    "Sprite": "sheet animation tint depth scale",
    "Terrain": "polygon speed cost layers priority uphill uphill_speed",
    "Timer": "seconds repeat paused left finished",
    "Velocity": "x y",
    "WaitingPlace": "holding",
    # Values that are drawn
    "Choice": "values weights",
    "LogNormal": "mean sd min max",
    "Normal": "mean sd min max",
    "Recipe": "name arguments",
    "Uniform": "min max",
    # Targets and behaviours
    "AnyOf": "places",
    "Delay": "seconds waiting",
    "FirstOf": "actions waiting",
    "Flee": "threat distance every",
    "Follow": "target distance every seen_at usual_distance rest_gap",
    "Journey": "actions begun retries",
    "MoveTo": "target walking",
    "InRange": "target distance sight",
    "Patrol": "points pause loop stop walking",
    "Repeat": "action times begun",
    "Sequence": "actions begun",
    "Sheet": "image frame animations facings fps once anchor scale rotates",
    "StateMachine": "states then state waiting",
    "Vector": "x y",
    "WaitAt": "place seconds stage target",
    "Wander": "radius pause home walking",
    # Signals, which a command may be and a user's component may hold
    "AreaEntered": "entity area",
    "AreaExited": "entity area",
    "BlueprintJudged": "entity built fits separates",
    "CellChanged": "entity previous cell",
    "Constrained": "entity",
    "Departed": "entity exit time",
    "Displaced": "entity origin position",
    "DoorOpened": "entity door",
    "DoorReached": "entity door",
    "FloorChanged": "entity previous floor",
    "LinkChanged": "entity",
    "LinkDespawned": "entity",
    "LinkReached": "entity link start end",
    "LinkSpawned": "entity",
    "NavigationFinished": "entity reached",
    "ObstacleChanged": "entity",
    "ObstacleDespawned": "entity",
    "ObstacleSpawned": "entity",
    "PathChanged": "entity",
    "RegionChanged": "entity",
    "RegionDespawned": "entity",
    "RegionSpawned": "entity",
    "ScriptFinished": "entity result",
    "Spawned": "entity spawner",
    "Stuck": "entity",
    "TargetChanged": "entity",
    "TargetReached": "entity at_target",
    "Teleported": "entity",
    "TerrainChanged": "entity",
    "TerrainDespawned": "entity",
    "TerrainSpawned": "entity",
    "Timeout": "entity",
    "WaitingPlaceChanged": "entity",
    "WaypointReached": "entity point",
}

# A member is saved as its number, which is its place here.
ENUMS = {"NavState": "IDLE SEARCHING MOVING NO_WAY CROSSING ARRIVED UNREACHABLE TARGET_LOST"}

SYSTEMS = {
    "AreaSystem": SavedSystem(state="entities before visits"),
    "AvoidanceSystem": SavedSystem(
        options="threads",
        state="""entities last_x last_y urge_x urge_y swerve_x swerve_y veer expected_x expected_y home_x
            home_y farthest claim_x claim_y target rank clout shoved lag gain stalled lull left best fruitless
            trying since handicap epoch role strikes marked company on_trip sent homing away dragged ousted
            swerves errand_entities errand_rank errand_since errand_origin errand_level errand_depth
            errand_pusher errand_leader errand_epoch errand_until errand_purpose errand_aim_x errand_aim_y
            errand_spacing errand_rival errand_reaches errand_count errand_next errand_x errand_y
            errand_calm_until errand_queues_until errand_marked_x errand_marked_y errand_marked_trip
            errand_marked_until errand_wedgings errand_census
            gait_entities gait_sway gait_berth gait_haste gait_lane gait_pivot
            shunned_entities shunned_gaps shunned_links shunned_count shunned_trip shunned_until
            shunned_rests""",
    ),
    "BlueprintSystem": SavedSystem(),
    "CommandSystem": SavedSystem(),
    "ExitSystem": SavedSystem(state="entity exit time"),
    "FormationSystem": SavedSystem(
        state="""member_entity member_ahead member_aside member_in_file member_place_x member_place_y
            member_speed member_led station_x station_y station_left_x station_left_y station_shift
            station_squeeze station_mark station_floor mark finish room size waited counts goals gaps last
            on_foot resting edits"""
    ),
    "MeasurementSystem": SavedSystem(state="entities before"),
    "MovementSystem": SavedSystem(),
    "NavGraphSystem": SavedSystem(options="zone size_classes"),
    "ParentSystem": SavedSystem(state="entities anchors"),
    "PathFollowSystem": SavedSystem(
        options="searches_per_tick threads",
        state="""trip_entity trip_need trip_since trip_searched trip_next trip_reaches trip_stale trip_homing
            trip_settled trip_blockers trip_pushed trip_passed trip_radius trip_layers trip_spare
            trip_crossing trip_expected_x trip_expected_y trip_hub_x trip_hub_y trip_hub_radius trip_target
            trip_target_x trip_target_y trip_order trip_door trip_pace trip_seen_x trip_seen_y trip_snag_x
            trip_snag_y trip_beyond trip_least trip_cut trip_lured trip_lure_x trip_lure_y trip_lure_radius
            trip_patience trip_retry trip_setbacks trip_held
            counts point_x point_y point_rest point_link point_floor edits""",
    ),
    "ScheduleSystem": SavedSystem(state="placings"),
    "ScriptSystem": SavedSystem(state="tasks"),
    "SpawnerSystem": SavedSystem(),
    "TimerSystem": SavedSystem(),
    "ZoneConstraintSystem": SavedSystem(options="zone", state="entities anchors cells radii edits shifts"),
}


def check(content: Content) -> None:
    """Raise a ValueError unless all that is built in has just what is declared here.

    A user's class that derives from a built-in one must have the fields that it inherits, and may have more.
    """
    for name, fields in dict.fromkeys((name, tuple(fields)) for name, fields in content.records()):
        short = name.removeprefix(PREFIX)
        if short in FIELDS and (name in RESERVED or name != short):
            _require_exactly(short, fields, FIELDS[short])
        elif short in FIELDS and registered().get(name) is registered().get(PREFIX + name):
            raise ValueError(f"no class is registered as {name!r}; the saved one is not Wayfold's own")
        for base in sorted(lineage(name) & FIELDS.keys()):
            _require(name, fields, FIELDS[base])
    if content.world is None:
        return
    _require_exactly("world", content.world, WORLD)
    _require_exactly("snapshot", content.world["snapshot"], SNAPSHOT)
    for system in content.world["systems"]:
        if (name := system["class"]) not in SYSTEMS:
            raise ValueError(f"this Wayfold has no {name}")
        _require_exactly(name, system["options"] | system["zones"], SYSTEMS[name].options)
    ours = {system["class"] for system in content.world["systems"]} | (SYSTEMS.keys() & RESERVED)
    systems = {content.system_name(name): SYSTEMS[name] for name in ours}
    for name, state in content.world["snapshot"]["systems"].items():
        if declared := systems.get(name.partition("#")[0]):
            _require_exactly(f"state of {name}", state, declared.state)


def _require(what: str, found: Collection[str], declared: str) -> None:
    if missing := [name for name in declared.split() if name not in found]:
        raise ValueError(f"the saved {what} lacks {', '.join(map(repr, missing))}")


def _require_exactly(what: str, found: Collection[str], declared: str) -> None:
    _require(what, found, declared)
    if unknown := sorted(set(found) - set(declared.split())):
        raise ValueError(f"the saved {what} has {', '.join(map(repr, unknown))}, unknown to this Wayfold")
