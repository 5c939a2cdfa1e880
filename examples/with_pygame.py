"""A whole pygame program. The left button sends the units, and the right one builds."""

import itertools
import sys

import pygame

from wayfold.components import Avoidance, Body, NavAgent, Obstacle, Position
from wayfold.ecs import World
from wayfold.nav import Zone
from wayfold.systems import default_systems, order_group, warm_up

warm_up()  # so that no frame waits for a kernel
world = World(default_systems(Zone.from_polygons([[(0, 0), (800, 0), (800, 500), (0, 500)]])))
places = [(x, y) for x in (60, 90, 120) for y in (220, 250, 280)]
units = [world.spawn(Position(*place), Body(9), NavAgent(speed=160), Avoidance()) for place in places]

pygame.display.init()
screen, clock = pygame.display.set_mode((800, 500)), pygame.time.Clock()
for button, point in [(pygame.BUTTON_RIGHT, (250, 250)), (pygame.BUTTON_LEFT, (400, 250))]:  # to show how
    pygame.event.post(pygame.event.Event(pygame.MOUSEBUTTONDOWN, button=button, pos=point))

for _ in range(30) if "--quick" in sys.argv else itertools.count():
    if pygame.event.get(pygame.QUIT):
        break
    for event in pygame.event.get():
        if event.type == pygame.MOUSEBUTTONDOWN and event.button == pygame.BUTTON_LEFT:
            order_group(world, units, event.pos)
        elif event.type == pygame.MOUSEBUTTONDOWN and event.button == pygame.BUTTON_RIGHT:
            world.spawn(Position(*event.pos), Obstacle([(-30, -30), (30, -30), (30, 30), (-30, 30)]))

    world.advance(clock.tick(60) / 1000, max_ticks=5)

    screen.fill((28, 36, 52))
    for _, position, obstacle in world.query(Position, Obstacle):
        pygame.draw.polygon(screen, (130, 140, 165), obstacle.polygon + position)
    rows = world.rows(Body)
    for point, radius in zip(world.interpolated(Position)[rows], world.column(Body)[rows], strict=True):
        pygame.draw.circle(screen, (110, 200, 255), point, radius)
    pygame.display.flip()

print(f"the first unit walked {world.get(units[0], Position).distance_to(places[0]):.0f} pixels")
pygame.quit()
