"""Seeded mutations of a scene, a save and a replay. Each must load and run, or be refused clearly.

For a long run: python tests/support/scene_fuzz.py CASES [SEED]
"""

import copy
import inspect
import random
import re
import sys
import tempfile
import time
import tomllib
import traceback
import warnings
from collections import Counter
from pathlib import Path

import numpy as np
import tomli_w
from scene_kit import VERSION_1, GoTo, write

from wayfold.ai import ScriptError
from wayfold.scenes import Recorder, SceneError, load_scene, load_world, replay, save_world, send_command
from wayfold.scenes.saves.archive import REPLAY, SAVE, read_archive, write_archive

SOURCE = Path(inspect.getfile(SceneError)).resolve().parents[1]
ODD_VALUES = [
    *(0, -1, 1, 2, 0.5, 1e-300, 1e18, 1e50, 1e300, -1e300, 10**30, float("nan"), float("inf"), True, False),
    *(
        "",
        "x",
        "@",
        "@Ship",
        "@Wall/Gate",
        "=",
        "= gate",
        "= i",
        "= 1e308 * 10",
        ".",
        "..",
        "\0",
        "é/ü",
        "rts",
    ),
    *([], [[]], [1], [1, 2], [[1, 2]], ["a", "b"], [[0, 0], [1, 0], [0, 1]], [{}]),
    *({}, {"a": 1}, {"Body": 1}, {"Patrol": {}}, {"local": [1, 2]}, {"rectangle": [0, 0, 0, 0]}, {"@": 1}),
]
PLACING = """
[[entity]]
name = "Annex"
scene = "part.toml"
parameters.size = 2
overrides.Hut = { Obstacle.height = 1, at = 0.05, Cargo = { load = 1, ore = "GOLD", home = [1, 2] } }
"""
PART = '[parameters]\nsize = 1\n[[entity]]\nname = "Hut"\nObstacle.polygon.rectangle = [0, 0, "= size", 1]'


def mutate_bytes(data, rng):
    """Flip, cut, drop, repeat or move some of a file."""
    pieces = re.findall(rb"\w+|\W", data)
    first, second = rng.randrange(len(pieces)), rng.randrange(len(pieces))
    match rng.randrange(5):
        case 0:
            pieces[first] = bytes([rng.randrange(256)])
        case 1:
            del pieces[first:]
        case 2:
            del pieces[first : first + rng.randrange(1, 9)]
        case 3:
            pieces[first:first] = pieces[second : second + rng.randrange(1, 30)]
        case 4:
            pieces[first] = pieces[second]
    return b"".join(pieces)


def mutate_tree(tree, rng):
    """Replace, drop, rename or transplant one value of a file that stays well formed."""
    tree = copy.deepcopy(tree)
    slots = list(_slots(tree))
    (holder, key), (donor, other) = rng.choice(slots), rng.choice(slots)
    move = rng.randrange(6)
    if isinstance(holder[key], np.ndarray) and holder[key].size and move > 2:
        holder[key] = _mutate_array(holder[key], rng)
    elif move == 0:
        del holder[key]
    elif move == 1:
        holder[key] = copy.deepcopy(donor[other])
    elif move == 2 and isinstance(holder, dict):
        holder[str(other)] = copy.deepcopy(donor[other] if rng.random() < 0.5 else holder.pop(key))
    else:
        holder[key] = copy.deepcopy(rng.choice(ODD_VALUES))
    return tree


def _slots(tree):
    for key, value in tree.items() if isinstance(tree, dict) else enumerate(tree):
        yield tree, key
        if isinstance(value, dict | list):
            yield from _slots(value)


def _mutate_array(array, rng):
    if rng.random() < 0.3:
        return array[:-1]
    numbers = array[rng.choice(array.dtype.names)] if array.dtype.names else array
    odd = [0, -1, 7, 10**9, *([np.nan, np.inf, 1e300] if numbers.dtype.kind == "f" else [])]
    numbers.flat[rng.randrange(numbers.size)] = np.array(rng.choice(odd)).astype(numbers.dtype)
    return array


def samples(folder):
    """For each reader: a good file, its content as a tree, how to write a tree, and how to use a file."""
    write(folder / "part.toml", PART, zone="")
    scene, save, record = folder / "scene.toml", folder / "world.save", folder / "run.replay"
    scene.write_text((VERSION_1 / "scene.toml").read_text() + PLACING)
    world = load_scene(scene).build(setup="haulage")
    recorder = Recorder(world)
    send_command(world, GoTo(world.find("Captain"), (3.0, 3.0)), tick=1)
    world.step(3)
    recorder.save(record)
    world.step(57)
    save_world(world, save)
    return {
        "scene": (
            scene,
            tomllib.loads(scene.read_text()),
            lambda path, tree: path.write_text(tomli_w.dumps(tree)),
            lambda path: load_scene(path).build().step(3),
        ),
        "save": (
            save,
            read_archive(save, SAVE)[0],
            lambda path, tree: write_archive(path, SAVE, tree),
            lambda path: load_world(path).step(3),
        ),
        "replay": (
            record,
            read_archive(record, REPLAY)[0],
            lambda path, tree: write_archive(path, REPLAY, tree),
            replay,
        ),
    }


def _clear(error):
    """What kind of clear error this is, if any. A well-formed file can describe a world that cannot run."""
    if isinstance(error, SceneError):
        return "refused"
    frames = traceback.extract_tb(error.__traceback__)
    if any(Path(frame.filename).stem == "scene_kit" for frame in frames):
        return "raised in the game's own code"
    on_purpose = Path(frames[-1].filename).resolve().is_relative_to(SOURCE) and frames[-1].line.startswith(
        "raise "
    )
    in_a_tick = any(frame.name == "step" for frame in frames)
    if on_purpose and in_a_tick and isinstance(error, ValueError | ScriptError):
        return "stopped by a system's own check"
    return None


def fuzz(folder, reader, seeds):
    """How many cases were loaded and refused, the longest that one took, and every other outcome."""
    good, tree, write_tree, use = samples(folder)[reader]
    path, counts, slowest, faults = good.with_stem("case"), Counter(), 0.0, []
    for seed in seeds:
        rng = random.Random(seed)
        if rng.random() < (0.4 if reader == "scene" else 0.1):
            path.write_bytes(mutate_bytes(good.read_bytes(), rng))
        else:
            write_tree(path, mutate_tree(tree, rng))
        started = time.process_time()
        try:
            with warnings.catch_warnings(action="ignore"):
                use(path)
            counts["loaded"] += 1
        except Exception as error:
            if verdict := _clear(error):
                counts[verdict] += 1
            else:
                faults.append((seed, error))
        slowest = max(slowest, time.process_time() - started)
    return counts, slowest, faults


if __name__ == "__main__":
    cases, first = int(sys.argv[1]), int(sys.argv[2]) if len(sys.argv) > 2 else 0
    for reader in ("scene", "save", "replay"):
        with tempfile.TemporaryDirectory() as folder:
            counts, slowest, faults = fuzz(Path(folder), reader, range(first, first + cases))
        print(f"{reader}: {dict(counts)}, {len(faults)} faults, slowest {slowest:.2f} s", flush=True)
        for seed, error in faults:
            print(f"  seed {seed}: {error!r:.200}", flush=True)
