"""Recast and Detour, through recast.cpp, which is compiled on first use."""

import ctypes
import functools
import hashlib
import math
import shutil
import subprocess
import weakref
from ctypes import c_bool, c_double, c_int, c_void_p
from pathlib import Path

import numpy as np

from ..harness import Missing

SOURCE = Path(__file__).with_suffix(".cpp")
HEADERS = [Path(prefix, "include/recastnavigation") for prefix in ("/usr", "/usr/local")]
DOUBLES = np.ctypeslib.ndpointer(np.float64, flags="C")
MAX_PATH = 8192
SIGNATURES = {
    "town_new": (c_void_p, [c_double, DOUBLES, c_int, c_double, c_double, c_bool, c_bool]),
    "town_free": (None, [c_void_p]),
    "town_build": (c_double, [c_void_p]),
    "town_edit": (c_double, [c_void_p, c_int, c_bool]),
    "town_add_patch": (None, [c_void_p, DOUBLES, c_int, c_double]),
    "town_edit_patch": (c_double, [c_void_p, c_int, c_bool]),
    "town_last_path": (c_int, [c_void_p, DOUBLES]),
    "town_find_paths": (c_double, [c_void_p, DOUBLES, c_int, DOUBLES]),
}


class NavMesh:
    """A town as a tiled mesh of 0.25-unit cells. The methods return seconds, as measured inside C++.

    Small tiles with monotone regions, the default, rebuild fastest. Large ones with watershed regions search
    fastest.
    """

    def __init__(self, bench, town, radius=0, tile=16, watershed=False, patches=()):
        self._library = library = _library(bench.build)
        corners = np.ascontiguousarray(town.buildings)
        self._town = library.town_new(
            town.size, corners, len(corners), radius, tile, watershed, bench.cpu_time
        )
        weakref.finalize(self, library.town_free, self._town)
        for polygon, cost in patches:
            library.town_add_patch(self._town, np.ascontiguousarray(polygon, float), len(polygon), cost)
        self.build()

    def build(self):
        """Build every tile afresh."""
        return _succeeded(self._library.town_build(self._town))

    def edit(self, building, standing):
        """Put one of the town's buildings up or take it down, and rebuild the tiles under it."""
        return _succeeded(self._library.town_edit(self._town, building, standing))

    def edit_patch(self, patch, lying):
        """Lay one of the patches of terrain or lift it, and rebuild the tiles under it."""
        return _succeeded(self._library.town_edit_patch(self._town, patch, lying))

    def last_path(self):
        """The (n, 2) points of the last query's path."""
        points = np.empty((MAX_PATH, 2))
        return points[: self._library.town_last_path(self._town, points)].copy()

    def find_paths(self, queries):
        """The seconds for all the queries, and each path's length: NaN where Detour found no whole path."""
        ends, lengths = np.hstack([queries.starts, queries.goals]), np.empty(len(queries))
        return self._library.town_find_paths(self._town, ends, len(ends), lengths), lengths


def _succeeded(seconds):
    if math.isnan(seconds):
        raise RuntimeError("Recast could not build a tile")
    return seconds


@functools.cache
def _library(folder):
    built = folder / f"recast-{hashlib.sha256(SOURCE.read_bytes()).hexdigest()[:12]}.so"
    if not built.exists():
        _compile(built)
    library = ctypes.CDLL(str(built))
    for name, (result, arguments) in SIGNATURES.items():
        function = getattr(library, name)
        function.restype, function.argtypes = result, arguments
    return library


def _compile(built):
    headers = next(filter(Path.is_dir, HEADERS), None)
    if headers is None or not shutil.which("g++"):
        raise Missing("it needs g++ and librecast-dev")
    built.parent.mkdir(parents=True, exist_ok=True)
    draft = built.with_suffix(".part")
    options = ["-O2", "-std=c++17", "-shared", "-fPIC", f"-I{headers}"]
    subprocess.run(["g++", *options, SOURCE, "-o", draft, "-lRecast", "-lDetour"], check=True)
    draft.replace(built)
