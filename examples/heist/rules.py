"""Heist: take every gem from the castle, and leave by the gate. These rules need no window.

`castle.tmx` is the level. Open it in Tiled to move things, or to give a guard another beat or pace.
"""

import math
from dataclasses import dataclass
from pathlib import Path

from wayfold.ai import (
    Behaviour,
    Delay,
    FirstOf,
    MoveTo,
    Patrol,
    Sequence,
    StateMachine,
    can_see,
    cast_ray,
    within,
)
from wayfold.components import (
    Area,
    AreaEntered,
    Avoidance,
    Body,
    CellRef,
    Heading,
    Hidden,
    NavAgent,
    Obstacle,
    Paused,
    Position,
    Script,
    Sheet,
    Sprite,
    Timeout,
    Timer,
    Velocity,
)
from wayfold.ecs import Name, Parent, Phase, System
from wayfold.scenes import load_scene, register, register_template

SNEAK, SPRINT = 58, 64  # pixels a second: the thief's, and a guard's who gives chase
EYESIGHT, LANTERN, EARSHOT, REACH = 150, 72, 110, 11
CONE = math.radians(70)

STEPS, FACINGS, FEET = {"idle": [0], "walk": [1, 2, 3, 0]}, ("down", "right", "up"), (0.5, 0.87)
THIEF = Sheet("art/thief.png", (16, 24), STEPS, FACINGS, fps=10, anchor=FEET)
GUARD = Sheet("art/guard.png", (16, 24), STEPS, FACINGS, fps=6, anchor=FEET)
GEM = Sheet("art/gem.png", (16, 24), {"idle": range(6)}, anchor=FEET)
GATE = Sheet("art/gate.png", (48, 32), {"idle": [0], "open": [1, 2, 3]}, once="open", anchor=(0.5, 1))
MARK = Sheet("art/marks.png", (8, 8), {"idle": [2], "!": [0], "?": [1]}, anchor=(0.5, 3.7))
PEBBLE = Sheet("art/pebble.png", (32, 32), {"idle": range(5)}, fps=12, once="idle")


@register
@dataclass
class Thief:
    gems: int = 0
    fate: str = ""  # "caught" or "free", once the game is over


@register
@dataclass
class Guard:
    pace: float
    lead: tuple[float, float] = (0, 0)  # where it last saw or heard something


@register
@dataclass
class Gem:
    pass


@register
@dataclass
class Walk:
    """A command: the direction that the player holds."""

    x: float
    y: float


@register
@dataclass
class Throw:
    """A command: throw a pebble at a point."""

    x: float
    y: float


@register
@dataclass
class Noise:
    point: tuple[float, float]


def sees_thief(me):
    return can_see(me.world, me.entity, me.world.find("Thief"), LANTERN, CONE)


def show_mood(me, mark, speed):
    me.get(NavAgent).speed = speed
    me.world.get(me.world.find("Mark", me.entity), Sprite).animation = mark


@register
@dataclass
class Watch(Behaviour):
    """Ends with the guard's next state, once it sees or hears something."""

    mark: str

    def ready(self):
        show_mood(self.me, self.mark, self.me.get(Guard).pace)

    def process(self, dt):
        me = self.me
        match me.result:
            case 0, True:
                return me.finish("chase")
            case 1, Noise(point):
                me.get(Guard).lead = point
                return me.finish("search")
        heard = me.signal(Noise, where=lambda noise: me.position.distance_to(noise.point) < EARSHOT)
        return me.first(me.until(lambda: sees_thief(me), every=0.1), heard)


@register
@dataclass
class Chase(Behaviour):
    """Runs at the thief for as long as no wall hides them."""

    def ready(self):
        show_mood(self.me, "!", SPRINT)
        self.me.move_to(self.me.world.find("Thief"))

    def process(self, dt):
        me, thief = self.me, self.me.world.find("Thief")
        if not can_see(me.world, me.entity, thief, EYESIGHT):
            return me.finish("search")
        me.get(Guard).lead = tuple(me.world.get(thief, Position))
        return me.wait(0.1)


