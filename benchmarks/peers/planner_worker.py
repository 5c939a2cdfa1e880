"""Runs one path planner in a process of its own, perhaps in an environment that has no Wayfold.

It reads a town as one line of JSON and answers with the seconds that building took. Each further line is a
list of queries, and gets the seconds that they took and each path's length.
"""

import importlib.metadata
import json
import math
import sys
import time
from itertools import pairwise


def pyvisgraph(outline, buildings):
    import pyvisgraph as vg

    graph = vg.VisGraph()
    graph.build([[vg.Point(*corner) for corner in building] for building in buildings], status=False)
    return lambda start, goal: [(p.x, p.y) for p in graph.shortest_path(vg.Point(*start), vg.Point(*goal))]


def extremitypathfinder(outline, buildings):
    from extremitypathfinder import PolygonEnvironment

    environment = PolygonEnvironment()
    environment.store(outline, [building[::-1] for building in buildings])  # Holes run clockwise.
    return lambda start, goal: environment.find_shortest_path(start, goal, verify=False)[0]


def jupedsim(outline, buildings):
    import shapely
    from jupedsim import RoutingEngine

    return RoutingEngine(shapely.Polygon(outline, buildings)).compute_waypoints


PLANNERS = {planner.__name__: planner for planner in (pyvisgraph, extremitypathfinder, jupedsim)}


def length(path):
    return sum(math.dist(a, b) for a, b in pairwise(path)) if len(path) > 1 else math.nan


def main(name, clock_name):
    build, clock, town = PLANNERS[name], getattr(time, clock_name), json.loads(input())
    outline, buildings = town["outline"], town["buildings"]
    build(outline, buildings[:2])(*map(tuple, town["query"]))  # Importing and compiling are not timed.
    start = clock()
    find_path = build(outline, buildings)
    print(json.dumps([clock() - start, importlib.metadata.version(name)]), flush=True)
    for line in sys.stdin:
        queries = [(tuple(start), tuple(goal)) for start, goal in json.loads(line)]
        start = clock()
        paths = [find_path(*query) for query in queries]
        print(json.dumps([clock() - start, [length(path) for path in paths]]), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
