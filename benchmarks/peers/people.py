"""JuPedSim: its collision-free speed model, with its default settings and time step."""

import jupedsim
import numpy as np
import shapely

from ..people.runs import FRAME, record
from ..people.scenes import RADIUS


def simulate(scene):
    """Each person makes for its own exit, or else for the nearest."""
    simulation = jupedsim.Simulation(model=jupedsim.CollisionFreeSpeedModel(), geometry=scene.ground)
    stages = [simulation.add_exit_stage(each) for each in scene.exits]
    journeys = [simulation.add_journey(jupedsim.JourneyDescription([stage])) for stage in stages]
    nearest = shapely.distance(shapely.points(scene.starts)[:, None], scene.exits).argmin(axis=1)
    exits, index_of = nearest if scene.bound_for is None else scene.bound_for, {}
    for index, (start, speed, way) in enumerate(zip(scene.starts, scene.speeds, exits, strict=True)):
        person = jupedsim.CollisionFreeSpeedModelAgentParameters(
            position=tuple(start),
            desired_speed=speed,
            radius=RADIUS,
            journey_id=journeys[way],
            stage_id=stages[way],
        )
        index_of[simulation.add_agent(person)] = index

    def places():
        left = [(index_of[each.id], each.position) for each in simulation.agents()]
        return [index for index, _ in left], np.reshape([point for _, point in left], (-1, 2))

    return record(scene, lambda: simulation.iterate(round(FRAME / simulation.delta_time())), places)
