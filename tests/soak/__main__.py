"""Runs seeded random worlds that mix everything, and checks the rules on every tick; then watches memory.

A seed alone decides its world, so a long soak can be run in pieces, each from the seed that the last reached.
To meet a failure again, give its seed and `--agent-ticks 1`.
"""

import argparse
import sys
import time
import traceback
from collections import Counter

from features import GameTrial
from growth import growth_over_spawns, growth_over_worlds
from medley import Medley
from passages import settle
from progress import Traffic
from trial import Trial

MOST_GROWTH = 4_000_000  # bytes

# How a world is made from a seed, and for how many ticks it is meddled with. In small worlds edits come
# thick and fast, and they find the most faults. Their number is a prime, since worlds vary by seed too.
TRIAL, GAME = (lambda seed: Trial(seed, 200), 120), (lambda seed: GameTrial(seed, 200), 120)
VILLAGE, BRISK = (lambda seed: Medley(seed, 100), 300), (lambda seed: Medley(seed, 100, brief=True), 600)
TOWN = (lambda seed: Medley(seed, 2000, brief=True), 1000)
WORLDS = [TOWN, *[TRIAL, VILLAGE, BRISK, GAME, VILLAGE, BRISK] * 6]


def play(first, agent_ticks):
    """Run worlds from a seed on until they come to some agent-ticks, and return how many failed."""
    totals, seed, started = Counter(), first, time.process_time()
    while totals["agent-ticks"] < agent_ticks:
        make, ticks = WORLDS[seed % len(WORLDS)]
        world = make(seed)
        try:
            world.run(ticks)
        except Exception:
            totals["failures"] += 1
            traceback.print_exc(file=sys.stdout)
        totals += world.counts + Counter([world.kind])
        figures = ", ".join(f"{count:,} {name}" for name, count in sorted(totals.items()))
        print(f"seeds {first} to {seed}: {figures}, {time.process_time() - started:.0f} s of CPU", flush=True)
        seed += 1
    return totals["failures"]


def judge_crowds(seeds):
    trips = 0
    for seed in seeds:
        traffic = Traffic(seed)
        traffic.run()
        trips += traffic.trips
    print(f"{len(seeds):,} crowded worlds: all {trips:,} trips ended at their targets", flush=True)
    longest = max(map(settle, seeds))
    print(f"{len(seeds):,} passages: all came to rest, the last after {longest:.0f} s", flush=True)


def watch_memory(name, measure, count):
    grown = measure(count)
    print(f"{count:,} {name}: memory grew by {grown / 1e6:.2f} MB", flush=True)
    assert grown < MOST_GROWTH, f"memory is not flat over {name}"


def main():
    parser = argparse.ArgumentParser(prog="soak", description=__doc__)
    parser.add_argument("--seed", type=int, default=0, help="the first world's; a failure names its own")
    parser.add_argument("--agent-ticks", type=int, default=10_000_000)
    parser.add_argument("--crowds", type=int, default=1000, help="worlds of narrow passages")
    parser.add_argument("--spawns", type=int, default=100_000, help="to watch memory over")
    parser.add_argument("--worlds", type=int, default=10_000, help="to watch memory over")
    options = parser.parse_args()
    if failures := play(options.seed, options.agent_ticks):
        sys.exit(f"{failures} worlds failed")
    if options.crowds:
        judge_crowds(range(options.seed, options.seed + options.crowds))
    if options.spawns:
        watch_memory("spawn and despawn cycles", growth_over_spawns, options.spawns)
    if options.worlds:
        watch_memory("worlds made and dropped", growth_over_worlds, options.worlds)


if __name__ == "__main__":
    main()
