"""How the width of a door sets the time that a hall takes to empty: a sweep that ends in a plot.

Writes evacuation.csv and evacuation.png to the current folder; run again, it goes on from the first.
Needs `pip install matplotlib`. With --quick it makes a few small runs.
"""

import sys
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from wayfold.lab import sweep
from wayfold.systems import ExitSystem

QUICK = "--quick" in sys.argv
NAME = "evacuation-quick" if QUICK else "evacuation"
DOORS = [0.8, 2.0] if QUICK else [0.8, 1.0, 1.2, 1.6, 2.0, 2.5, 3.0]
PEOPLE, SEEDS = (20, 1) if QUICK else (150, 5)


def flow(world):
    """People a second, leaving out the first and the last tenth of them."""
    times = [departure.time for departure in world.system(ExitSystem).departures]
    return 0.8 * len(times) / np.ptp(np.quantile(times, [0.1, 0.9]))


rows = sweep(
    Path(__file__).with_suffix(".toml"),
    {"door": DOORS, "people": [PEOPLE]},
    seeds=SEEDS,
    measures={"flow": flow},
    output=f"{NAME}.csv",
    workers=0 if QUICK else None,
)
if not all(row["finished"] for row in rows):
    sys.exit(f"Some runs failed, or their hall never emptied: see {NAME}.csv")
times, flows = (np.reshape([row[name] for row in rows], (len(DOORS), SEEDS)) for name in ("time", "flow"))
for door, time, rate in zip(DOORS, times.mean(axis=1), flows.mean(axis=1), strict=True):
    print(f"door {door:.1f} m: empty after {time:5.1f} s, {rate:.1f} people a second")

figure = Figure(figsize=(9, 3.8), layout="constrained")
figure.suptitle(f"{PEOPLE} people leave a hall; each dot is one seed")
labels = ["Time to empty (s)", "Flow (people a second)"]
for axes, values, label in zip(figure.subplots(1, 2), [times, flows], labels, strict=True):
    axes.plot(DOORS, values, ".", color="tab:blue", alpha=0.4)
    axes.plot(DOORS, values.mean(axis=1), color="tab:blue")
    axes.set(xlabel="Width of the door (m)", ylabel=label, ylim=(0, 1.1 * values.max()))
    axes.spines[["top", "right"]].set_visible(False)
figure.savefig(f"{NAME}.png", dpi=120)
print(f"The plot is in {NAME}.png")
