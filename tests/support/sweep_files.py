"""A small study on disk: a scene, two files that it refers to, and a plugin with a module of its own."""

import time

FILES = {
    "study.toml": """
version = 1
parameters = { speed = 2.0, people = 3 }
settings.dt = 0.1
zone.file = "maps/hall.wkt"

[[entity]]
scene = "crowd.toml"
parameters = { speed = "= speed", people = "= people" }
""",
    "maps/hall.wkt": "POLYGON ((0 0, 12 0, 12 6, 0 6, 0 0), (6 1, 7 1, 7 5, 6 5, 6 1))",
    "crowd.toml": """
version = 1
parameters = { speed = 1.0, people = 1 }

[[entity]]
Area.polygon.rectangle = [0, 0, 4, 6]

[entity.Spawner]
count = "= people"
template = { Ticket.price = 4, NavAgent = { speed = "= speed", target = [11, 3] } }
""",
    "prices.py": "TAX = 1\n",
    "plugin.py": '''
import os, time
from dataclasses import dataclass
from pathlib import Path

from wayfold.scenes import register


@register
@dataclass
class Ticket:
    price: int


def takings(world):
    from prices import TAX

    return sum(ticket.price + TAX for _, ticket in world.query(Ticket))


@register
def hazards(world):
    """Log the run, and do to it what a file in the folder HAZARDS asks for its seed."""
    folder = Path(os.environ["HAZARDS"])
    with (folder / "started").open("a") as log:
        print(world.seed, os.getpid(), file=log)
    if (folder / f"die-once-{world.seed}").exists():
        (folder / f"die-once-{world.seed}").unlink()
        os._exit(3)
    if (folder / f"die-{world.seed}").exists():
        os._exit(3)
    if (folder / f"raise-{world.seed}").exists():
        raise RuntimeError("out of tickets")
    while (folder / f"hang-{world.seed}").exists():
        time.sleep(0.02)
''',
}


def write_study(folder):
    for name, text in FILES.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def started(folder):
    """The seed and the process of each run that the `hazards` setup has seen."""
    log = folder / "started"
    return [tuple(map(int, line.split())) for line in log.read_text().splitlines()] if log.exists() else []


def wait_for(condition):
    """The limit only keeps a broken test from hanging; a first run may have every kernel to compile."""
    deadline = time.monotonic() + 300
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)
