"""The Gymnasium adapter."""

import os
from typing import Any

import gymnasium

from ...ecs import World
from ...scenes import Scene
from .episode import Episode
from .task import RENDER_MODES, Task, world_seed


class SceneEnv(gymnasium.Env):
    """One agent of a scene. Make it with `gym_env`."""

    metadata = {"render_modes": RENDER_MODES}  # noqa: RUF012 - as Gymnasium declares it

    def __init__(
        self, scene: str | os.PathLike[str] | Scene, agent: str | None = None, **options: Any
    ) -> None:
        task = self._task = Task(scene, None if agent is None else [agent], True, **options)
        self.agent = task.agents[0]
        """The name of the agent that is steered."""
        self.action_space, self.observation_space = task.spaces()
        self.metadata, self.render_mode = dict(task.metadata), task.render_mode
        self._episode: Episode | None = None

    @property
    def world(self) -> World:
        """The world of the episode. Each reset makes a new one."""
        return self._begun().world

    @property
    def entity(self) -> int:
        """The agent's id in that world."""
        return self._begun().entities[self.agent]

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """Begin an episode. `options={"parameters": {...}}` sets the scene's parameters for it alone."""
        super().reset(seed=seed)
        self._episode = None  # so that its world can be freed before the next is built
        self._episode = Episode(self._task, self._task.build(world_seed(seed, self.np_random), options))
        return self._episode.first.observations[0], self._episode.first.infos[0]

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        """Act, and run the world for a step."""
        episode = self._begun()
        if not episode.names:
            raise gymnasium.error.ResetNeeded("the episode is over; call reset() to begin another")
        step = episode.step([action])
        return step.observations[0], step.rewards[0], step.terminated[0], step.truncated[0], step.infos[0]

    def render(self) -> Any:
        """A (height, width, 3) picture of the world, if `render_mode` is "rgb_array"."""
        return self._begun().picture()

    def close(self) -> None:
        """Let go of the world."""
        self._episode = None

    def _begun(self) -> Episode:
        if self._episode is None:
            raise gymnasium.error.ResetNeeded("call reset() first")
        return self._episode
