"""Runs seeded random worlds that mix everything, and checks the rules on every tick; then watches memory."""

import argparse
import time
from collections import Counter

from features import GameTrial
from floored import run_on_floors
from growth import growth_over_spawns, growth_over_worlds
from progress import Traffic
from trial import Trial

MOST_GROWTH = 4_000_000  # bytes


def main():
    parser = argparse.ArgumentParser(prog="soak", description=__doc__)
    parser.add_argument("--seed", type=int, default=0, help="the first world's; a failure names its own")
    parser.add_argument("--agent-ticks", type=int, default=10_000_000)
    parser.add_argument("--edits", type=int, default=20_000)
    parser.add_argument("--agents", type=int, default=600, help="in each world")
    parser.add_argument("--ticks", type=int, default=250, help="of each world")
    parser.add_argument("--crowds", type=int, default=1000, help="worlds in which every trip is judged")
    parser.add_argument("--floors", type=int, default=100, help="worlds that have floors")
    parser.add_argument("--spawns", type=int, default=100_000, help="to watch memory over")
    parser.add_argument("--worlds", type=int, default=10_000, help="to watch memory over")
    options = parser.parse_args()

    totals, started = Counter(), time.process_time()
    while totals["agent-ticks"] < options.agent_ticks or totals["edits"] < options.edits:
        seed = options.seed + totals["worlds"]
        totals += (GameTrial if seed % 7 < 4 else Trial)(seed, options.agents).run(options.ticks)
        figures = ", ".join(f"{count:,} {name}" for name, count in sorted(totals.items()))
        print(f"seed {seed}: {figures}, {time.process_time() - started:.0f} s of CPU", flush=True)

    trips = 0
    for seed in range(options.seed, options.seed + options.crowds):
        traffic = Traffic(seed)
        traffic.run()
        trips += traffic.trips
    print(f"{options.crowds:,} crowded worlds: all {trips:,} trips ended at their targets", flush=True)

    seeds = range(options.seed, options.seed + options.floors)
    crossed = sum(run_on_floors(seed, min(options.agents // 5, 40))["joins crossed"] for seed in seeds)
    print(f"{options.floors:,} worlds with floors: {crossed:,} joins crossed", flush=True)

    for name, count, measure in [
        ("spawn and despawn cycles", options.spawns, growth_over_spawns),
        ("worlds made and dropped", options.worlds, growth_over_worlds),
    ]:
        if count:
            grown = measure(count)
            print(f"{count:,} {name}: memory grew by {grown / 1e6:.2f} MB", flush=True)
            assert grown < MOST_GROWTH, f"memory is not flat over {name}"


if __name__ == "__main__":
    main()
