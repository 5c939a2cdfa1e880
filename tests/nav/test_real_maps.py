"""Lengths that others have worked out, on real maps and awkward cases."""

import json

import numpy as np
import pytest
import shapely

from wayfold.nav import NavGraph, Zone

GRIDS = ["32room_000", "AR0011SR", "Aurora", "Berlin_0_256", "arena", "brc202d", "den312d", "maze512-16-0"]


def check_queries(graph, queries):
    paths = [graph.find_path(query[:2], query[2:4]) for query in queries]
    assert all(path.reached for path in paths)
    np.testing.assert_allclose([path.length for path in paths], queries[:, 4], rtol=1e-6, atol=1e-6)


def test_every_awkward_case_has_its_stated_length(shared_data):
    for case in json.loads((shared_data / "path-cases.json").read_text()):
        zone, radii = Zone.from_polygons(case["zone"]), {step.get("radius", 0) for step in case["steps"]}
        graphs = {radius: NavGraph(zone, radius=radius) for radius in radii}
        for step in case["steps"]:
            for graph in graphs.values():
                if "add" in step:
                    graph.add_obstacle(step["add"])
                if "remove" in step:
                    graph.remove_obstacle(step["remove"])
            if "from" in step:
                path, shortest = graphs[step["radius"]].find_path(step["from"], step["to"]), step["shortest"]
                assert path.reached == (shortest is not None), (case["name"], step)
                if path.reached:
                    slack = 1e-5 + 1e-6 * shortest
                    assert shortest - slack <= path.length <= step.get("longest", shortest) + slack, case[
                        "name"
                    ]


@pytest.mark.parametrize("name", GRIDS)
def test_every_query_on_a_game_map_has_its_stated_length(shared_data, name):
    rows = (shared_data / "maps" / f"{name}.map").read_text().splitlines()[4:]
    zone = Zone.from_grid(np.isin(np.array([list(row) for row in rows]), list(".GS")))
    check_queries(NavGraph(zone), np.loadtxt(shared_data / "maps" / f"{name}.queries"))


def test_every_published_iron_harvest_length_is_matched(shared_data):
    zone = Zone.from_polygons(shapely.from_wkt((shared_data / "maps" / "iron-harvest.wkt").read_text()))
    check_queries(NavGraph(zone), np.loadtxt(shared_data / "maps" / "iron-harvest.queries"))


@pytest.mark.parametrize("size", [100, 1000, 10000])
def test_every_query_in_a_town_has_its_stated_length_when_its_last_buildings_are_patched_in(
    shared_data, size
):
    town = json.loads((shared_data / "towns" / f"town_{size}.json").read_text())
    graph = NavGraph(
        Zone.from_polygons(shapely.box(0, 0, town["size"], town["size"])), town["buildings"][100:]
    )
    for building in town["buildings"][:100]:
        graph.add_obstacle(building)
    check_queries(graph, np.array(town["queries"]))
