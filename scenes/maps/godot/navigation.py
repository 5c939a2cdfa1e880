"""The components for Godot's navigation agents and links."""

import math
from typing import Any

from ..shapes import Array, Shape, apply
from .properties import Properties


def agent_components(agent: Properties, legacy: bool, body: Shape) -> dict[str, Any]:
    """What a NavigationAgent2D gives its parent. Without a radius of its own it takes that of the `body`."""
    walker: dict[str, Any] = {
        "speed": agent.size("max_speed", 200 if legacy else 100),
        "arrive_distance": agent.size("target_desired_distance", 1 if legacy else 10),
    }
    for key in ("target_position", "target_location"):
        if key in agent:
            walker["target"] = agent.vector(key).tolist()
    components: dict[str, Any] = {"NavAgent": walker}
    # Godot's default radius serves avoidance alone, and would close passages that its agents walk through.
    usual = 10 if agent.flag("avoidance_enabled") else 0
    if radius := agent.size("radius", usual if body.is_empty else radius_of(body)):
        components["Body"] = {"radius": radius}
    if (layers := agent.integer("navigation_layers", 1, least=0)) != 1:
        components["NavLayers"] = {"mask": layers}
    if agent.flag("avoidance_enabled"):
        components["Avoidance"] = {"priority": min(1.0, agent.size("avoidance_priority", 1))}
    return components


def radius_of(body: Shape) -> float:
    """The radius of the disc that stands in for a body: half of its narrower side."""
    left, top, right, bottom = body.bounds
    return round(min(right - left, bottom - top) / 2, 3)


def link_component(link: Properties, transform: Array) -> dict[str, Any]:
    """The Link for a NavigationLink2D, relative to its position. Early builds of Godot 4 said "location"."""
    start, end = (
        apply(
            transform, link.vector(f"{side}_position" if f"{side}_position" in link else f"{side}_location")
        )
        for side in ("start", "end")
    )
    origin = transform[:2, 2]
    component: dict[str, Any] = {
        "start": ((start - origin).round(6) + 0.0).tolist(),
        "end": ((end - origin).round(6) + 0.0).tolist(),
        "two_way": link.flag("bidirectional", True),
        "layers": link.integer("navigation_layers", 1, least=0),
        "enabled": link.flag("enabled", True),
    }
    if "enter_cost" in link or "travel_cost" in link:
        component["cost"] = link.size("enter_cost", 0) + link.size("travel_cost", 1) * math.dist(start, end)
    return component
