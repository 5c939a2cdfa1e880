"""`wayfold path`"""

import math
from pathlib import Path

import click

from .options import OUTPUT, SceneInput, finite, json_option, print_json, scene_input
from .pictures import check_suffix

Point = tuple[float, float]


@click.command(short_help="Find the cheapest path between two points.")
@scene_input
@click.option("--from", "start", type=(float, float), required=True, callback=finite, metavar="X Y")
@click.option("--to", "goal", type=(float, float), required=True, callback=finite, metavar="X Y")
@click.option(
    "--radius", type=click.FloatRange(min=0), default=0.0, callback=finite, metavar="R", help="Of the body."
)
@click.option(
    "--layers", type=click.IntRange(0, 2**32 - 1), default=1, metavar="MASK", help="Its navigation layers."
)
@click.option("-o", "--output", type=OUTPUT, metavar="OUT.png", help="Draw the path on the map.")
@json_option
def path(
    source: SceneInput,
    start: Point,
    goal: Point,
    radius: float,
    layers: int,
    output: Path | None,
    as_json: bool,
) -> None:
    """Find the cheapest path between two points, as the scene stands at its start."""
    from ..systems import NavGraphSystem

    world = source.world()
    found = world.system(NavGraphSystem).graph(radius, layers).find_path(start, goal)
    if output:
        from ..viewer.images import save_png
        from ..viewer.route import render_route

        check_suffix(output, ".png")
        source.check_outputs(world, output)
        save_png(render_route(world, found, goal, radius), output)
    points = found.points.tolist()
    if as_json:
        print_json(
            {
                "reached": bool(found.reached),
                "length": float(found.length),
                "cost": float(found.cost),
                "points": points,
            }
        )
        return
    verdict = "Reached" if found.reached else "No way to the goal. The path ends at the nearest point"
    cost = "" if math.isclose(found.cost, found.length) else f" cost {found.cost:.10g},"
    click.echo(f"{verdict}: length {found.length:.10g},{cost} through {len(points)} points")
    for x, y in points:
        click.echo(f"  {_rounded(x, found.length)} {_rounded(y, found.length)}")


def _rounded(coordinate: float, length: float) -> str:
    """A coordinate without the hair's breadth by which a path clears a corner."""
    return f"{round(coordinate, 9 if length < 0.1 else 4) + 0.0:.12g}"
