"""The Indoor Mapping Data Format, put in the words of Simple Indoor Tagging."""

from .features import Feature

_SOLID = {
    "brick",
    "column",
    "concrete",
    "drywall",
    "fieldofplay",
    "glass",
    "opentobelow",
    "structure",
    "wood",
}
_UNWALLED = {
    "footbridge",
    "movingwalkway",
    "parking",
    "platform",
    "ramp",
    "road",
    "unenclosedarea",
    "walkway",
}
_PASSAGES = {
    "stairs": "stairs",
    "steps": "stairs",
    "escalator": "stairs",
    "ramp": "stairs",
    "elevator": "elevator",
}


def is_imdf(feature: Feature) -> bool:
    """Whether a feature is one of the format's units, which are its rooms and walkways."""
    return feature.tags.get("feature_type") == "unit" and "level_id" in feature.tags


def retag(features: list[Feature]) -> None:
    """Tag each feature as what it is. A level goes by its ordinal where that is known, and else by its id."""
    levels = (feature.tags for feature in features if feature.tags.get("feature_type") == "level")
    ordinals = {tags.get("id"): tags["ordinal"] for tags in levels if "ordinal" in tags}
    for tags in (feature.tags for feature in features):
        kind, category = tags.get("feature_type"), tags.get("category", "")
        if level := ordinals.get(tags.get("id" if kind == "level" else "level_id")):
            tags["level"] = level
        if kind == "unit":
            tags["indoor"] = "column" if category in _SOLID else "area" if category in _UNWALLED else "room"
            tags |= {_PASSAGES[category]: "yes"} if category in _PASSAGES else {}
        elif kind == "opening":
            tags["entrance" if category in ("emergencyexit", "pedestrian.principal") else "door"] = "yes"
        elif kind in ("fixture", "kiosk"):
            tags["indoor"] = "column"
        elif kind == "level":
            tags["indoor"] = "level"
        elif kind:
            tags["boundary"], tags["type"] = kind, "boundary"  # A venue or a footprint is only an outline.
