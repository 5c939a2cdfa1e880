"""`wayfold path`"""

import click

from .options import SceneInput, finite, json_option, print_json, scene_input

Point = tuple[float, float]


@click.command()
@scene_input
@click.option("--from", "start", type=(float, float), required=True, callback=finite, metavar="X Y")
@click.option("--to", "goal", type=(float, float), required=True, callback=finite, metavar="X Y")
@click.option(
    "--radius", type=click.FloatRange(min=0), default=0.0, callback=finite, metavar="R", help="Of the body."
)
@click.option(
    "--layers", type=click.IntRange(0, 2**32 - 1), default=1, metavar="MASK", help="Its navigation layers."
)
@json_option
def path(source: SceneInput, start: Point, goal: Point, radius: float, layers: int, as_json: bool) -> None:
    """Find the shortest path between two points, as the scene stands at its start."""
    from ..systems import NavGraphSystem

    world = source.world()
    found = world.system(NavGraphSystem).graph(radius, layers).find_path(start, goal)
    points = found.points.tolist()
    if as_json:
        print_json({"reached": bool(found.reached), "length": float(found.length), "points": points})
        return
    verdict = "Reached" if found.reached else "No way to the goal. The path ends at the nearest point"
    click.echo(f"{verdict}: length {found.length:.10g}, through {len(points)} points")
    for x, y in points:
        click.echo(f"  {_rounded(x, found.length)} {_rounded(y, found.length)}")


def _rounded(coordinate: float, length: float) -> str:
    """A coordinate without the hair's breadth by which a path clears a corner."""
    return f"{round(coordinate, 9 if length < 0.1 else 4) + 0.0:.12g}"