@register
@dataclass
class Search(Behaviour):
    """Goes to the guard's lead, and lingers there."""

    begun: bool = False

    def ready(self):
        self.begun = False

    def process(self, dt):
        if self.begun:
            return self.me.finish("patrol")
        self.begun = True
        return self.me.run(Sequence(MoveTo(self.me.get(Guard).lead), Delay(2)))


def guard(world, entity, beat, pace=28):
    here = world.get(entity, Position)
    world.spawn(Name("Mark"), Parent(entity), Position(*here), Sprite(MARK, depth=1))
    mind = StateMachine(
        {
            "patrol": FirstOf(Patrol(beat, pause=1), Watch("idle")),
            "chase": Chase(),
            "search": FirstOf(Search(), Watch("?")),
        }
    )
    facing = Heading(here.direction_to(beat[1]).angle, turn_rate=7)
    return (
        Guard(pace),
        Body(4),
        NavAgent(pace, arrive_distance=2),
        Avoidance(),
        facing,
        Script(mind),
        Sprite(GUARD),
    )


# What each class of object in the level is made of. A template's parameters are the object's properties.
register_template("Guard", guard)
register_template("Thief", lambda: [Thief(), Body(4), Velocity(), CellRef(), Sprite(THIEF)])
register_template("Gem", lambda: [Gem(), Sprite(GEM)])
register_template("Gate", lambda: [Obstacle([(-17, -16), (17, -16), (17, 0), (-17, 0)]), Sprite(GATE)])
register_template(
    "Pond", lambda world, entity: [Obstacle(world.get(entity, Area).polygon, blocks_sight=False)]
)


class Rules(System):
    phase = Phase.LATE

    def ready(self):
        world = self.world
        self.thief = world.find("Thief")
        world.connect(Walk, lambda way: world.add(self.thief, Velocity(way.x * SNEAK, way.y * SNEAK)))
        world.connect(Throw, self.throw)
        world.connect(Timeout, lambda pebble: world.despawn(pebble.entity))
        world.connect(AreaEntered, self.escape, entity=self.thief)

    def process(self, dt):
        world, thief = self.world, self.thief
        for gem in within(world, thief, REACH, Gem):
            world.despawn(gem)
            world.get(thief, Thief).gems += 1
            if not len(world.rows(Gem)):
                world.get(world.find("Gate"), Obstacle).enabled = False
                world.get(world.find("Gate"), Sprite).animation = "open"
        if within(world, thief, REACH, Guard):
            self.end("caught")
        for entity, _ in world.query(Guard):
            if not can_see(world, thief, entity, EYESIGHT):
                world.add(entity, Hidden())
            elif world.has(entity, Hidden):
                world.remove(entity, Hidden)

    def throw(self, aim):
        """One pebble at a time, which falls just short of any wall in its way."""
        world, here = self.world, self.world.get(self.thief, Position)
        if len(world.rows(Timer)) or world.has(self.thief, Paused):
            return
        hit = cast_ray(world, self.thief, (aim.x, aim.y))
        distance = min(hit.distance - 1 if hit else here.distance_to((aim.x, aim.y)), EYESIGHT)
        point = here + here.direction_to((aim.x, aim.y)) * distance
        world.spawn(Position(*point), Sprite(PEBBLE), Timer(2))
        world.emit(Noise(point))

    def escape(self, visit):
        if visit.area == self.world.find("Road"):
            self.end("free")

    def end(self, fate):
        thief = self.world.get(self.thief, Thief)
        thief.fate = thief.fate or fate
        for entity, _ in self.world.query(Body, without=Paused):
            self.world.add(entity, Paused())


def setup(world):
    world.add_system(Rules())


def new_game():
    return load_scene(Path(__file__).with_name("castle.tmx")).build(setup=setup)
