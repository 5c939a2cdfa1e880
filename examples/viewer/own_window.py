"""Draw a world inside your own pyglet window, with your own loop, input and text.

Click to send the scout; Escape quits. Needs the `viewer` extra and a display.
"""

import pyglet

from wayfold.components import Body, NavAgent, Obstacle, Position, TargetReached
from wayfold.ecs import World
from wayfold.nav import Zone
from wayfold.systems import default_systems
from wayfold.viewer import Painter

world = World(default_systems(Zone.from_polygons([[(0, 0), (20, 0), (20, 12), (0, 12)]])))
world.spawn(Obstacle([(8, 3), (12, 3), (12, 8), (8, 8)], height=2.5))
scout = world.spawn(Position(2, 5), Body(0.4), NavAgent(speed=8, target=(18, 6)))
world.connect(TargetReached, lambda _: print(f"arrived at {world.time:.1f} s", flush=True))

window = pyglet.window.Window(800, 500, "My game", resizable=True)
painter = Painter(world, window, projection="isometric")
clock = pyglet.text.Label(x=12, y=12)


@window.event
def on_draw():
    window.clear()
    painter.draw()
    clock.text = f"{world.time:.1f} s"
    clock.draw()


@window.event
def on_mouse_press(x, y, button, modifiers):
    world.get(scout, NavAgent).target = painter.camera.to_ground((x, y))


pyglet.clock.schedule_interval(lambda seconds: world.advance(seconds, max_ticks=10), 1 / 60)
pyglet.app.run()
