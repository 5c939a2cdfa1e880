"""Train the walkers of `corridors` to reach their targets: a policy gradient, in numpy alone.

All eight share one linear policy, which starts at random. Needs `pip install 'wayfold[rl]'`.
With --quick it trains for a few episodes only.
"""

import sys
import time

import numpy as np

from wayfold.lab import parallel_env

EPISODES = 2 if "--quick" in sys.argv else 20
NOISE = 0.4  # of the actions, while it explores
LEARNING_RATE = 0.3

env = parallel_env("corridors", ticks_per_step=6, max_steps=400)
rng = np.random.default_rng(0)
(inputs,) = env.observation_space(env.possible_agents[0]).shape
weights = rng.normal(0, 0.1, (inputs, 2))


def play(noise):
    """One episode: what walkers saw, how their actions strayed, what those earned, and how many arrived."""
    observations, _ = env.reset(seed=0)
    steps, arrived = [], 0
    while names := env.agents:
        seen = np.array([observations[name] for name in names])
        strayed = rng.normal(0, noise, (len(names), 2))
        actions = dict(zip(names, seen @ weights + strayed, strict=True))
        observations, rewards, terminated, _, _ = env.step(actions)
        steps.append((seen, strayed, [rewards[name] for name in names]))
        arrived += sum(terminated.values())
    return *map(np.concatenate, zip(*steps, strict=True)), arrived


def report(episode):
    *_, rewards, arrived = play(noise=0)
    walkers = len(env.possible_agents)
    print(f"episode {episode:3}: return {rewards.sum() / walkers:6.1f}, {arrived} of {walkers} arrive")


started = time.perf_counter()
report(0)
for episode in range(1, EPISODES + 1):
    seen, strayed, rewards, _ = play(NOISE)
    # Progress is paid at once, so each action is judged by its own reward.
    advantage = (rewards - rewards.mean()) / rewards.std()
    weights += LEARNING_RATE * seen.T @ (strayed / NOISE * advantage[:, None]) / len(seen)
    if episode % 2 == 0:
        report(episode)
print(f"trained in {time.perf_counter() - started:.0f} s")
